"""The DNS records without which mail from the sender's domain is refused, or taken for spam."""

from base64 import b64decode
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey
from cryptography.hazmat.primitives.serialization import load_der_public_key

from notifyhub.cli.doctor.findings import Finding, failed, ok, warning
from notifyhub.cli.doctor.records import NoReply, Records, tags
from notifyhub.cli.doctor.spf import check_spf
from notifyhub.providers.adapter import Adapter

PLACEHOLDERS = ("example.com", "example.net", "example.org")
POLICIES = ("none", "quarantine", "reject")


def check_mail(
    records: Records, providers: Sequence[Adapter], selectors: Sequence[str], bounce_domain: str
) -> Iterator[Finding]:
    for domain in dict.fromkeys(p.mail_domain for p in providers if p.mail_domain):
        if domain in PLACEHOLDERS and not records.nameserver:
            fix = "Set `from` in the providers file to an address at a domain of yours."
            yield warning(f"sender {domain}", "This domain is only for examples.", fix)
            continue
        senders = [provider for provider in providers if provider.mail_domain == domain]
        vendors = dict.fromkeys(p.spf_include for p in senders if p.spf_include)
        signers = selectors or dict.fromkeys(s for p in senders for s in p.dkim_selectors)
        checks: list[Callable[[], Finding]] = [
            *(partial(check_spf, records, bounce_domain or domain, v) for v in vendors or [""]),
            *(partial(_dkim, records, domain, selector) for selector in signers or [""]),
            partial(_dmarc, records, domain),
        ]
        try:
            for check in checks:
                yield check()
        except NoReply as error:
            fix = "Check the domain's name servers, or ask another with --nameserver."
            yield failed(f"sender {domain}", str(error), fix)


def _dkim(records: Records, domain: str, selector: str) -> Finding:
    if not selector:
        fix = (
            "Give --dkim-selector: the s= of the DKIM-Signature header in a message that you sent."
        )
        return warning(f"DKIM {domain}", "The relay's selector is not known.", fix)
    name = f"{selector}._domainkey.{domain}"
    subject, publish = (
        f"DKIM {name}",
        f"Publish the CNAME or TXT that your vendor gives for {name}.",
    )
    keys = [found for found in map(tags, records.texts(name)) if "p" in found]
    if not keys:
        fix = f"{publish} If it signs with another selector, give --dkim-selector."
        return failed(subject, "There is no key.", fix)
    if len(keys) > 1:
        return failed(
            subject, f"There are {len(keys)} keys.", "Keep only the vendor's current one."
        )
    if not keys[0]["p"]:
        return failed(subject, "The key has been revoked.", publish)
    try:
        bits = _rsa_bits(keys[0])
    except (ValueError, UnsupportedAlgorithm):
        return failed(subject, "The key cannot be read; it may have been cut short.", publish)
    if bits and bits < 2048:
        grade = failed if bits < 1024 else warning
        return grade(subject, f"The key has only {bits} bits.", "Ask the vendor for one of 2048.")
    if "y" in keys[0].get("t", "").split(":"):
        return warning(subject, "It is in test mode, so it counts for nothing.", "Remove t=y.")
    return ok(subject, f"It holds an {f'RSA key of {bits} bits' if bits else 'Ed25519 key'}.")


def _rsa_bits(record: dict[str, str]) -> int | None:
    """None for an Ed25519 key, which has one size."""
    raw = b64decode(record["p"], validate=True)
    if record.get("k") == "ed25519":
        Ed25519PublicKey.from_public_bytes(raw)
        return None
    key = load_der_public_key(raw)
    if not isinstance(key, RSAPublicKey):
        raise ValueError("not an RSA key")
    return key.key_size


def _dmarc(records: Records, domain: str) -> Finding:
    subject, labels = f"DMARC {domain}", domain.split(".")
    # A domain with no record of its own falls under the nearest one above it.
    for owner in (".".join(labels[start:]) for start in range(len(labels) - 1)):
        name = f"_dmarc.{owner}"
        found = [record for record in map(tags, records.texts(name)) if record.get("v") == "DMARC1"]
        if len(found) > 1:
            detail = f"{name} has {len(found)} records, so receivers use none."
            return failed(subject, detail, "Merge them into one.")
        if found:
            tag = "sp" if owner != domain and "sp" in found[0] else "p"
            return _policy(subject, name, tag, found[0].get(tag, "").lower())
    example = f"v=DMARC1; p=none; rua=mailto:dmarc@{domain}"
    fix = f'Add a TXT record at _dmarc.{domain}: "{example}".'
    return failed(subject, "There is no record.", fix)


def _policy(subject: str, name: str, tag: str, policy: str) -> Finding:
    if policy not in POLICIES:
        fix = f"Set {tag}= to none, quarantine or reject."
        return failed(subject, f"{name} has no valid policy.", fix)
    if policy == "none":
        fix = f"Once its reports show that all your mail passes, set {tag}=quarantine."
        return warning(subject, f"The policy at {name} is none: forged mail is delivered.", fix)
    return ok(subject, f"The policy at {name} is {policy}.")
