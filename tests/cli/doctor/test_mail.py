import base64

import dns.rcode
import pytest
import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.cli.doctor.conftest import troubles

DOMAIN = "mail.shop.test"
S1, DMARC = f"s1._domainkey.{DOMAIN}", f"_dmarc.{DOMAIN}"


def key(bits):
    public = rsa.generate_private_key(65537, bits).public_key()
    form = serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    return f"v=DKIM1; k=rsa; p={base64.b64encode(public.public_bytes(*form)).decode()}"


KEY = key(2048)
HEALTHY = {
    DOMAIN: ["site-verification=1", "v=spf1 mx ip4:192.0.2.0/24 include:sendgrid.net ~all"],
    "sendgrid.net": ["v=spf1 ip6:2001:db8::/32 ~all"],
    S1: "s1.vendor.test",
    "s1.vendor.test": [KEY],
    f"s2._domainkey.{DOMAIN}": [f"k=ed25519; p={base64.b64encode(bytes(32)).decode()}"],
    DMARC: ["v=DMARC1; p=reject"],
}


@pytest.fixture
def check(doctor, nameserver, settings, tmp_path):
    def check(changes, *arguments, **options):
        entry = {"name": "mail", "url": "http://127.0.0.1:9", "from": f"Shop <hi@{DOMAIN}>"}
        entry |= options or {"adapter": "sendgrid", "api_key": "SG.x"}
        settings.PROVIDERS_FILE = tmp_path / "providers.yaml"
        settings.PROVIDERS_FILE.write_text(yaml.safe_dump({"email": [entry]}))
        nameserver.zone = HEALTHY | changes
        return doctor("dns", "--nameserver", nameserver.address, *arguments)

    return check


def test_a_domain_in_order_passes_all_three(check):
    assert [(f["level"], f["subject"].split()[0]) for f in check({})] == [
        ("ok", "SPF"),
        ("ok", "DKIM"),
        ("ok", "DKIM"),
        ("ok", "DMARC"),
    ]


@pytest.mark.parametrize(
    ("changes", "level", "said"),
    [
        ({DOMAIN: []}, "failed", '"v=spf1 include:sendgrid.net ~all"'),
        ({DOMAIN: ["v=spf1 -all", "v=spf1 a -all"]}, "failed", "Merge"),
        ({DOMAIN: ["v=spf1 include:sendgrid.net +all"]}, "failed", "anyone"),
        ({"sendgrid.net": ["v=spf1 all"]}, "failed", "anyone"),
        ({DOMAIN: ["v=spf1 include:gone.test ~all"]}, "failed", "gone.test"),
        ({DOMAIN: ["v=spf1 inlcude:sendgrid.net ~all"]}, "failed", "inlcude"),
        ({DOMAIN: ["v=spf1 ip4:192.0.2 ~all"]}, "failed", "ip4:192.0.2"),
        ({DOMAIN: [f"v=spf1 include:{DOMAIN} ~all"]}, "failed", "more than 10"),
        ({"sendgrid.net": [f"v=spf1 {'a ' * 9}~all"]}, "failed", "more than 10"),
        ({DOMAIN: ["v=spf1 mx -all"]}, "warning", "Add include:sendgrid.net"),
        ({DOMAIN: ["v=spf1 include:sendgrid.net"]}, "warning", "~all"),
        ({"s1.vendor.test": None}, "failed", S1),
        ({S1: ["v=DKIM1; p="]}, "failed", "revoked"),
        ({S1: [KEY[:254]]}, "failed", "cut short"),
        ({S1: [key(1024)]}, "warning", "1024 bits"),
        ({S1: [f"{KEY}; t=y"]}, "warning", "t=y"),
        ({DMARC: None}, "failed", f'{DMARC}: "v=DMARC1'),
        ({DMARC: ["v=DMARC1; p=none"]}, "warning", "p=quarantine"),
        ({DMARC: ["v=DMARC1; p=refuse"]}, "failed", "no valid policy"),
        ({DMARC: ["v=DMARC1; p=none", "v=DMARC1; p=reject"]}, "failed", "Merge"),
        ({DMARC: None, "_dmarc.shop.test": ["v=DMARC1; p=reject; sp=none"]}, "warning", "sp="),
        ({DOMAIN: dns.rcode.SERVFAIL}, "failed", "--nameserver"),
    ],
)
def test_each_fault_is_one_finding_that_says_what_to_do(check, changes, level, said):
    [trouble] = troubles(check(changes)).values()
    assert trouble.startswith(level)
    assert said in trouble


@pytest.mark.parametrize(
    "changes",
    [
        {DMARC: None, "_dmarc.shop.test": ["v=DMARC1;p=Quarantine"]},
        {DOMAIN: ["V=SPF1 redirect=sendgrid.net"]},
        {DOMAIN: ["v=spf1 exists:%{i}.shop.test include:%{d}.x.test include:sendgrid.net. -all"]},
        {"sendgrid.net": [f"v=spf1 {'a ' * 8}~all"]},
    ],
)
def test_other_valid_forms_pass(check, changes):
    assert troubles(check(changes)) == {}


def test_spf_is_looked_for_at_the_bounce_domain(check):
    changes = {DOMAIN: [], "em1.shop.test": ["v=spf1 include:sendgrid.net ~all"]}
    assert troubles(check(changes, "--bounce-domain=em1.shop.test")) == {}


def test_a_relays_selector_must_be_given(check):
    relay = {"adapter": "smtp", "url": "smtp://127.0.0.1:9"}
    assert "--dkim-selector" in troubles(check({}, **relay))[f"DKIM {DOMAIN}"]
    assert troubles(check({}, "--dkim-selector=s1", **relay)) == {}


def test_a_nameserver_must_be_an_address(run):
    assert "not an IP address" in run("doctor", "--nameserver", "127.0.0.1:port").err
