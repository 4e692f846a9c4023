import pytest

from notifyhub.campaigns.lists import add_to_list, lists_of
from notifyhub.campaigns.models import ListMember, RecipientList
from preferences.models import Recipient

pytestmark = pytest.mark.django_db


def test_adding_creates_the_list_and_can_be_repeated():
    ana, bo = (Recipient.objects.create(external_id=name) for name in ("ana", "bo"))
    add_to_list("beta", [ana.pk, ana.pk])
    add_to_list(" beta ", {ana.pk, bo.pk})
    add_to_list("alpha", [ana.pk])
    assert (lists_of(ana), lists_of(bo)) == (["alpha", "beta"], ["beta"])
    assert ListMember.objects.count() == 3


def test_a_list_may_start_empty():
    add_to_list("beta", [])
    assert RecipientList.objects.get().name == "beta"


def test_erased_users_join_no_list():
    erased = Recipient.objects.create(external_id=None)
    add_to_list("beta", [erased.pk])
    assert lists_of(erased) == []


@pytest.mark.parametrize("name", ["", "  ", "x" * 101, "a\x00b"])
def test_an_impossible_name_is_refused(name):
    with pytest.raises(ValueError, match="1 to 100 printable"):
        add_to_list(name, [])
