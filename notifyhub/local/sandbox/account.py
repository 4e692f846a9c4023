"""The base of the vendors whose account has limits and settings, and posts hooks."""

from collections.abc import Callable, Sequence
from ipaddress import ip_address

from aiohttp import web

from notifyhub.local.sandbox.hook_sender import FOR_A_DAY, Retries
from notifyhub.local.sandbox.http1 import Call, HttpService, callback_host
from notifyhub.local.sandbox.rate_limit import RateLimit
from notifyhub.local.sandbox.records import Hook, Setup
from notifyhub.local.sandbox.service import Refused, Reply, SharedState


def _is_public(host: str) -> bool:
    try:
        return ip_address(host).is_global
    except ValueError:
        return "." in host and not host.endswith((".localhost", ".local", ".internal"))


class AccountService(HttpService):
    def __init__(self, state: SharedState) -> None:
        super().__init__(state)
        self._open_sends = 0
        self.reset()

    def reset(self) -> None:
        self.set_up(Setup.model_validate({"vendor": self.vendor}))

    def set_up(self, setup: Setup) -> None:
        self.setup, self.rate_limit, self._spent = setup, RateLimit(), 0

    def spend(self, error: str) -> None:
        """Count a send against the quota, or refuse it with this error."""
        if self._spent == self.setup.quota:
            raise Refused(self.canned(error, None))
        self._spent += 1

    @property
    def is_overloaded(self) -> bool:
        return self._open_sends > (self.setup.concurrency or self._open_sends)

    def can_reach(self, url: str) -> bool:
        return not self.setup.public_hooks_only or _is_public(callback_host(url) or "")

    def post(self, hooks: Sequence[Hook], retries: Retries = FOR_A_DAY) -> None:
        self.state.run.hook_sender.send(
            [hook for hook in hooks if self.can_reach(hook.url)], retries
        )

    async def take(
        self, call: Call, accept: Callable[[Call], Reply], recipients: Sequence[str]
    ) -> web.Response:
        """Answer a request to send, which counts as open until then."""
        self._open_sends += 1
        try:
            return await self.respond(call, accept, recipients)
        finally:
            self._open_sends -= 1
