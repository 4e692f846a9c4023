"""Reading DNS records."""

from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any

from dns.exception import DNSException
from dns.resolver import NXDOMAIN, NoAnswer, Resolver

TIMEOUT = 5.0  # seconds


class NoReply(Exception):
    """The DNS query failed, which is different from an answer that there is no record."""


class Records:
    def __init__(self, nameserver: tuple[str, int] | None) -> None:
        self.nameserver = nameserver

    def texts(self, name: str) -> list[str]:
        """Each record's strings, joined. A CNAME is followed."""
        found = self._look_up(name, "TXT")
        return [b"".join(record.strings).decode(errors="replace") for record in found]

    def addresses(self, host: str) -> list[IPv4Address | IPv6Address]:
        with suppress(ValueError):
            return [ip_address(host)]
        found = self._look_up(host, "A") + self._look_up(host, "AAAA")
        return [ip_address(record.address) for record in found]

    def _look_up(self, name: str, kind: str) -> list[Any]:
        try:
            resolver = Resolver(configure=self.nameserver is None)
            if self.nameserver:
                resolver.port, resolver.nameservers = self.nameserver[1], [self.nameserver[0]]
            return list(resolver.resolve(f"{name.rstrip('.')}.", kind, lifetime=TIMEOUT))
        except (NXDOMAIN, NoAnswer):
            return []
        except DNSException as error:
            raise NoReply(f"Looking up {name} failed: {type(error).__name__}.") from None


def tags(record: str) -> dict[str, str]:
    """DKIM's and DMARC's `name=value; name=value`."""
    pairs = (part.partition("=") for part in record.split(";"))
    return {name.strip().lower(): "".join(value.split()) for name, sign, value in pairs if sign}
