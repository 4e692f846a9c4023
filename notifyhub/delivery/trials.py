"""A test send: any version of a template, a draft included, to one user by the usual path."""

from collections.abc import Sequence
from typing import Any

from notifyhub.delivery.accepting import Accepted, accept
from notifyhub.delivery.submissions import Refused, Submission
from notifyhub.ids import new_id
from notifyhub.producers.models import Producer
from templates.models import TemplateVersion

PRODUCER = "console"


def send_test(
    version: TemplateVersion,
    user_id: str,
    data: dict[str, Any],
    *,
    channels: Sequence[str] | None = None,
    locale: str = "",
) -> Accepted | Refused:
    """Consent, suppressions, caps and quiet hours hold for it as for any other notification."""
    producer, _ = Producer.objects.get_or_create(name=PRODUCER)
    submission = Submission(
        type=version.template_id,
        idempotency_key=f"template-test:{new_id()}",
        user_id=user_id,
        data=data,
        channels=channels,
        locale=locale,
        tested_version_id=version.pk,
    )
    return accept(producer, [submission])[0]
