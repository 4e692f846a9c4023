import ssl

import pytest
from django.core.exceptions import ImproperlyConfigured

from notifyhub.core import connections


def broker(monkeypatch, url, sentinels=""):
    monkeypatch.setenv("REDIS_URL", url)
    monkeypatch.setenv("NOTIFYHUB_REDIS_SENTINELS", sentinels)
    return connections.broker()


def test_certificates_are_checked_unless_the_url_says_not_to(monkeypatch):
    checked = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    assert broker(monkeypatch, "rediss://host")[2] == checked
    assert not any(broker(monkeypatch, "rediss://host?ssl_cert_reqs=none")[2].values())


def test_every_sentinel_gets_the_masters_login_and_database(monkeypatch):
    url, options, _ = broker(monkeypatch, "redis://:p%40ss@Main/3", "a, [::1]:5")
    assert url == "sentinel://:p%40ss@a:26379/3;sentinel://:p%40ss@[::1]:5/3"
    assert options["master_name"] == "Main"


@pytest.mark.parametrize(
    ("url", "sentinels", "said"),
    [
        ("redis://:hunter2@/0", "", "must be like"),
        ("redis://:hunter2@host:port", "", "must be like"),
        ("redis://:hunter2@host?ssl_ca_certs=ca.pem", "", "rediss://"),
        ("rediss://:hunter2@host?ssl_ca_certs=/no/such.pem", "", "not a file"),
        ("rediss://:hunter2@host?ssl_ca=x", "", "ssl_ca"),
        ("redis://main", "redis://:hunter2@host", "NOTIFYHUB_REDIS_SENTINELS"),
    ],
)
def test_a_mistake_is_named_without_the_password(monkeypatch, url, sentinels, said):
    with pytest.raises(ImproperlyConfigured, match=said) as refused:
        broker(monkeypatch, url, sentinels)
    assert "hunter2" not in str(refused.value)


@pytest.mark.parametrize("sentinels", ["", "127.0.0.1:26379"])
def test_a_worker_never_waits_for_ever_on_a_reply_from_redis(monkeypatch, sentinels):
    _, options, _ = broker(monkeypatch, "redis://host", sentinels)
    assert 1 < options["socket_timeout"] <= 10  # an empty queue is answered after a second
