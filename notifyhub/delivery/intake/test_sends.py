"""A test send: any version of a template, a draft included, by the usual path."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from notifyhub.core.ids import new_id
from notifyhub.delivery.intake.accept import Accepted, accept
from notifyhub.delivery.intake.submissions import Refused, Submission
from notifyhub.producers.models import Producer
from preferences.models import Channel
from templates.models import TemplateVersion

PRODUCER = "console"


def send_test(
    version: TemplateVersion,
    user_id: str,
    data: dict[str, Any],
    *,
    channels: Sequence[str] | None = None,
    locale: str = "",
    tenant: str | None = None,
) -> Accepted | Refused:
    """Consent, suppressions, caps and quiet hours apply as they do to any other notification."""
    return _send(replace(_test(version, data, locale, tenant), user_id=user_id, channels=channels))


def send_to_tester(
    version: TemplateVersion,
    address: str,
    data: dict[str, Any],
    locale: str,
    tenant: str | None = None,
) -> Accepted | Refused:
    return _send(to_tester(_test(version, data, locale, tenant), address))


def to_tester(test: Submission, address: str) -> Submission:
    """Address a test to the email of whoever asked for it. It has no user, so no cap applies."""
    return replace(test, to={"email": address}, channels=[Channel.EMAIL], for_tester=True)


def _test(
    version: TemplateVersion, data: dict[str, Any], locale: str, tenant: str | None
) -> Submission:
    return Submission(
        type=version.template_id,
        idempotency_key=f"template-test:{new_id()}",
        data=data,
        locale=locale,
        tenant=tenant,
        tested_version_id=version.pk,
    )


def _send(test: Submission) -> Accepted | Refused:
    return accept(Producer.objects.get_or_create(name=PRODUCER)[0], [test])[0]
