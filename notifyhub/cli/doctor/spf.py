"""Whether a domain's SPF record (RFC 7208) is one that receivers can use."""

import re
from ipaddress import ip_network

from notifyhub.cli.doctor.findings import Finding, failed, ok, warning
from notifyhub.cli.doctor.records import Records

MOST_LOOKUPS = 10
COSTLY = ("include", "redirect", "a", "mx", "ptr", "exists")
TERM = re.compile(r"([-+~?]?)([a-z][\w.-]*)([:=/]?)(.*)")


class _Unusable(Exception):
    """Its arguments are the detail and the fix."""


def check_spf(records: Records, domain: str, vendor: str) -> Finding:
    """`vendor` is the domain that the record should include, if that is known."""
    subject, walk = f"SPF {domain}", _Walk(records)
    if not _spf_records(records, domain):
        example = f"v=spf1 include:{vendor or 'YOUR-RELAY'} ~all"
        return failed(subject, "There is no record.", f'Add a TXT record at {domain}: "{example}".')
    try:
        rest = walk.visit(domain)
    except _Unusable as problem:
        return failed(subject, *problem.args)
    if rest == "+":
        return failed(subject, "It lets anyone send as you.", "End it with ~all or -all.")
    if vendor and vendor not in walk.visited:
        fix = (
            f"Add include:{vendor} to it. If the vendor gave you a subdomain for bounces, "
            "SPF is checked there: name it with --bounce-domain."
        )
        return warning(subject, f"It does not include {vendor}.", fix)
    if rest == "?":
        return warning(subject, "It says nothing of other senders.", "End it with ~all or -all.")
    return ok(subject, f"It is valid, with {walk.lookups} of {MOST_LOOKUPS} look-ups.")


class _Walk:
    def __init__(self, records: Records) -> None:
        self.records = records
        self.visited: set[str] = set()
        self.lookups = 0

    def visit(self, domain: str) -> str:
        """Returns the qualifier for senders that the record does not list."""
        self.visited.add(domain)
        redirect = ""
        for term in self._terms(domain):
            qualifier, name, value = _parse(term, domain)
            if name == "all":
                return qualifier
            if name == "redirect":
                redirect = value
            elif name in COSTLY:
                passes_all = self._look_up(value if name == "include" else "") == "+"
                if passes_all and qualifier == "+":
                    return "+"
        return self._look_up(redirect) if redirect else "?"

    def _look_up(self, domain: str) -> str:
        self.lookups += 1
        if self.lookups > MOST_LOOKUPS:
            raise _Unusable(
                f"It needs more than {MOST_LOOKUPS} DNS look-ups, so receivers give up.",
                "Remove the includes of services that you no longer use, and any loop.",
            )
        # A macro stands for something that only the receiver knows.
        return self.visit(domain.rstrip(".")) if domain and "%" not in domain else "~"

    def _terms(self, domain: str) -> list[str]:
        found = _spf_records(self.records, domain)
        if not found:
            detail = f"It refers to {domain}, which has no SPF record."
            raise _Unusable(detail, f"Correct or remove the reference to {domain}.")
        if len(found) > 1:
            detail = f"{domain} has {len(found)} records, so receivers use none."
            raise _Unusable(detail, "Merge them into one.")
        return found[0][1:]


def _spf_records(records: Records, domain: str) -> list[list[str]]:
    split = (text.lower().split() for text in records.texts(domain))
    return [terms for terms in split if terms[:1] == ["v=spf1"]]


def _parse(term: str, domain: str) -> tuple[str, str, str]:
    if match := TERM.fullmatch(term):
        qualifier, name, sign, value = match.groups()
        if _is_valid(name, sign, value):
            return qualifier or "+", name, value
    raise _Unusable(f"The record of {domain} has {term}, which is not SPF.", "Correct that term.")


def _is_valid(name: str, sign: str, value: str) -> bool:
    if name in ("ip4", "ip6"):
        try:
            return sign == ":" and ip_network(value, strict=False).version == int(name[2])
        except ValueError:
            return False
    if name in ("include", "exists"):
        return sign == ":" and bool(value)
    if name == "all":
        return not sign and not value
    return sign == "=" or name in ("a", "mx", "ptr")  # receivers ignore unknown modifiers
