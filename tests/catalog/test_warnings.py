"""Liquid that renders, but not as its author meant."""

from io import StringIO

import pytest
import yaml
from django.core.management import call_command

from notifyhub.catalog import STARTER
from notifyhub.catalog.current import current_catalog, forget

SCHEMA = {
    "properties": {
        "order_id": {},
        "line1": {},
        "items": {"items": {"properties": {"title": {}}, "additionalProperties": False}},
    }
}


def run(*arguments):
    errors = StringIO()
    call_command(*map(str, arguments), stdout=StringIO(), stderr=errors)
    return errors.getvalue()


@pytest.fixture
def apply(db, tmp_path):
    def apply(body, layouts=None, **settings):
        note = {"category": "news", "channels": ["sms"], "schema": SCHEMA} | settings
        catalog = {
            "categories": {"news": {"name": "News", "kind": "transactional"}},
            "layouts": layouts or {},
            "types": {"note": note | {"templates": {"en": {"sms": {"body": body}}}}},
        }
        (tmp_path / "catalog.yaml").write_text(yaml.safe_dump(catalog))
        return run("catalog", "apply", tmp_path / "catalog.yaml")

    yield apply
    forget()


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("{{ user.nmae }}", "unknown field user.nmae; did you mean user.name"),
        ("{{ user.first_name }}", "did you mean user.attributes.first_name or user.name?"),
        ("{{ user['plan'] }}", "did you mean user.attributes.plan?"),
        ("{{ user.Email }}", "did you mean user.email?"),
        ("{{ user.attribute.plan }}", "did you mean user.attributes"),
        ("a\n{% if user.vip %}b{% endif %}", "user.vip (line 2 of the text)"),
        ("{{ 'a' | append: user.city }}", "user.attributes.city"),
        ("{% assign u = user %}{{ u.emial }}", "did you mean u.email"),
        ("{{ now.year }}", "now has no fields"),
        ("{{ data.ordr_id }}", "did you mean data.order_id?"),
        ("{% for i in data.items %}{{ i.titel }}{% endfor %}", "did you mean i.title?"),
        ("{% for i in data.items %}{{ forloop.idnex }}{% endfor %}", "mean forloop.index?"),
        ("{% for i in data.items %}{% endfor %}{{ i.title }}", "uses i outside its loop"),
        ("{% if data.a %}a\n{% else if data.b %}b{% endif %}", "after else (line 2 of the text)"),
        ("Hi\n{user.name}", "single braces (line 2 of the text); did you mean {{ user.name }}?"),
        ("Order { data.order_id }}", "did you mean {{ data.order_id }}?"),
        ("{{ digest.count }}", "this type has no digest"),
        ("{{ data.total | money: 'EURO' }}", "money needs a currency code"),
        ("{{ data.at | date: 'YYYY-MM-DD' }}", "date takes short, medium"),
        ("{{ data.n | divided_by: 0 }}", "cannot divide by zero"),
        ("{{ data.n | truncate: 'ten' }}", "needs a whole number"),
        ("{{ data.n | plural: 'likes' }}", "plural takes `other`"),
    ],
)
def test_a_file_is_applied_with_a_warning(apply, body, said):
    warned = apply(body)
    assert warned.startswith("Warning: ")
    assert "catalog.yaml, line " in warned
    assert "types.note.templates.en.sms.body: " in warned
    assert said in warned
    assert current_catalog(fresh=True).types["note"].template.content["en"]["sms"]["body"] == body


@pytest.mark.parametrize(
    "body",
    [
        "{{ user.id }}{{ user.name.size }}{{ user.attributes.any.thing }}{{ user[data.key] }}",
        "{{ data.line2 }}{{ data.undeclared }}{{ data.items.first.title }}",
        "{% for user in data.people %}{{ user.nickname }}{% endfor %}",
        "{% if data.a %}{% assign user = data.a %}{% endif %}{{ user.nickname }}",
        "{% raw %}{{ user.name }}{% endraw %}{% if data.a %}{a}{%- else -%}{b}{% endif %}",
        "{% comment %}{user.name}{% else if %}{% endcomment %}.",
        "{% if digest %}{{ digest.count }}{% endif %}",
        "{{ data.a | where: 'b', 1 | sort: 'c' | sum: 'd' | money: data.currency }}",
        "{{ data.n | plural: 'one', '# more' }}{{ now | date: '%Y' }}{{ data.n | number: 2 }}",
    ],
)
def test_sound_liquid_gets_no_warning(apply, body):
    assert apply(body) == ""


def test_with_no_schema_the_sample_names_the_data(apply):
    sample = {"shipping_address_zip": "1", "order_id": "2"}
    warned = apply("{{ data.shipping_address_city }}{{ data.orderId }}", schema=None, sample=sample)
    assert warned.count("Warning") == 1
    assert "data.orderId; did you mean data.order_id?" in warned


def test_the_starter_catalog_gets_no_warning(apply):
    assert run("catalog", "apply", STARTER) == ""


def test_layouts_keys_and_digests_are_read_too(apply):
    warned = apply(
        "{% for event in digest.events %}{{ event.order_id }}{% endfor %}{{ digest.total }}",
        layouts={"plain": "{{ content }}\n{{ user.mail }}"},
        digest={"window": "5m", "key": "{{ user.team }}"},
    )
    assert "did you mean event.data.order_id?" in warned
    assert "digest has actor_count, actors, count, events" in warned
    assert "layouts.plain: uses the unknown field user.mail (line 2 of the text)" in warned
    assert "types.note.digest.key: uses the unknown field user.team" in warned


def test_a_stored_version_is_warned_of_and_can_be_returned_to(apply):
    apply("{{ user.nmae }}")
    assert "the stored catalog: types.note.templates" in run("catalog", "apply", STARTER)
    assert apply("{{ user.name }}") == ""

    assert "user.nmae" in run("templates", "rollback", "note")
    assert current_catalog(fresh=True).types["note"].template.number == 1


@pytest.mark.parametrize(
    "settings",
    [
        {"schema": {"required": ["order_id"]}},
        {"schema": {"type": "object"}, "sample": {"order_id": "1"}},
        {"schema": {"properties": {"total": {}}}, "sample": {"order_id": "1"}},
    ],
)
def test_a_field_that_is_only_required_or_in_the_sample_is_known(apply, settings):
    assert "did you mean data.order_id?" in apply("{{ data.ordr_id }}", **settings)


def test_the_sample_describes_what_is_inside_a_declared_field(apply):
    said = apply(
        "{% for i in data.items %}{{ i.titel }}{% endfor %}",
        schema={"properties": {"items": {"type": "array"}}},
        sample={"items": [{"title": "Hat"}]},
    )

    assert "did you mean i.title?" in said
