"""Which addresses a webhook may reach. Producers choose the URL, so this prevents SSRF."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.conf import settings
from yarl import URL

GLOBAL_UNICAST = ip_network("2000::/3")
NAT64 = ip_network("64:ff9b::/96")
# Some Python versions count the first network as global. The second is Azure's host agent.
ALSO_PRIVATE = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))


def is_allowed(text: str) -> bool:
    address = _destination(ip_address(text))
    return _is_public(address) or any(address in net for net in settings.WEBHOOK_NETWORKS)


def normalise_url(text: str) -> str:
    """Raises ValueError. A host name is checked only on connecting, since DNS can change."""
    expected = "Expected a URL such as https://example.com/hooks/notifyhub."
    try:
        url = URL(text.strip())
        host = url.raw_host
    except ValueError:
        raise ValueError(expected) from None
    is_clean = text.strip().isprintable() and " " not in text.strip()
    if url.scheme not in ("http", "https") or not host or url.port == 0 or not is_clean:
        raise ValueError(expected)
    if url.user or url.password:
        raise ValueError("Leave out the user name and password, and check the signature instead.")
    if _is_address(host) and not is_allowed(host):
        raise ValueError(
            "This address is private. An operator can allow it in NOTIFYHUB_WEBHOOK_NETWORKS."
        )
    if len(encoded := str(url.with_fragment(None))) > 2000:
        raise ValueError("The limit is 2,000 characters, once percent-encoded.")
    return encoded


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def _destination(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """Unwrap an IPv4 address that is embedded in an IPv6 one."""
    if isinstance(address, IPv4Address):
        return address
    if address in NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if address.version == 6 and address not in GLOBAL_UNICAST:
        return False
    is_special = address.is_multicast or any(address in net for net in ALSO_PRIVATE)
    return address.is_global and not is_special
