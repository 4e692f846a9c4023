"""Who is calling. Anyone can send a forwarded header, so only a named proxy's is believed."""

from ipaddress import IPv6Address, IPv6Network, ip_address
from wsgiref.types import WSGIApplication

from django.conf import settings
from django.http import HttpRequest
from granian.utils.proxies import wrap_wsgi_with_proxy_headers


def behind_trusted_proxies(application: WSGIApplication) -> WSGIApplication:
    if not settings.TRUSTED_PROXIES:
        return application
    networks = [str(network) for network in settings.TRUSTED_PROXIES]
    wrapped: WSGIApplication = wrap_wsgi_with_proxy_headers(application, networks)
    return wrapped


def caller(request: HttpRequest) -> str:
    """The address to count a request against. An IPv6 customer has a whole /64 to choose from."""
    given: str = request.META.get("REMOTE_ADDR", "")
    if given.startswith("["):  # some proxies add the port, which changes with each connection
        given = given[1:].partition("]")[0]
    elif given.count(":") == 1:
        given = given.partition(":")[0]
    try:
        address = ip_address(given)
    except ValueError:
        return given
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return given
