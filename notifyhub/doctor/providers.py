"""The providers file, and whether each vendor takes its credentials."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from django.conf import settings

from notifyhub.configfile import ConfigError
from notifyhub.doctor.findings import Finding, failed, ok, warning
from notifyhub.providers.adapter import Adapter
from notifyhub.providers.config import configured_providers
from notifyhub.providers.outcomes import Result


def check_providers() -> Iterator[Finding]:
    try:
        providers = configured_providers()
    except ConfigError as error:
        yield failed("providers", str(error), "Correct the file that NOTIFYHUB_PROVIDERS names.")
        return
    if not providers:
        fix = "Set NOTIFYHUB_PROVIDERS to a providers file that lists your vendors."
        yield warning("providers", "There are none, so only in-app messages can be sent.", fix)
    with ThreadPoolExecutor() as pool:
        yield from pool.map(_credentials, providers)


def usable_providers() -> Sequence[Adapter]:
    try:
        return configured_providers()
    except ConfigError:
        return ()


def _credentials(provider: Adapter) -> Finding:
    subject, outcome = f"provider {provider.name}", provider.check_credentials()
    if outcome is None:
        fix = "Send yourself a message with `notifyhub send TYPE USER_ID --wait`."
        return warning(subject, "Its credentials cannot be checked without sending.", fix)
    if outcome.result == Result.ACCEPTED:
        return ok(subject, f"It takes the credentials. {outcome.detail}".strip())
    said = ": ".join(filter(None, (outcome.code, outcome.detail)))
    if outcome.result == Result.THROTTLED:
        return warning(subject, f"It asks us to slow down ({said}).", "Try again in a minute.")
    if outcome.result in (Result.RETRY, Result.UNKNOWN):
        fix = f"Check that this host can reach {provider.url}, and the vendor's status page."
        return failed(subject, f"It gave no usable answer ({said}).", fix)
    fix = f"Compare its entry in {settings.PROVIDERS_FILE} with the account at the vendor."
    return failed(subject, f"It refuses us ({said}).", fix)
