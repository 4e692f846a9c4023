"""Liquid and locales, from a stored user to what is sent."""

from django.core.management import call_command

from notifyhub.campaigns.audience.fields import field_named
from notifyhub.delivery.send.run_content import localised


def in_app(**bodies):
    templates = {name: {"in_app": {"body": body}} for name, body in bodies.items()}
    return {"category": "orders", "channels": ["in_app"], "templates": templates}


def test_a_user_with_no_name_is_not_greeted_by_it(hub):
    source = (
        "Hi{% if user.attributes.first_name != blank %} {{ user.attributes.first_name }}{% endif %}"
        "{% if user.name %} {{ user.name }}{% endif %}!"
    )
    hub.catalog(hello=in_app(en=source))
    for user, expected in ((hub.user(), "Hi!"), (hub.user(name="Ana"), "Hi Ana!")):
        hub.send("hello", user)
        assert hub.bodies(user) == [expected]


def test_imported_points_compare_as_a_number_and_words_give_a_cause(hub, tmp_path):
    hub.catalog(tier=in_app(en="You are\n{% if user.attributes.points > 100 %}gold{% endif %}"))
    (tmp_path / "users.csv").write_text("user_id,points\n1,250\n2,plenty\n")
    call_command("users", "import", str(tmp_path / "users.csv"))

    hub.send("tier", {"id": "1"})
    dead = hub.send("tier", {"id": "2"})

    assert hub.bodies({"id": "1"}) == ["You are\ngold"]
    assert dead["reason"] == "render_error"
    assert "cannot compare text with a number (line 2 of the text)" in str(dead)
    assert "plenty" not in str(dead)


def test_users_get_the_translation_in_their_script(hub):
    hub.catalog(hello=in_app(**{"en": "Thanks", "zh-Hans": "谢谢", "zh-Hant": "謝謝"}))
    for locale, expected in (("zh-CN", "谢谢"), ("zh_TW", "謝謝")):
        hub.send("hello", user := hub.user(locale=locale))
        assert hub.bodies(user) == [expected]


def test_a_campaigns_data_follows_the_closest_locale(hub):
    names = ("zh-Hant", "en-GB", "pt", "pt-BR", "es", "es-419")
    by_locale = {name: {"last": name, name: True} for name in names}

    def keys(locale):
        data = localised({"last": "data"}, by_locale, locale)
        return data.pop("last"), sorted(data)

    assert keys("zh-TW") == ("zh-Hant", ["zh-Hant"])
    assert keys("es-MX") == ("es-419", ["es", "es-419"])
    assert keys("pt-PT") == ("pt", ["pt"])
    assert keys("en-US") == keys("") == ("data", [])


def test_an_audience_reads_a_locales_old_name():
    assert field_named("locale").clean("iw_il") == "he-IL"
