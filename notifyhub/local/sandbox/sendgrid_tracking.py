"""What SendGrid's account-wide tracking and footer do to a mail that does not turn them off."""

import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from notifyhub.local.sandbox.http1 import dig

_ORIGIN = "https://ct.sendgrid.invalid"
_LINK = r"""https?://[^\s"'<>]+"""
_HREF = rf"""(?<=href=["']){_LINK}"""
_FOOTER = "Sent through SendGrid."


@dataclass
class MailContent:
    text: str
    html: str
    headers: dict[str, str]

    def rewrite_links(self, replace: Callable[[str], str], *, in_text: bool = True) -> None:
        self.html = re.sub(_HREF, lambda link: replace(link[0]), self.html)
        if in_text:
            self.text = re.sub(_LINK, lambda link: replace(link[0]), self.text)

    def append(self, html: str, text: str = "") -> None:
        self.html += html if self.html else ""
        self.text += text if self.text else ""


def track(content: MailContent, request: Any) -> None:
    def is_on(*path: str) -> bool:
        return dig(request, *path) is not False

    token = secrets.token_urlsafe(12)
    if is_on("tracking_settings", "ganalytics", "enable"):
        content.rewrite_links(lambda url: f"{url}{'&' if '?' in url else '?'}utm_source=sendgrid")
    if is_on("tracking_settings", "click_tracking", "enable"):
        in_text = is_on("tracking_settings", "click_tracking", "enable_text")
        content.rewrite_links(lambda _: f"{_ORIGIN}/ls/click?upn={token}", in_text=in_text)
    if is_on("mail_settings", "footer", "enable"):
        content.append(f"<p>{_FOOTER}</p>", f"\n\n{_FOOTER}")
    if is_on("tracking_settings", "subscription_tracking", "enable"):
        url = f"{_ORIGIN}/wf/unsubscribe?upn={token}"
        content.append(f'<p><a href="{url}">Unsubscribe</a></p>', f"\n\nUnsubscribe: {url}")
        content.headers["list-unsubscribe"] = f"<{url}>"
    if is_on("tracking_settings", "open_tracking", "enable"):
        content.append(f'<img src="{_ORIGIN}/wf/open?upn={token}" alt="" width="1" height="1">')
