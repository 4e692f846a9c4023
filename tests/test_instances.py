from django.forms import model_to_dict

from notifyhub import instances
from preferences.models import Recipient

ODD_IDS = ["a\nb", "anb", 'a"b', "a\\", "a,b", "{a}", "NULL", "a'b", "%s", " a"]


def test_each_text_finds_its_own_row_as_the_orm_would_load_it(db):
    for id in ODD_IDS:
        Recipient.objects.create(external_id=id, attributes={"n": [1.5, 10**20, None], "é": id})
    for id in ODD_IDS:
        [found] = instances.matching(Recipient, "external_id", [id, "nobody"])
        assert model_to_dict(found) == model_to_dict(Recipient.objects.get(external_id=id))


def test_what_is_loaded_can_be_saved_again(db):
    [found] = instances.matching(Recipient, "id", [Recipient.objects.create(external_id="1").pk])
    found.name = "Ada"
    found.save()
    assert Recipient.objects.get().name == "Ada"
