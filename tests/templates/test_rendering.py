import itertools
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from templates.locales import normalise_locale
from templates.rendering import CompiledTemplate, Context, RenderError

NAME = "O'Brien & <Co>"
ESCAPED = "O&#39;Brien &amp; &lt;Co&gt;"


def render(channel, fields, data, locale="en", layouts=None, **more):
    template = CompiledTemplate({"en": {channel: fields}}, layouts=layouts or {})
    return template.render(channel, Context(data, {}, locale, "Europe/Madrid", **more)).content


def body(source, locale="en", **data):
    return render("push", {"body": source}, data, locale)["body"]


def email(html, **data):
    return render("email", {"subject": "s", "html": html}, data)


@pytest.mark.parametrize(
    "source",
    [
        "{{ data.name }}",
        "{{ data.name | escape | escape }}",
        "{{ data.name | escape_once }}",
        "{{ '' | append: data.name | truncate: 14 }}",
        "{% capture n %}{{ data.name }}{% endcapture %}{{ n }}",
        "{% capture n %}{{ data.name }}{% endcapture %}{{ n | truncate: 20 | escape }}",
    ],
)
def test_data_is_escaped_once_in_html_and_literal_elsewhere(source):
    content = render("email", {"subject": source, "html": f"<p>{source}</p>"}, {"name": NAME})
    assert f"<p>{ESCAPED}</p>" in content["html"]
    assert content["subject"] == content["text"] == body(source, name=NAME) == NAME
    assert render("sms", {"body": source}, {"name": NAME}) == {"body": NAME}


@pytest.mark.parametrize("source", ["[{{ data.x }}]", "{{ '[' | append: data.x | append: ']' }}"])
def test_null_is_empty_and_zero_is_zero(source):
    assert [body(source, x=x) for x in (None, 0, False)] == ["[]", "[0]", "[false]"]
    assert body(source) == "[]"


def test_paths_that_need_liquids_rules_get_them():
    assert body("{{ data.l.size }} {{ data.l.first }} {{ data.l[1] }}", l=["a", "b"]) == "2 a b"


def test_data_cannot_add_a_header_or_an_address():
    fields = {"subject": "{{ data.x }}", "from": "{{ data.x }} <a@example.com>", "text": "t"}
    content = render("email", fields, {"x": "Hi\r\nBcc: <b@example.com>,"})
    assert content["subject"] == "Hi Bcc: <b@example.com>,"
    assert content["sender"] == '"Hi Bcc: <b@example.com>," <a@example.com>'
    with pytest.raises(RenderError, match="reply_to: must be one address"):
        render("email", {"reply_to": "{{ data.x }}"}, {"x": "a@example.com, b@example.com"})


def test_data_cannot_leave_an_unquoted_attribute():
    assert '<a href="x onclick=y">' in email("<a href={{ data.x }}>a</a>", x="x onclick=y")["html"]


def test_data_cannot_pull_in_another_value():
    html = "<p>{{ data.secret }}</p><img src='{{ data.x }}'>"
    assert email(html, secret="hunter2", x="\ufdd00\ufdd1")["html"].count("hunter2") == 1


def test_css_is_inlined_for_each_recipient_with_their_own_values():
    html = "<style>p{color:red}@media print{p{margin:0}}</style><p>{{ data.x }}</p>"
    for name in ("Ana", "Bo"):
        assert f'<p style="color: red;">{name}</p>' in email(html, x=name)["html"]
    assert "@media print" in email(html, x=1)["html"]


@pytest.mark.parametrize(
    "html",
    [
        "<style>.red{color:red}</style><p class='{{ data.x }}'>a</p>",
        "<style>p{color:{{ data.x }} }</style><p>a</p>",
        "<style>[title=red]{color:red}</style><p title='{{ data.x }}'>a</p>",
    ],
)
def test_styles_may_depend_on_data(html):
    assert 'style="color: red' in email(html, x="red")["html"]
    assert 'style="color: red' not in email(html, x="blue")["html"]


