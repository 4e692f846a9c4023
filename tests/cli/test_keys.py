import pytest

from notifyhub.producers.keys import find_key
from notifyhub.producers.models import Producer

pytestmark = pytest.mark.django_db


def test_create_prints_only_a_working_key_and_list_never_shows_it(run):
    (key,) = run("keys", "create", "billing").out.splitlines()

    assert find_key(key).producer.name == "billing"
    listed = run("keys", "list").out
    assert listed.splitlines()[1].split()[::3] == [key[:15], "active"]
    assert key not in listed


@pytest.mark.parametrize("length", [15, None])
def test_revoking_by_prefix_or_key_spares_the_producers_other_key(run, length):
    old, new = (run("keys", "create", "billing").out.strip() for _ in range(2))

    assert run("keys", "revoke", old[:length]).out == f"Revoked {old[:15]}, a key of billing.\n"

    assert find_key(old) is None
    assert find_key(new)
    assert run("keys", "list").out.count("revoked") == 1


@pytest.mark.parametrize("given", ["", "nh_", "nh_000000000000", "\udcff"])
def test_revoking_an_unknown_key_revokes_nothing(run, given):
    key = run("keys", "create", "billing").out.strip()

    refused = run("keys", "revoke", given)

    assert (refused.code, refused.err[:12]) == (1, "No such key.")
    assert find_key(key)


def test_a_bad_producer_name_is_refused(run):
    refused = run("keys", "create", "my shop")

    assert (refused.code, refused.out) == (1, "")
    assert "letters, digits" in refused.err
    assert not Producer.objects.exists()
