"""What a type's `searchable` stores, and what it costs."""

import pytest
import yaml
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from notifyhub.core.configfile import ConfigError
from notifyhub.delivery.history.searchable import MOST_VALUES, term_hash
from notifyhub.delivery.models import SearchTerm
from tests.privacy.test_retention import retain
from tests.support.hub import everywhere


def stored():
    return sorted(SearchTerm.objects.values_list("value_hash", flat=True))


def test_it_adds_no_query_and_a_type_without_it_stores_nothing(hub):
    hub.catalog(shipped=everywhere("orders", searchable=["order_id"]))
    user = hub.user()

    def queries(type):
        with CaptureQueriesContext(connection) as made:
            hub.post(type, user, data={"order_id": 5502})
        return [q["sql"] for q in made if "queue_" in q["sql"] or "delivery_" in q["sql"]]

    queries("order")
    plain = queries("order")
    assert not stored()
    assert "searchterm" not in " ".join(plain)
    assert len(queries("shipped")) == len(plain)
    assert stored() == [term_hash("5502")]


def test_values_are_read_through_objects_and_lists_but_never_from_a_secret(hub):
    paths = ["order.id", "items.sku", "tags", "card", "flag", "absent", "blank"]
    hub.catalog(shipped=everywhere("orders", searchable=paths, sensitive=["card.number"]))
    data = {
        "order": {"id": 12.0},
        "items": [{"sku": "A-1"}, {"sku": "a1"}, {"sku": None}, "loose"],
        "tags": ["red", ["blue"]],
        "card": {"number": "4242"},
        "flag": True,
        "blank": " - ",
    }

    hub.post("shipped", hub.user(), data=data)

    assert stored() == sorted(map(term_hash, ["12", "A-1", "red", "blue"]))


def test_terms_go_with_the_data_at_an_erasure_and_when_its_period_ends(hub):
    hub.catalog(shipped=everywhere("orders", searchable="order_id"))
    hub.send("shipped", hub.user("ada"), "sms", data={"order_id": 1})
    hub.send("shipped", hub.user("ben"), "sms", data={"order_id": 2})

    hub.api("DELETE", "/users/ada")
    retain(29)
    assert stored() == [term_hash("2")]
    retain(31)
    assert stored() == []


def test_it_survives_a_dump(hub, capsys):
    hub.catalog(shipped=everywhere("orders", searchable="order_id"))

    call_command("catalog", "dump")

    assert yaml.safe_load(capsys.readouterr().out)["types"]["shipped"]["searchable"] == ["order_id"]


def test_a_long_list_stores_a_bounded_number(hub):
    hub.catalog(shipped=everywhere("orders", searchable="skus"))

    hub.post("shipped", hub.user(), data={"skus": list(range(1000))})

    assert len(stored()) == MOST_VALUES


@pytest.mark.parametrize(
    ("searchable", "problem"),
    [
        (["card"], "is sensitive"),
        (["card.number"], "is sensitive"),
        (["data.order_id"], "write order_id"),
        (["a", "a"], "twice"),
        (list("abcdefghijk"), "at most 10"),
    ],
)
def test_the_catalog_refuses_a_field_that_cannot_work(hub, searchable, problem):
    with pytest.raises(ConfigError, match=problem):
        hub.catalog(shipped=everywhere("orders", searchable=searchable, sensitive=["card"]))
