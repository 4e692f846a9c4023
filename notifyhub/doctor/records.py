"""Reading TXT records."""

from dns.exception import DNSException
from dns.resolver import NXDOMAIN, NoAnswer, Resolver

TIMEOUT = 5.0  # seconds


class NoReply(Exception):
    """DNS did not say, which is not the same as saying that there is no record."""


class Records:
    def __init__(self, nameserver: tuple[str, int] | None) -> None:
        self.nameserver = nameserver

    def texts(self, name: str) -> list[str]:
        """Each record's strings, joined. A CNAME is followed."""
        try:
            resolver = Resolver(configure=self.nameserver is None)
            if self.nameserver:
                resolver.port, resolver.nameservers = self.nameserver[1], [self.nameserver[0]]
            answer = resolver.resolve(f"{name.rstrip('.')}.", "TXT", lifetime=TIMEOUT)
        except (NXDOMAIN, NoAnswer):
            return []
        except DNSException as error:
            raise NoReply(f"Looking up {name} failed: {type(error).__name__}.") from None
        return [b"".join(record.strings).decode(errors="replace") for record in answer]


def tags(record: str) -> dict[str, str]:
    """DKIM's and DMARC's `name=value; name=value`."""
    pairs = (part.partition("=") for part in record.split(";"))
    return {name.strip().lower(): "".join(value.split()) for name, sign, value in pairs if sign}
