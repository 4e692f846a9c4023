"""The options that every provider takes. Each adapter's own options extend them."""

from datetime import timedelta
from typing import Annotated, Literal
from urllib.parse import urlsplit

import phonenumbers
from pydantic import AfterValidator, BaseModel, ConfigDict, FilePath, SecretStr, field_validator

from notifyhub.core.durations import Duration as Duration  # adapters import only from this package
from notifyhub.core.durations import Rate

# A lease lasts 30 s: this leaves a request ten seconds in which to start.
LONGEST_TIMEOUT = timedelta(seconds=20)


class BadOption(Exception):
    """Raised by an adapter's constructor, for a mistake that only it can see."""

    def __init__(self, option: str, problem: str) -> None:
        super().__init__(f"{option}: {problem}")
        self.option = option
        self.problem = problem


def _secret(value: SecretStr) -> SecretStr:
    text = value.get_secret_value().strip()  # a secret read from a file ends in a newline
    if not text:
        raise ValueError("is empty")
    if not (text.isascii() and text.isprintable()):
        raise ValueError("must be one line of ASCII")
    return SecretStr(text)


def _identifier(text: str) -> str:
    if not (text.isascii() and text.translate(str.maketrans("", "", "._-")).isalnum()):
        raise ValueError("may hold only letters, digits, dots, hyphens and underscores")
    return text


def _country(text: str) -> str:
    if text.upper() not in phonenumbers.SUPPORTED_REGIONS:
        raise ValueError(f"{text!r} is not a two-letter country code, such as ES or GB")
    return text.upper()


Secret = Annotated[SecretStr, AfterValidator(_secret)]
Identifier = Annotated[str, AfterValidator(_identifier)]  # safe in a URL or a header


def check_origin(url: str, schemes: tuple[str, ...]) -> str:
    """The errors never quote the URL, which may hold a password."""
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0 and " " not in url
    except ValueError:
        raise ValueError("has a malformed host or port") from None
    if parts.scheme not in schemes or not has_host:
        raise ValueError(f"must be {' or '.join(f'{scheme}://HOST' for scheme in schemes)}")
    if "@" in parts.netloc or parts.path.strip("/") or parts.query or parts.fragment:
        raise ValueError("must be a scheme, host and port only, with no path or credentials")
    return f"{parts.scheme}://{parts.netloc}"


class Options(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", hide_input_in_errors=True, str_strip_whitespace=True
    )

    name: str
    url: str = ""
    ca_file: FilePath | None = None
    timeout: Duration = timedelta(seconds=10)
    rate: Rate | None = None
    receipt_wait: Duration = timedelta(seconds=60)
    on_unknown: Literal["resend", "dead"] = "resend"
    kinds: tuple[Literal["critical", "transactional", "marketing"], ...] = ()
    countries: tuple[Annotated[str, AfterValidator(_country)], ...] = ()
    app: str = ""

    @field_validator("name")
    @classmethod
    def _name_fits_a_url(cls, name: str) -> str:
        if not (name[:1].isalnum() and len(name) <= 50):
            raise ValueError("must start with a letter or digit, and be at most 50 characters")
        return _identifier(name)

    @field_validator("url")
    @classmethod
    def check_url(cls, url: str) -> str:
        return check_origin(url, ("https", "http"))

    @field_validator("timeout")
    @classmethod
    def _timeout_fits_a_lease(cls, timeout: timedelta) -> timedelta:
        if not timedelta(milliseconds=1) <= timeout <= LONGEST_TIMEOUT:
            raise ValueError("must be above zero and at most 20s, since a lease lasts 30s")
        return timeout
