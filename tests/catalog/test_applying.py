from datetime import time, timedelta

import pytest
from django.core.management import CommandError, call_command

from notifyhub.catalog import STARTER, current
from notifyhub.catalog.applying import apply_file, apply_text, dump, edit
from notifyhub.catalog.current import current_catalog
from notifyhub.catalog.models import Entry
from notifyhub.catalog.snapshot import Cap
from notifyhub.core.configfile import ConfigError, parse_yaml
from templates.models import TemplateVersion
from templates.rendering import Context, RenderError

pytestmark = pytest.mark.usefixtures("starter")


def one_type(extra="", push="{body: hi}", category="orders", channels="[push]"):
    return (
        f"types:\n  t:\n    category: {category}\n    channels: {channels}\n"
        f"    templates: {{en: {{push: {push}}}}}\n    {extra}\n"
    )


def applied(*args, **options):
    apply_text(one_type(*args, **options))
    return current_catalog().types["t"]


def context(digest=None, **data):
    return Context(data, {}, "", "UTC", digest=digest)


@pytest.mark.parametrize(
    ("category", "priority", "quiet_hours", "lifetime"),
    [
        ("security", "high", "send", timedelta(hours=24)),
        ("orders", "high", "silent", None),
        ("offers", "bulk", "hold", timedelta(hours=24)),
    ],
)
def test_the_kind_sets_a_types_defaults(category, priority, quiet_hours, lifetime):
    t = applied(category=category)
    assert (t.priority, t.quiet_hours, t.default_lifetime) == (priority, quiet_hours, lifetime)
    assert (t.retry.attempts, t.retry.max_wait) == (12, timedelta(minutes=10))
    assert (t.expires_after, t.allow_unverified, t.apps, t.digest) == (None, False, (), None)


def test_what_a_type_states_wins():
    reset, liked = (current_catalog().types[key] for key in ("password_reset", "post_liked"))
    assert (reset.expires_after, reset.default_lifetime) == (timedelta(minutes=15), None)
    assert (reset.retry.attempts, reset.retry.max_wait) == (6, timedelta(minutes=1))
    assert (reset.allow_unverified, reset.sensitive) == (True, ("reset_url",))
    assert (liked.priority, liked.quiet_hours) == ("bulk", "hold")
    never = applied("expires_after: never", category="offers")
    assert (never.expires_after, never.default_lifetime) == (None, None)
    assert never.category.opt_in == ["sms"]
    assert applied("apps: [rider]").apps == ("rider",)
    assert applied("digest: {daily_at: 09:00}").digest.daily_at == time(9)


def test_a_digest_has_a_bounded_key_and_renders_its_count():
    liked = current_catalog().types["post_liked"]
    assert liked.digest.window == timedelta(seconds=5)
    assert liked.digest_key(context(post_id=7)) == "7"
    assert len(liked.digest_key(context(post_id="x" * 9000))) == 64
    digest = {"count": 42, "events": [{"data": {"actor": "Ana"}}]}
    content = liked.template.render("push", context(digest)).content
    assert content == {"title": "42 new likes", "body": "Ana and 41 more liked your post."}


def test_defaults_are_read():
    assert current_catalog().defaults.quiet_hours is None
    apply_text(
        "defaults: {timezone: Asia/Tokyo, android_quiet_channel: hush, "
        "quiet_hours: {start: 22:00, end: 8:00}}"
    )
    defaults = current_catalog().defaults
    assert (defaults.timezone, defaults.android_quiet_channel) == ("Asia/Tokyo", "hush")
    assert (defaults.quiet_hours.start, defaults.quiet_hours.end) == (time(22), time(8))


