"""A pager's message type, and the adapter of its one vendor."""

import json
from dataclasses import dataclass, field

from notifyhub.providers.adapter import Adapter
from notifyhub.providers.calls import HttpCall, HttpRequest
from notifyhub.providers.messages import Message
from notifyhub.providers.options import Options
from notifyhub.providers.outcomes import Outcome, Result
from notifyhub.providers.receipts import Inbound, Keyword
from notifyhub.providers.replies import by_status


@dataclass(slots=True, kw_only=True)
class Page(Message):
    line: str
    call_back: str = ""
    codes: dict[str, str] = field(default_factory=dict)


class Beeper(Adapter):
    channel = "pager"
    options_model = Options

    def prepare(self, message: Page):
        body = {"to": message.address, "line": message.line, "call_back": message.call_back}
        return HttpCall(HttpRequest(self.endpoint, self.url, [], json.dumps(body).encode()), _read)

    def parse_inbound(self, request):
        reply = json.loads(request.body)
        return [Inbound(address=reply["from"], keyword=Keyword[reply["text"]])]


def _read(reply):
    return Outcome(Result.ACCEPTED) if reply.status == 200 else by_status(reply)
