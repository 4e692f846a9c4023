"""`actor` and `tenant`, from the request to the template and the trace."""

import pytest

from notifyhub.core.configfile import ConfigError
from notifyhub.delivery.models import Notification
from templates import lint
from templates.engine import Field
from tests.console.conftest import log_in, staff  # noqa: F401

SAYS = '{{ actor.name | default: "Someone" }} wrote{% if tenant %} at {{ tenant.name }}{% endif %}'


def define(hub, body=SAYS, **settings):
    content = {"en": {"sms": {"body": body}}}
    hub.catalog(wrote={"category": "orders", "channels": ["sms"], "templates": content} | settings)


def said(hub, **fields):
    return hub.send("wrote", hub.user(), **fields)["content"]["body"]


def request(user, **fields):
    return {"type": "order", "user_id": user["id"], "idempotency_key": "k"} | fields


def test_a_template_names_them_and_reads_well_without_them(hub):
    define(hub)
    hub.user("bo", name="Bo"), hub.user("nameless"), hub.tenant("acme", name="Acme")

    assert said(hub, actor="bo", tenant="acme") == "Bo wrote at Acme"
    assert said(hub, actor="nameless") == "Someone wrote"
    assert said(hub) == "Someone wrote"


def test_another_persons_message_cannot_show_the_actors_addresses(hub):
    define(hub, "{{ actor | json }} {{ tenant | json }}")
    hub.user(7, name="Bo", timezone="Asia/Tokyo", locale="ja", attributes={"a": 1})
    hub.tenant("acme", name="Acme", email_from="hi@acme.example", attributes={"b": 2})

    assert said(hub, actor=7, tenant="acme").replace(" ", "") == (
        '{"id":"7","name":"Bo","attributes":{"a":1}}'
        '{"id":"acme","name":"Acme","email_from":"hi@acme.example","attributes":{"b":2}}'
    )


def test_a_layout_sees_them_escaped(hub):
    layout = '<img src="{{ tenant.attributes.logo }}"><p>{{ actor.name }}</p>{{ content }}'
    email = {"subject": "Hi", "html": "<p>Hi</p>", "layout": "brand"}
    wrote = {"category": "orders", "channels": ["email"], "templates": {"en": {"email": email}}}
    hub.catalog({"layouts": {"brand": layout}}, wrote=wrote)
    hub.user("bo", name="<b>Bo"), hub.tenant("acme", attributes={"logo": "https://a.example/l"})

    html = hub.send("wrote", hub.user(), actor="bo", tenant="acme")["content"]["html"]

    assert 'src="https://a.example/l"' in html
    assert "&lt;b&gt;Bo" in html


def test_a_template_keeps_its_own_variables_of_those_names(hub):
    own = "{% assign tenant = data.org %}{% for actor in data.all %}{{ actor.email }}{% endfor %}"
    define(hub, own + "{{ tenant.slug }}", collapse_key=own + "{{ tenant.slug }}")
    hub.user("bo"), hub.tenant("acme")
    data = {"org": {"slug": "x"}, "all": [{"email": "e"}]}

    assert said(hub, data=data) == said(hub, data=data, actor="bo", tenant="acme") == "ex"
    assert {*Notification.objects.values_list("collapse_key", flat=True)} == {"ex"}


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("{{ actor.email }}", "unknown field actor.email"),
        ("{{ tenant.logo }}", "did you mean tenant.attributes.logo?"),
        ("{{ digest.actors.first.phone }}", "unknown field digest.actors.first.phone"),
        ("{% for e in digest.events %}{{ e.actor.nmae }}{% endfor %}", "mean e.actor.name"),
        ("{actor.name}", "single braces"),
        (SAYS + "{{ digest.actor_count }}{{ digest.actors[1].attributes.x }}", ""),
        ("{% for x in data.a %}{{ actor.email }}{% assign actor = x %}{% endfor %}", ""),
    ],
)
def test_mistaken_fields_are_pointed_out(text, warning):
    found = " ".join(lint.warnings(Field(text), lint.variables()))
    assert warning in found if warning else not found


def test_publishing_tries_the_branches_that_need_them(hub):
    with pytest.raises(ConfigError, match="fails on the sample"):
        define(hub, "{% if actor and tenant %}{{ 1 | divided_by: 0 }}{% endif %}", sample={})
    with pytest.raises(ConfigError, match="can use only data, not actor"):
        define(hub, collapse_key="{{ actor.id }}")


def test_a_preview_shows_them(hub):
    define(hub)
    hub.user("bo", name="Bo"), hub.tenant("acme", name="Acme")
    body = {"type": "wrote", "user_id": hub.user()["id"], "actor": "bo", "tenant": "acme"}

    (shown,) = hub.api("POST", "/notifications/preview", body).json()["deliveries"]

    assert shown["content"]["body"] == "Bo wrote at Acme"
    assert (
        "actor"
        in hub.api("POST", "/notifications/preview", body | {"actor": "nobody"}).json()["errors"]
    )


def test_the_trace_names_the_actor_and_renders_an_old_message_again(hub, staff):  # noqa: F811
    define(hub, priority="bulk")
    hub.user("bo", name="Bo Berg"), hub.tenant("acme", name="Acme")
    sent, plain = (
        hub.post("wrote", hub.user(), actor="bo", tenant="acme"),
        hub.post("order", hub.user()),
    )
    hub.drain()
    hub.archive()

    assert hub.api("GET", f"/notifications/{sent['id']}").json()["actor"] == "bo"
    assert hub.api("GET", f"/notifications/{plain['id']}").json()["actor"] is None
    page = staff.text(f"/admin/delivery/notification/{sent['id']}/change/")
    assert "Actor bo Bo Berg" in page
    assert "Bo Berg wrote at Acme" in page


@pytest.mark.parametrize(
    ("actor", "code"), [("nobody", "unknown_user"), ("", "invalid"), ([], "invalid")]
)
def test_an_actor_who_is_no_user_is_refused(hub, actor, code):
    reply = hub.api("POST", "/notifications", request(hub.user(), actor=actor))

    assert (reply.status_code, reply.json()["code"]) == (400, code)
    assert "actor" in reply.json()["errors"]
    assert not Notification.objects.exists()


def test_the_actor_is_part_of_what_a_key_stands_for(hub):
    user, _, _ = hub.user(), hub.user(1), hub.user(2)

    replies = [
        hub.api("POST", "/notifications", request(user, actor=actor)) for actor in (1, "1", 2, None)
    ]

    assert [reply.status_code for reply in replies] == [202, 202, 422, 422]
    assert replies[0].json()["id"] == replies[1].json()["id"]


def test_a_user_made_by_the_same_call_may_be_their_own_actor(hub):
    define(hub)
    user = {"name": "Bo", "phone": "+12025550142"}
    body = request({"id": "bo"}, type="wrote", actor="bo") | {"user": user}

    sent = hub.api("POST", "/notifications", body).json()
    hub.drain()

    assert hub.delivery(sent)["content"]["body"] == "Bo wrote"
