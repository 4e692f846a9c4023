"""The OAuth access token for FCM, fetched off the sending thread."""

import json
import math
import re
import threading
import time
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlencode

import google.auth.jwt
from firebase_admin import credentials

from notifyhub.providers.calls import Endpoint, HttpRequest
from notifyhub.providers.options import BadOption
from notifyhub.providers.outcomes import Outcome, Result
from notifyhub.providers.replies import Reply, clean
from notifyhub.providers.transfer import fetch

SCOPE = "https://www.googleapis.com/auth/firebase.messaging"
AUDIENCE = "https://oauth2.googleapis.com/token"  # whichever endpoint is asked
GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"
TOKEN = re.compile(r"[!-~]+")
TIMEOUT = 2.0  # with no token at all, a process stops this long for a fetch, once
FAILURE_MEMORY = 2.0  # so that a batch shares one failed fetch
STILL_FETCHING = Outcome(Result.RETRY, "oauth_timeout", "The OAuth endpoint has not answered.")


class AccessToken:
    """Renewed well before it expires, so that a slow OAuth endpoint holds up no push."""

    def __init__(self, credentials_file: Path, endpoint: Endpoint) -> None:
        self._account, self._token_uri = _load_account(credentials_file)
        self.project_id: str = self._account.project_id
        self._endpoint = replace(endpoint, http2=False)
        self._token = ""
        self._expires = self._fetch_after = self._wait_until = -math.inf
        self._failure = STILL_FETCHING
        self._fetcher = threading.Thread()

    def current(self) -> str | Outcome:
        now = time.time()
        if now >= self._fetch_after and not self._fetcher.is_alive():
            self._failure = STILL_FETCHING
            self._wait_until = time.monotonic() + TIMEOUT
            self._fetcher = threading.Thread(target=self._fetch, name="fcm-oauth", daemon=True)
            self._fetcher.start()
        if now >= self._expires and self._fetcher.is_alive():
            self._fetcher.join(max(self._wait_until - time.monotonic(), 0))
        return self._token if now < self._expires else self._failure

    def awaited(self) -> str | Outcome:
        """As `current`, for a caller who can wait for as long as the fetch takes."""
        self.current()
        self._fetcher.join()
        return self.current()

    def refused(self, token: str) -> None:
        """FCM would not take this token: the next push fetches another."""
        if token == self._token and self._expires > -math.inf:
            self._expires = self._fetch_after = -math.inf

    def _fetch(self) -> None:
        reply = fetch(self._request())
        now = time.time()
        grant = reply.json() if isinstance(reply, Reply) and reply.status == 200 else {}
        token, lifetime = grant.get("access_token"), grant.get("expires_in")
        if isinstance(token, str) and TOKEN.fullmatch(token) and isinstance(lifetime, int):
            self._token = token
            self._fetch_after = now + lifetime * 0.75
            self._expires = now + lifetime * 0.95  # a push may queue before it leaves
        else:
            self._failure = _failure(reply)
            self._fetch_after = now + FAILURE_MEMORY

    def _request(self) -> HttpRequest:
        now = int(time.time())
        claims = {
            "iss": self._account.service_account_email,
            "scope": SCOPE,
            "aud": AUDIENCE,
            "iat": now,
            "exp": now + 3600,
        }
        assertion = google.auth.jwt.encode(self._account.signer, claims)  # type: ignore[no-untyped-call]
        form = urlencode({"grant_type": GRANT, "assertion": assertion})
        return HttpRequest(self._endpoint, self._token_uri, (), form.encode())


def _failure(reply: Reply | Outcome) -> Outcome:
    """The outcome of a failed token fetch. Never UNKNOWN, since the push was not sent."""
    if isinstance(reply, Outcome):
        return Outcome(Result.RETRY, "oauth_unreachable", reply.detail)
    error = reply.json()
    detail = clean(f"{error.get('error', reply.status)} {error.get('error_description', '')}")
    if reply.status == 429:
        wait = reply.retry_after()
        return Outcome(
            Result.THROTTLED, "oauth_throttled", detail, retry_after=wait, provider_wide=True
        )
    if 400 <= reply.status < 500:
        return Outcome(Result.MISCONFIGURED, "oauth_refused", detail, provider_wide=True)
    return Outcome(Result.RETRY, "oauth_failed", detail)


def _load_account(path: Path) -> tuple[credentials.Certificate, str]:
    try:
        info = json.loads(path.read_bytes())
        account = credentials.Certificate(dict(info))
    except OSError as error:
        raise BadOption("credentials_file", f"cannot be read: {error.strerror}") from None
    except (ValueError, TypeError):
        problem = "is not a Firebase service account key (the JSON file from the console)"
        raise BadOption("credentials_file", problem) from None
    if not account.project_id:
        raise BadOption("credentials_file", "has no project_id")
    if not re.fullmatch(r"https?://[!-~]+", str(info["token_uri"])):
        raise BadOption("credentials_file", "has a token_uri that is not an HTTP URL")
    return account, info["token_uri"]