def test_a_linked_stylesheet_is_not_read(tmp_path):
    (tmp_path / "a.css").write_text("p{color:red}")
    html = f'<link rel="stylesheet" href="{tmp_path}/a.css"><style>b{{margin:0}}</style><p>a</p>'
    assert "red" not in email(html)["html"].partition("<body>")[2]


def test_the_text_part_keeps_structure_and_link_targets():
    html = (
        "<title>t</title><div style='display:none'><b>preview</b></div><h1>Hi</h1><p>See\n  "
        "<a href='{{ data.u }}'>this</a><br><a href='{{ data.u }}'>{{ data.u }}</a></p>"
        "<ul><li>one<li>two</ul>"
    )
    url = "https://example.com/?a=1&copy=2"
    assert email(html, u=url)["text"] == f"Hi\n\nSee this ({url})\n{url}\n\n- one\n- two"


def test_a_layout_wraps_the_html_and_links_are_made_only_when_used():
    layouts = {"l": "<h1>{{ subject }}</h1>{{ content }}<i>{{ unsubscribe_url }}</i>"}
    fields = {"subject": "A & B", "layout": "l", "html": "<p>{{ data.n }}</p>", "text": "own"}
    links = {"unsubscribe_url": lambda: "U", "preferences_url": pytest.fail}
    content = render("email", fields, {"n": NAME}, layouts=layouts, **links)
    assert f"<h1>A &amp; B</h1><p>{ESCAPED}</p><i>U</i>" in content["html"]
    assert content["text"] == "own"


@pytest.mark.parametrize(
    ("wanted", "used"),
    [
        ("en_CA", "en"),
        ("pt-PT", "pt"),
        ("pt_BR", "pt-BR"),
        ("PT-br", "pt-BR"),
        ("", "en"),
        ("?", "en"),
    ],
)
def test_a_locale_falls_back_for_each_channel(wanted, used):
    content = {name: {"push": {"body": name}} for name in ("en", "pt", "pt-BR")}
    content["en"]["sms"] = {"body": "en"}
    template, context = CompiledTemplate(content), Context({}, {}, wanted, "UTC")
    rendered = template.render("push", context)
    assert (rendered.locale, rendered.content) == (used, {"body": used})
    assert template.render("sms", context).locale == "en"


def test_locales_are_normalised():
    given = ["pt_BR", "PT-br", "zh-hant-tw", "en_US.UTF-8", "no", "iw", "es-419"]
    expected = ["pt-BR", "pt-BR", "zh-Hant-TW", "en-US", "no", "he", "es-419"]
    assert [normalise_locale(name) for name in given] == expected
    for name in ("", "xx", "english", "en-XY", "../en"):
        with pytest.raises(ValueError, match="not a known locale"):
            normalise_locale(name)


@pytest.mark.parametrize(
    ("source", "locale", "expected"),
    [
        ("1234.5 | number", "de", "1.234,5"),
        ("1234.565 | number: 2", "en", "1,234.57"),
        ("1999 | money: 'EUR', minor: true", "es", "19,99\xa0€"),
        ("1999 | money: 'jpy', minor: true", "en", "¥1,999"),
        ("data.none | money: 'EUR'", "en", ""),
        ("'2027-07-01T23:30:00Z' | date: 'long'", "es", "2 de julio de 2027"),
        ("'2027-07-01' | date: '%-d %B'", "fr", "1 juillet"),
        ("'2027-07-01T23:30:00Z' | time", "en-GB", "01:30"),
        ("0 | datetime: 'short'", "de", "01.01.70, 01:00"),
        ("1 | plural: 'a like', '# likes'", "en", "a like"),
        ("0 | plural: 'a like', '# likes'", "fr", "0 likes"),
        ("0 | plural: zero: 'none', other: '#'", "en", "none"),
    ],
)
def test_filters_write_for_the_recipient(source, locale, expected):
    assert body("{{ " + source + " }}", locale) == expected


