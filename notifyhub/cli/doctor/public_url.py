"""Whether vendors, and people who follow a link, could reach NOTIFYHUB_PUBLIC_URL."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

import pycurl
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from notifyhub.cli.doctor.findings import Finding, failed, ok, warning
from notifyhub.cli.doctor.hooks import MAKE_IT_PUBLIC, posts_receipts
from notifyhub.cli.doctor.records import NoReply, Records
from notifyhub.core.certificates import default_ca_file
from notifyhub.monitoring.identity import proof
from notifyhub.providers.adapter import Adapter
from notifyhub.providers.reachability import is_public

SUBJECT = "public URL"
TIMEOUT = 5  # seconds
LARGEST_ANSWER = 100_000  # bytes
PORTS = {"http": 80, "https": 443}
ROUTE_IT = "Have the proxy pass every path on to `notifyhub serve`, with no redirect or login."

Ip = IPv4Address | IPv6Address
Grade = Callable[[str, str, str], Finding]


def check_public_url(records: Records, providers: Sequence[Adapter]) -> Iterator[Finding]:
    """Check the URL. A problem is a failure if a public vendor must post to it, else a warning."""
    url = settings.PUBLIC_URL
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port or PORTS[parts.scheme]
    except (ValueError, KeyError):
        host = None
    if not host or "@" in parts.netloc or parts.query or parts.fragment:
        yield failed(SUBJECT, "It is not like https://notify.example.com.", MAKE_IT_PUBLIC)
        return
    callers = [p.name for p in providers if posts_receipts(p) and is_public(p.url)]
    grade = failed if callers else warning
    if not is_public(url):
        yield from _private(url, callers, providers)
        if not _is_loopback(host):
            return
        addresses: Sequence[Ip] = []
    else:
        yield from _form(url, host, providers)
        try:
            addresses = records.addresses(host)
        except NoReply as error:
            yield grade(SUBJECT, str(error), "Ask another name server, with --nameserver.")
            return
        if not addresses:
            yield grade(SUBJECT, f"{host} does not resolve.", "Give it an A record in public DNS.")
            return
        if not any(address.is_global for address in addresses):
            # This host's resolver may give private answers that the internet does not get.
            fix = "Give it a public address. To see what others get, name a public --nameserver."
            detail = f"{host} resolves to {addresses[0]}, which is private."
            yield (grade if records.nameserver else warning)(SUBJECT, detail, fix)
    yield _leads_here(url, f"{host}:{port}", addresses, grade)


def _private(url: str, callers: Sequence[str], providers: Sequence[Adapter]) -> Iterator[Finding]:
    if callers:
        detail = f"{url} is not public, so {', '.join(callers)} cannot post receipts or replies."
        yield failed(SUBJECT, detail, MAKE_IT_PUBLIC)
    elif any(provider.mail_domain and is_public(provider.url) for provider in providers):
        detail = f"{url} is not public, so the unsubscribe links in emails will not work."
        yield warning(SUBJECT, detail, MAKE_IT_PUBLIC)
    else:
        yield ok(SUBJECT, f"{url} is not public, and no vendor on the internet needs it.")


def _form(url: str, host: str, providers: Sequence[Adapter]) -> Iterator[Finding]:
    if url.startswith("http:"):
        detail = "It is plain http: receipts travel in the clear, and one-click unsubscribe fails."
        yield warning(SUBJECT, detail, MAKE_IT_PUBLIC)
    if "_" in host:
        refusing = any(posts_receipts(p) and not p.reaches_hooks for p in providers)
        detail = "Its host has an underscore, which Twilio and certificate authorities refuse."
        yield (failed if refusing else warning)(SUBJECT, detail, "Use a name without one.")


def _leads_here(url: str, origin: str, addresses: Sequence[Ip], grade: Grade) -> Finding:
    challenge = secrets.token_hex(16)
    try:
        expected = proof(challenge).encode()
    except ImproperlyConfigured:
        detail = "Where it leads cannot be checked without the secret key."
        return warning(SUBJECT, detail, "Set NOTIFYHUB_SECRET_KEY, as for `notifyhub serve`.")
    try:
        status, body = _get(f"{url}/healthz?challenge={challenge}", origin, addresses)
    except pycurl.error as error:
        code, message = error.args[0], error.args[-1]
        if code in (pycurl.E_PEER_FAILED_VERIFICATION, pycurl.E_SSL_CONNECT_ERROR):
            fix = "Serve a certificate for this name from a public authority, with its whole chain."
            return grade(SUBJECT, f"Its TLS is refused ({message}).", fix)
        # Some networks cannot reach their own public address, so this proves nothing.
        fix = "Check that `notifyhub serve` and its proxy run, and try the URL from outside."
        return warning(SUBJECT, f"It gives this host no usable answer ({message}).", fix)
    if expected in body:
        return ok(SUBJECT, f"From this host, {url} leads to this NotifyHub.")
    if b'"proof"' in body:
        fix = "Point it at this one. Every process needs the same NOTIFYHUB_SECRET_KEY."
        return grade(SUBJECT, "It leads to another NotifyHub, or one with another secret key.", fix)
    # A proxy may block /healthz alone, but a redirect usually applies to every path.
    grade = grade if 300 <= status < 400 else warning
    return grade(SUBJECT, f"{url}/healthz answers {status}, and not as NotifyHub does.", ROUTE_IT)


def _get(url: str, origin: str, addresses: Sequence[Ip]) -> tuple[int, bytes]:
    """Fetch the URL from the given addresses, which may differ from this host's own DNS answers."""
    with closing(pycurl.Curl()) as curl:
        curl.setopt(pycurl.URL, url.encode())
        curl.setopt(pycurl.TIMEOUT, TIMEOUT)
        curl.setopt(pycurl.MAXFILESIZE, LARGEST_ANSWER)
        curl.setopt(pycurl.CAINFO, default_ca_file())
        if addresses:
            listed = ",".join(f"[{ip}]" if ip.version == 6 else str(ip) for ip in addresses)
            curl.setopt(pycurl.RESOLVE, [f"{origin}:{listed}".encode()])
        if not any(address.is_global for address in addresses):
            curl.setopt(pycurl.NOPROXY, "*")
        body = curl.perform_rb()
        return curl.getinfo(pycurl.RESPONSE_CODE), body


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
