"""An adapter and a rule, written as the manual of 0.1.0 shows. Their imports must not change."""

from datetime import timedelta
from urllib.parse import urlencode

from notifyhub.delivery.jobs import Job
from pydantic import Field

from notifyhub.delivery.rules.decisions import Decision, hold, skip
from notifyhub.delivery.statuses import Reason
from notifyhub.providers.adapter import Adapter
from notifyhub.providers.calls import Call, HttpCall, HttpRequest, basic_auth
from notifyhub.providers.messages import Sms
from notifyhub.providers.options import Identifier, Options, Secret
from notifyhub.providers.outcomes import Outcome, Result
from notifyhub.providers.replies import Reply, by_status, clean, objects
from notifyhub.providers.transfer import ask
from preferences.models import Channel, Kind


class TexterOptions(Options):
    api_key: Identifier
    api_secret: Secret
    sender: str = Field(alias="from")


class Texter(Adapter):
    channel = "sms"
    options_model = TexterOptions
    options: TexterOptions
    default_url = "https://texter.invalid"
    window = 25

    def prepare(self, message: Sms) -> Call | Outcome:
        form = {
            "from": self.options.sender.removeprefix("+"),
            "to": message.address.removeprefix("+"),
            "text": f"{message.body} (by Texter)",
            "client-ref": str(message.id),
            "callback": self.hook_url,
        }
        body = urlencode(form).encode()
        request = HttpRequest(self.endpoint, f"{self.url}/sms/json", [self._login()], body)
        return HttpCall(request, _read)

    def check_credentials(self) -> Outcome | None:
        request = HttpRequest(self.endpoint, f"{self.url}/account/get-balance", (self._login(),))
        return ask(HttpCall(request, _read_balance))

    def _login(self) -> str:
        return basic_auth(self.options.api_key, self.options.api_secret.get_secret_value())


def _read(reply: Reply) -> Outcome:
    for part in objects(reply.json().get("messages")):
        if part["status"] == "0":
            return Outcome(Result.ACCEPTED, message_id=clean(part["message-id"]))
        return Outcome(Result.BAD_MESSAGE, part["status"], clean(part.get("error-text")))
    return by_status(reply)


def _read_balance(reply: Reply) -> Outcome:
    return Outcome(Result.ACCEPTED) if reply.status == 200 else by_status(reply)


def texts_by_plan(job: Job) -> Decision | None:
    if job.channel != Channel.SMS or job.kind == Kind.CRITICAL or not job.recipient:
        return None
    plan = job.recipient.attributes.get("plan")
    if plan == "free":
        return skip(Reason.OPTED_OUT, "The free plan has no texts.")
    if plan == "trial":
        return hold(job.now + timedelta(hours=1), Reason.PAUSED, "Texts wait during a trial.")
    return None
