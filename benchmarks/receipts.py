"""An email campaign, and then SendGrid's receipts for it: two for each message."""

import asyncio
import base64
import json
import time
from collections.abc import Iterator, Sequence

import aiohttp
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from benchmarks import archiving, launching, load, messages, people
from benchmarks.figures import Figures, Invalid, medians
from benchmarks.meter import Meter
from benchmarks.processes import wait_until
from benchmarks.rig import Rig
from benchmarks.tables import Written, growth_since, sizes
from notifyhub.delivery.models import Delivery
from notifyhub.local.sandbox import credentials

EMAILS = 20_000
EACH_POST = 250  # messages
CLIENTS = 2

Post = tuple[bytes, dict[str, str]]


def measure(rig: Rig) -> Figures:
    users = rig.scaled(EMAILS)
    rig.sink.serve("sendgrid")
    rig.apply_catalog(messages.CATALOG)
    people.copy_users(range(users))
    launching.start_workers(rig, "letter", "web")
    return medians([_run(rig, users) for _ in range(rig.runs)])


def _run(rig: Rig, users: int) -> Figures:
    """The receipts' CPU and writes run until every message is confirmed and in the log."""
    campaign, at_first = launching.draft("letter"), Written.from_checkpoint()
    sent = launching.result(launching.launch(rig, campaign, users), rig.sink.take(), range(users))
    sending = {"a second": sent.rate, "CPU a message, µs": sent.cpu_each, **at_first.since(users)}
    deliveries = Delivery._default_manager.filter(run_id=campaign.runs.get().pk)
    posts = list(_posts(rig, list(deliveries.values_list("id", "address", "message_id"))))
    written, before = Written.now(), sizes()
    with Meter({"web": [rig.pid("web")], **launching.processes(rig, "letter")}) as meter:
        began = time.perf_counter()
        asyncio.run(_post_all(rig, posts))
        wait_until(lambda: launching.count(campaign, "delivered") == users, "receipts", every=0.1)
        seconds = time.perf_counter() - began
        wait_until(archiving.is_caught_up, "the archiver", every=0.2)
    return {
        "sending": sending,
        "receipts": {
            "messages confirmed a second": users / seconds,
            "CPU a message, µs": meter.microseconds_each(users),
            **written.since(users),
            "of that disk": growth_since(before, users),
        },
        "both": at_first.since(users),
    }


def _posts(rig: Rig, sent: Sequence[tuple[object, str, str]]) -> Iterator[Post]:
    signer, now = credentials.load(rig.sink.folder).sendgrid_signer, int(time.time())
    for start in range(0, len(sent), EACH_POST):
        events = [
            {"event": name, "email": address, "timestamp": now, "delivery_id": str(id)}
            | {"sg_event_id": f"{name[0]}{vendor_id[:21]}", "sg_message_id": f"{vendor_id}.recvd"}
            for id, address, vendor_id in sent[start : start + EACH_POST]
            for name in ("processed", "delivered")
        ]
        body = json.dumps(events).encode()
        signature = signer.sign(str(now).encode() + body, ec.ECDSA(hashes.SHA256()))
        headers = {
            "X-Twilio-Email-Event-Webhook-Signature": base64.b64encode(signature).decode(),
            "X-Twilio-Email-Event-Webhook-Timestamp": str(now),
        }
        yield body, headers


async def _post_all(rig: Rig, posts: Sequence[Post]) -> None:
    unsent = iter(posts)

    async def client(web: aiohttp.ClientSession) -> None:
        for body, headers in unsent:
            async with web.post("/hooks/sendgrid", data=body, headers=headers) as answer:
                if not answer.ok:
                    raise Invalid(f"A post of receipts got {answer.status}.")

    async with load.session(rig) as web:
        await asyncio.gather(*(client(web) for _ in range(CLIENTS)))
