"""Lets a web app on any origin call `/me`. Those routes take a bearer token and no cookie, so a
page that does not hold the token gains nothing."""

from django.http import HttpRequest, HttpResponse

from notifyhub.api.transport import View

PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, PATCH, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Max-Age": "86400",
}


def open_to_web_apps(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith("/api/v1/me/"):
            return get_response(request)
        asking = request.method == "OPTIONS"
        response = HttpResponse(status=204, headers=PREFLIGHT) if asking else get_response(request)
        response["Access-Control-Allow-Origin"] = "*"
        return response

    return middleware
