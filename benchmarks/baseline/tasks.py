"""One task a message: read its row, post it to APNs or SendGrid, update its row."""

import os
import time
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import httpx
import jwt
from celery import Celery, signals
from django.template import Context
from django.utils import timezone

from benchmarks.peers import letter

if TYPE_CHECKING:
    from benchmarks.baseline.models import Message

app = Celery("baseline", broker=os.environ["REDIS_URL"], set_as_current=False)
app.conf.update(
    task_ignore_result=True,
    worker_prefetch_multiplier=16,
    CELERY_DB_REUSE_MAX=1_000_000,  # otherwise Celery reconnects around every task
)


@cache
def apns() -> httpx.Client:
    """One HTTP/2 connection and one provider token for each process."""
    key = Path(os.environ["APNS_KEY_FILE"]).read_text()
    token = jwt.encode({"iss": "TEAM", "iat": int(time.time())}, key, "ES256", {"kid": "KEY"})
    headers = {
        "authorization": f"bearer {token}",
        "apns-topic": "com.example.app",
        "apns-push-type": "alert",
    }
    return httpx.Client(
        base_url=os.environ["APNS_URL"], headers=headers, http1=False, http2=True, trust_env=False
    )


@cache
def sendgrid() -> httpx.Client:
    """Not SendGrid's own client, which would connect anew for each message."""
    headers = {"authorization": "Bearer KEY"}
    return httpx.Client(base_url=os.environ["SENDGRID_URL"], headers=headers, trust_env=False)


@app.task(autoretry_for=(httpx.HTTPError,), retry_backoff=True, shared=False)
def send(message_id: int) -> None:
    from benchmarks.baseline.models import Message  # Django is set up after this module loads

    message = Message.objects.get(pk=message_id)
    (email if message.email else push)(message)
    message.status, message.sent_at = "sent", timezone.now()
    message.save(update_fields=["status", "sent_at"])


def email(message: "Message") -> None:
    fields = {"name": message.name, "headline": message.headline, "code": message.code}
    subject, text, html = (template.render(Context(fields)) for template in letter.compiled())
    mail = {
        "personalizations": [{"to": [{"email": message.email}]}],
        "from": {"email": letter.SENDER},
        "subject": subject,
        "content": [{"type": "text/plain", "value": text}, {"type": "text/html", "value": html}],
    }
    sendgrid().post("/v3/mail/send", json=mail).raise_for_status()


def push(message: "Message") -> None:
    body = f"Hi {message.name}, use code {message.code} by Sunday."
    payload = {
        "aps": {"alert": {"title": message.headline, "body": body}},
        "link": f"https://shop.example.com/offers/{message.code}",
    }
    apns().post(f"/3/device/{message.token}", json=payload).raise_for_status()


@signals.worker_ready.connect
def _announce(**_: object) -> None:
    Path(os.environ["READY_FILE"]).touch()