def test_caps_replace_those_that_select_the_same_and_null_lifts_one():
    day = timedelta(days=1)
    assert current_catalog().caps == (Cap(kind="marketing", channel="push", limit=2, per=day),)
    apply_text("""caps:
      - {kind: marketing, channel: push, limit: null}
      - {category: social, limit: 1, per: 1d}
      - {category: social, limit: 3, per: 7d}
      - {type: promo, limit: 5, per: 1d}""")
    assert current_catalog().caps == (
        Cap(category="social", limit=1, per=day),
        Cap(category="social", limit=3, per=7 * day),
        Cap(type="promo", limit=5, per=day),
    )


def test_every_push_field_is_rendered():
    plain = "title: t, body: b, link: l, image: i, sound: s, android_channel: a, data_only: true"
    push = (
        f"{plain}, badge: 3, interruption_level: passive, data: {{n: 1, o: ['{{{{ data.x }}}}']}}"
    )
    content = applied(push=f"{{{push}}}").template.render("push", context(x="y")).content
    assert content == parse_yaml(f"{{{push}}}").data | {"data": {"n": 1, "o": ["y"]}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("[a]", "should be a set of `key: value` lines"),
        (
            one_type("priorty: bulk"),
            "line 6: types.t.priorty: is not a known key; did you mean priority?",
        ),
        (
            one_type(category="order"),
            "line 3: types.t.category: there is no category order; did you",
        ),
        (one_type(channels="[push, sms]"), "templates.en: needs sms"),
        (one_type(channels="[push, push]"), "twice"),
        (one_type(channels="[]"), "channels: needs at least one"),
        (one_type(channels="[in_app]"), "templates.en: needs in_app"),
        (one_type("fallback: [{channel: push}]"), "types.t.fallback[0].channel: repeats push"),
        (
            one_type("fallback: [{channel: sms}, {channel: sms}]"),
            "fallback[1].channel: repeats sms",
        ),
        (one_type("fallback: [{channel: sms}]"), "templates.en: needs sms"),
        (
            one_type("fallback: [{channel: sms, after: 9s}, {channel: email, after: 2s}]"),
            "each counts from the start",
        ),
        (one_type("cooldown: 0s"), "types.t.cooldown: must be longer than zero"),
        (one_type("collapse_key: '{{ user.id }}'"), "collapse_key: can use only data, not user"),
        (one_type("collapse_key: '{% if %}'"), "types.t.collapse_key: is not valid"),
        (one_type("expires_after: 15"), "is not a duration"),
        (one_type("digest: {key: k}"), "needs either window or daily_at"),
        (one_type("sensitive: [data.code]"), "write code"),
        (one_type("schema: {type: objet}"), "types.t.schema.type: is not a usable JSON Schema"),
        (one_type("schema: {$ref: 'file:///dev/null'}"), "not a usable JSON Schema"),
        (
            one_type(push="{body: '{% if x %}'}"),
            "line 5: types.t.templates.en.push.body: is not valid",
        ),
        (one_type(push="{body: '{{ 1 | upcas }}'}"), "unknown filter upcas; did you mean upcase?"),
        (one_type(push="{body: '{{ 1 | money }}'}"), "misuses the filter money"),
        (one_type(push="{body: '{{ code }}'}"), "did you mean data.code?"),
        (one_type(push="{body: '{% include \"x\" %}'}"), "is not valid Liquid"),
        (one_type(push="{body: b, interruption_level: loud}"), "must be one of passive"),
        (one_type(push="{data_only: true, android_as_data: true}"), "shows nothing"),
        (
            one_type("sample: {n: 0}", "{body: '{{ 1 | divided_by: data.n }}'}"),
            "fails on the sample",
        ),
        ("caps: [{kind: marketing, limit: 0, per: 1d}]", "caps[0].limit: must be 1 or more"),
        ("caps: [{type: prom, limit: 1, per: 1d}]", "did you mean promo?"),
        ("defaults: {timezone: Europe/Madird}", "did you mean Europe/Madrid?"),
        ("defaults: {locale: xx}", "not a known locale"),
        ("defaults: {locale: es}", "types.promo.templates.es: needs push"),
        ("layouts: {branded: <p></p>}", "needs {{ content }}"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_is_named_and_changes_nothing(text, message):
    before = dump()
    good = "\ncategories: {new: {name: New, kind: marketing}}" if ":" in text else ""
    with pytest.raises(ConfigError) as caught:
        apply_text(text + good)
    assert message in str(caught.value)
    assert dump() == before


def test_applying_again_or_from_a_dump_changes_nothing():
    apply_text(
        one_type(
            "sample: {a: '1.50', b: 'null', c: 'x #1', caps: 1.0e-7}",
            '{title: "no", body: " a\\n\\u2028b "}',
        )
    )
    versions = TemplateVersion.objects.count()
    assert apply_file(STARTER) == apply_text(dump()) == []
    assert TemplateVersion.objects.count() == versions
    assert "t" in current_catalog().types


def test_an_edit_is_overwritten_only_with_force():
    edit(parse_yaml("categories: {orders: {name: Mine, kind: transactional}}"), author="staff")
    assert [change.action for change in apply_file(STARTER)] == ["keep"]
    newer = "categories: {orders: {name: Theirs, kind: transactional}}"
    with pytest.raises(ConfigError, match="--force"):
        apply_text(newer)
    assert current_catalog().categories["orders"].name == "Mine"
    apply_text(newer, force=True)
    assert current_catalog().categories["orders"].name == "Theirs"


def test_the_command_shows_a_difference_and_dumps(tmp_path, capsys):
    file = tmp_path / "catalog.yaml"
    file.write_text(STARTER.read_text().replace("limit: 2", "limit: 3"))
    call_command("catalog", "apply", str(file), "--dry-run")
    shown = capsys.readouterr().out
    assert "-  limit: 2\n  +  limit: 3" in shown
    assert "1 change to make" in shown
    call_command("catalog", "dump")
    assert "limit: 2" in capsys.readouterr().out
    with pytest.raises(CommandError, match="Nothing was changed"):
        call_command("catalog", "apply", str(tmp_path))


def test_data_errors_name_the_field_and_no_value():
    t = applied(
        "schema: {required: [id, n], additionalProperties: false, properties: {id: {}, n: {}, "
        "card: {required: [cvc], properties: {pin: {pattern: '^(a+)+$'}}}}}"
    )
    assert t.data_errors({"id": 0, "n": False}) == {}
    assert t.data_errors({"id": None, "x": 1, "card": {"pin": "a" * 900 + "!"}}) == {
        "data.id": "is required",
        "data.n": "is required",
        "data.x": "is not allowed",
        "data.card.cvc": "is required",
        "data.card.pin": 'does not match "^(a+)+$"',
    }


def test_large_data_gets_its_first_error_only():
    t = applied("schema: {properties: {a: {items: {type: string}}}}")
    assert t.data_errors({"a": [0] * 30_000}) == {"data.a.0": 'is not of type "string"'}


def test_another_process_sees_a_change_after_one_small_query(
    monkeypatch, django_assert_num_queries
):
    monkeypatch.setattr(current, "FRESH_FOR", 3600)
    old, its_copy = current_catalog(), current._copy
    with django_assert_num_queries(0):
        assert current_catalog() is old
    monkeypatch.setattr(current, "FRESH_FOR", 0)
    with django_assert_num_queries(1):
        assert current_catalog() is old
    apply_text(one_type())
    current._copy = its_copy
    assert "t" in current_catalog().types


def test_a_broken_stored_type_leaves_the_others_working():
    Entry.objects.filter(section="type", key="promo").update(definition={"nonsense": 1})
    broken = {"en": {"sms": {"body": "{% if"}}}
    TemplateVersion.objects.filter(template="login_code").update(content=broken)
    t = applied()
    assert t.template.render("push", context()).content == {"body": "hi"}
    assert current_catalog().broken == {"promo"}
    with pytest.raises(RenderError, match="not valid Liquid"):
        current_catalog().types["login_code"].template.render("sms", context())
    apply_file(STARTER, force=True)
    assert not current_catalog().broken
