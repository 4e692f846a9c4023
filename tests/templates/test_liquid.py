"""Expected values are what Shopify's Liquid 5.13 gives, except where a test says otherwise."""

import itertools
import re

import pytest

from templates.rendering import CompiledTemplate, Context, RenderError
from tests.templates.test_rendering import body, email, render

ABSENT = object()
ITEMS = [{"n": "b", "p": 2.5}, {"n": "A", "p": 0}, {"n": None}, {"n": "c", "p": "1.1"}]


def holds(condition, **data):
    data = {name: value for name, value in data.items() if value is not ABSENT}
    return body("{% if " + condition + " %}y{% else %}n{% endif %}", **data) == "y"


@pytest.mark.parametrize(
    ("value", "true", "blank", "empty", "nil"),
    [
        (ABSENT, False, True, False, True),
        (None, False, True, False, True),
        (False, False, True, False, False),
        ("", True, True, True, False),
        (" \n", True, True, False, False),
        ([], True, True, True, False),
        ({}, True, True, True, False),
        (0, True, False, False, False),
        ("a", True, False, False, False),
    ],
)
def test_what_is_true_blank_empty_and_nil(value, true, blank, empty, nil):
    assert holds("data.x", x=value) is true
    for word, expected in (("blank", blank), ("empty", empty), ("nil", nil)):
        assert holds(f"data.x == {word}", x=value) is expected
        assert holds(f"{word} != data.x", x=value) is not expected
    case = "{% case data.x %}{% when blank %}y{% else %}n{% endcase %}"
    assert (body(case, **{} if value is ABSENT else {"x": value}) == "y") is blank


@pytest.mark.parametrize(
    ("condition", "value", "expected"),
    [
        ("data.x > 1", ABSENT, False),
        ("data.x <= 1", None, False),
        ("data.x > 0", True, False),
        ("data.x < 1", [], False),
        ("data.x == 1", True, False),
        ("data.x == 1", 1.0, True),
        ("data.x contains 1", [True], False),
        ("data.x contains true", "it is true", True),
        ("data.x contains 1", 123, False),
        ("data.x contains 'a'", {"a": None}, True),
        ("data.x contains nil", [None], False),
        ("data.x < 'b'", "a", True),
    ],
)
def test_comparisons(condition, value, expected):
    assert holds(condition, x=value) is expected


def test_numeric_text_compares_as_a_number_unlike_in_shopify():
    for condition in (
        "data.x > 100",
        "data.x == 250.0",
        "data.x > '99'",
        "(1..300) contains data.x",
    ):
        assert holds(condition, x="250")
    assert holds("data.x contains 7", x=["7"])
    assert holds("data.x == 0.1", x=" 0.10 ")
    assert not holds("data.x == '1234'", x="01234")
    assert body("{% case data.x %}{% when 2 %}two{% endcase %}", x="2") == "two"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("2.5 | round", "3"),
        ("-2.5 | round", "-3"),
        ("1.005 | round: 2", "1.01"),
        ("1250 | round: -2", "1300"),
        ("14.7 | divided_by: 3", "4.9"),
        ("-7 | divided_by: 2", "-4"),
        ("20 | divided_by: 7.0", "2.857142857142857"),
        ("-7.5 | modulo: 2", "0.5"),
        ("'12 kg' | times: 2", "24"),
        ("true | plus: 1", "1"),
        ("nil | minus: 0.1", "-0.1"),
        ("10000000000.0 | times: 10000000000", "1.0e+20"),
        ("'3.0' | at_most: 5", "3.0"),
        ("nil | slice: -4, 4", ""),
        ("4242424242 | slice: -4, 4", "4242"),
        ("'42' | slice: -4, 4", ""),
        ("true | upcase", "TRUE"),
        ("'a,b,,' | split: ',' | size", "2"),
        ("'one two' | truncatewords: 2", "one two"),
        ("'one two' | truncatewords: 1, nil", "one"),
        ("'ab' | remove_last: 'a'", "b"),
        ("'ab' | replace_last: 'a', true", "trueb"),
        ("'ab' | first", "a"),
        ("'aGk' | base64_url_safe_decode", "hi"),
        ("nil | default: blank | size", "0"),
        ("false | default: 'x', allow_false: true", "false"),
        ("data.items | map: 'n' | sort | join: ','", "A,b,c,"),
        ("data.items | sort_natural: 'n' | map: 'n' | join: ','", "A,b,c,"),
        ("data.items | where: 'p' | size", "3"),
        ("data.items | compact: 'p' | size", "3"),
        ("data.items | sum: 'p'", "3.6"),
        ("data.items | find_index: 'n', 'c'", "3"),
        ("data.mixed", "1true1.0false"),
        ("data.mixed | uniq | join: '/'", "1/true//1.0/false"),
        ("data.mixed | append: ''", "[1, true, nil, [1.0, false]]"),
        ("data.items[2]", '{"n"=>nil}'),
        ("nil | concat: data.items | size", "4"),
        ("data.limit", "9"),
    ],
)
def test_standard_filters_and_output(source, expected):
    data = {"items": ITEMS, "mixed": [1, True, None, [1.0, False]], "limit": 9}
    assert body("{{ " + source + " }}", **data) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{% for i in (1..3) limit: 0 %}{{ i }}{% else %}none{% endfor %}", "none"),
        ("{% for i in (1..3) limit: data.no offset: data.no %}{{ i }}{% endfor %}", "123"),
        ("{% assign limit = 2 %}{% for i in (1..3) limit: limit %}{{ i }}{% endfor %}", "12"),
        ("{% assign cols = 2 %}{{ (1..cols) | join }}", "1 2"),
        ("{% tablerow i in (1..0) %}{% endtablerow %}", '<tr class="row1">\n</tr>'),
        ("{% for pair in data.x %}{{ pair }}{% endfor %}", "atrue"),
        ("{% for i in (1..2) %}{% cycle data.no, data.x.a %}{% endfor %}", "true"),
        ("{% capture gap %} {% endcapture %}a{{ gap }}b", "a b"),
        ("{% liquid\n # isn't a name\n echo 'limit'\n%}", "limit"),
        ("a{% break %}b", "a"),
    ],
)
def test_tags(source, expected):
    assert body(source, x={"a": True}) == expected