def test_plurals_follow_the_language_of_the_translation():
    source = "{{ data.n | plural: one: 'plik', few: 'pliki', many: 'plików', other: 'pliku' }}"
    template = CompiledTemplate({"pl": {"sms": {"body": source}}}, default_locale="pl")
    words = [
        template.render("sms", Context({"n": n}, {}, "", "")).content["body"] for n in (1, 22, 5)
    ]
    assert words == ["plik", "pliki", "plików"]


def test_formatting_does_not_turn_an_sms_into_ucs2():
    assert render("sms", {"body": "{{ 5 | money: 'EUR' }}"}, {}, "es") == {"body": "5,00 €"}


def repeated(step, start="data.big"):
    return f"{{% assign x = {start} %}}{{% for i in (1..60) %}}{step}{{% endfor %}}"


@pytest.mark.parametrize(
    "source",
    [
        "{% for i in (1..data.huge) reversed %}{% endfor %}",
        "{% if (1..data.huge) contains 'a' %}{% endif %}",
        "{% case 1 %}{% when (1..data.huge) %}{% endcase %}",
        "{% if false %}{% elsif true and (1..data.huge) contains 'a' %}{% endif %}",
        "{% unless true %}{% else %}{% liquid\n echo (1..data.huge) | join %}{% endunless %}",
        "{% tablerow i in (1..data.huge) %}{% endtablerow %}",
        "{% for i in (1..9999) %}{% for j in (1..9999) %}{% endfor %}{% endfor %}",
        "{{ data.big }}" * 20,
        "{{ data.big | replace: 'a', data.big }}",
        "{{ (1..9999) | join: data.big }}",
        "{{ (1..9999) | uniq }}",
        "{{ '1e999999' | number }}",
        repeated("{{ x }}"),
        repeated("{% capture x %}{{ x }}{{ x }}{% endcapture %}"),
        repeated("{% assign x = x | append: x %}"),
        repeated("{% assign x = x | concat: x %}", "data.big | split: ','"),
        repeated("{% assign x = x | times: x %}", "9"),
        "{% for i in (1..9999) %}" + "{% if true %}{% endif %}" * 2000 + "{% endfor %}",
    ],
    ids=lambda source: source[:70],
)
def test_a_runaway_template_is_stopped(source):
    with pytest.raises(RenderError, match=r"limit|more than|too large|at most"):
        body(source, huge=10**12, big="a" * 60_000)


@pytest.mark.parametrize(
    "source",
    [
        "{{ 1 | divided_by: data.x }}",
        "{{ data.x | date }}",
        "{{ data.x | money: data.x }}",
        "{{ 'a' | truncate: data.x }}",
        "{% if data.x > 1 %}{% endif %}",
    ],
)
def test_a_failure_names_its_field_and_no_value(source):
    with pytest.raises(RenderError, match=r"^en\.push\.body: ") as caught:
        body(source, x="hunter2")
    assert "hunter2" not in str(caught.value)


def test_python_attributes_are_out_of_reach():
    assert body("{{ data.__class__ }}{{ data.items }}{{ now.tzinfo }}") == ""


@pytest.mark.parametrize(("pauses", "refused"), [([9], False), ([9, 0.3], True), ([0.1] * 4, True)])
def test_one_long_pause_does_not_count_as_the_templates_time(monkeypatch, pauses, refused):
    readings = itertools.accumulate(itertools.chain([1], pauses, itertools.repeat(0)))
    clocks = SimpleNamespace(thread_time=readings.__next__, monotonic=itertools.count().__next__)
    monkeypatch.setattr("templates.scope.time", clocks)
    template = CompiledTemplate({"en": {"sms": {"body": "{% for n in (1..9) %}.{% endfor %}"}}})
    with pytest.raises(RenderError, match="limit of") if refused else nullcontext():
        assert template.render("sms", Context({}, {}, "en", "UTC")).content == {"body": "." * 9}
