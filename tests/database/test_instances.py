from django.db import connection
from django.forms import model_to_dict

from notifyhub.database import instances
from notifyhub.delivery.models import Notification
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


def test_a_new_instance_has_the_models_defaults_and_shares_none(db):
    first, second = (instances.new(Notification, type="order") for _ in range(2))
    assert first.id != second.id
    assert first.data is not second.data
    made = {"id": first.id, "created_at": first.created_at, "archive_at": first.archive_at}
    expected = vars(Notification(type="order", **made))
    assert vars(first) | {"_state": None} == expected | {"_state": None}


def test_loading_outlives_a_migration_that_adds_a_column(db):
    person = Recipient.objects.create(external_id="1")
    assert instances.matching(Recipient, "id", [person.pk]) == [person]
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE preferences_recipient ADD COLUMN nickname text")
    assert instances.matching(Recipient, "id", [person.pk]) == [person]