@pytest.mark.parametrize(
    ("value", "pattern", "expected"),
    [
        ("2027-03-04T05:06:07.25Z", "%:z %z %Z", "+01:00 +0100 CET"),
        ("2027-03-04T05:06:07.25Z", "%-l:%M%P|%e|%L|%3N|%^a|%-m", "6:06am| 4|250|250|THU|3"),
        ("2027-03-04T05:06:07.25Z", "%F %T|%v|%_5d|%q", "2027-03-04 06:06:07| 4-MAR-2027|    4|%q"),
        ("March 14, 2016", "%b %d, %y", "Mar 14, 16"),
        ("03/04/2016", "%B", "April"),
        ("Tue, 1 Jul 2003 10:52:37 EST", "%R", "17:52"),
        ("soon", "%Y", "soon"),
        ("2027-03-04", None, "2027-03-04"),
    ],
)
def test_date_patterns(value, pattern, expected):
    assert body("{{ data.at | date: data.pattern }}", at=value, pattern=pattern) == expected


TAKING = {
    0: "abs base64_encode capitalize ceil compact downcase escape escape_once escapejs first floor "
    "join last lstrip newline_to_br reverse round rstrip safe size sort sort_natural squish strip "
    "strip_html strip_newlines sum truncate truncatewords uniq upcase url_decode url_encode json",
    1: "append at_least at_most concat default find has join map minus plus prepend reject remove "
    "slice split times where date time number",
    2: "plural replace replace_first replace_last slice truncate truncatewords where",
}


@pytest.mark.parametrize("count", TAKING)
def test_no_filter_writes_a_value_as_python_does(count):
    values = [None, True, "a b", 1, [None, [False]], {"a": None, "b": True}]
    arguments = ["", ": data.a[1]", ": data.a[1], data.a[2]"][count]
    written = set()
    for name in TAKING[count].split():
        source = "{{ data.a[0] | " + name + arguments + " }}"
        template = CompiledTemplate({"en": {"sms": {"body": source}}})
        for given in itertools.product(values, repeat=count + 1):
            try:
                text = template.render("sms", Context({"a": [*given]}, {}, "", "")).content["body"]
            except RenderError:
                continue
            assert name == "capitalize" or not re.search("(?i:none)|True|False|'a'", text), source
            written.add(text)
    assert "true" in written


def test_captured_html_is_compared_and_counted_as_its_text():
    source = (
        "{% capture c %}{{ data.x }}{% endcapture %}{% if c == data.x %}{{ c.size }}{% endif %}"
    )
    assert email(source, x="A&B")["text"] == "3"


def test_a_users_unset_field_is_nil_and_still_equals_empty_text():
    tests = ["user.name", "user.name != nil", "user.name != blank", "user.name != ''"]
    source = "".join("{% if " + test + " %}y{% else %}n{% endif %}" for test in tests)
    template = CompiledTemplate({"en": {"sms": {"body": source}}})
    for name, expected in (("", "nnnn"), ("Ana", "yyyy")):
        assert (
            template.render("sms", Context({}, {"name": name}, "", "")).content["body"] == expected
        )


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("{% if data.x > 1 %}{% endif %}", "cannot compare text with a number"),
        ("{{ 1 | divided_by: data.x }}", "the filter divided_by cannot divide by zero"),
        ("{{ 'a' | truncate: data.x }}", "the filter truncate needs a whole number, not text"),
        ("{{ data.x | money: 'EUR' }}", "the filter money cannot read this text as a number"),
        ("{{ data.x | date: 'long' }}", "the filter date cannot read this text as a date"),
        ("{{ data.limit | concat: data.x }}", "the filter concat needs a list, not text"),
        ("{{ data.x | base64_decode }}", "the filter base64_decode needs the Base64"),
        ("{% for i in (1..2) limit: data.x %}{% endfor %}", "a loop's limit needs a whole number"),
        ("{% for i in (1..99999) %}{% endfor %}", "has a range of more than 10,000"),
    ],
)
def test_an_error_names_its_cause_and_line_and_no_value(source, cause):
    with pytest.raises(
        RenderError, match=rf"^en\.push\.body: {cause}.*\(line 3 of the text\)$"
    ) as e:
        body("Hi {{ data.x }}\n{% if true %}\n" + source + "\n{% endif %}", x="hunter2")
    assert "hunter2" not in str(e.value)


def test_an_error_says_when_its_line_is_in_the_layout_or_the_data():
    bad = "{{ 1 | modulo: data.x }}"
    fields = {"subject": "s", "html": "a", "layout": "l"}
    with pytest.raises(RenderError, match=r"\(line 2 of the layout\)"):
        render("email", fields, {}, layouts={"l": "{{ content }}\n" + bad})
    with pytest.raises(RenderError, match=r"\(line 1 of data\.cart\.total\)"):
        render("push", {"data": {"cart": {"total": bad}}}, {})


def test_tags_that_are_never_closed_are_kept_or_dropped_whole():
    assert body("{{ data.x | strip_html | size }}", x="<" * 200_000) == "200000"
    assert body("{{ data.x | strip_html }}", x="<b>A</b> &amp; B" + "<script" * 30_000) == "A & B"
