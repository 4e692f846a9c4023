"""The project's own parsers, on made-up input: each gives a value or its own error."""

import io
import json
from contextlib import suppress

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from notifyhub.api.problems import Problem
from notifyhub.campaigns.audience import InvalidAudience, parse_audience
from notifyhub.campaigns.errors import InvalidCampaign
from notifyhub.campaigns.schedules import parse_schedule
from notifyhub.core import durations
from notifyhub.core.configfile import ConfigError, parse_yaml
from notifyhub.gateway.protocol import Closing, read_frame, read_query
from notifyhub.imports.addresses import read_email, read_phone
from notifyhub.imports.errors import BadFile
from notifyhub.imports.table import open_table
from notifyhub.kafka.events import Raw, Reader
from notifyhub.providers import replies
from notifyhub.providers.mailboxes import parse_mailbox
from preferences.addresses import normalise_email, normalise_phone
from preferences.clock import normalise_timezone
from templates.engine import Field, TemplateError
from templates.locales import normalise_locale
from templates.rendering import Context, RenderError
from templates.scope import Scope
from tests.imports.samples import workbook
from tests.security.fuzzing import examples

ANY_TEXT = st.text(st.characters(), max_size=6)  # NUL and half surrogates included


def spliced(*pieces):
    """Text that is mostly a format's own pieces: pure noise would stop at the first check."""
    piece = st.sampled_from(pieces)
    return st.lists(st.one_of(piece, piece, piece, ANY_TEXT), max_size=12).map("".join)


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | ANY_TEXT | st.just(10**400)
JUNK = SCALARS | st.lists(SCALARS, max_size=3) | st.dictionaries(ANY_TEXT, SCALARS, max_size=2)


@st.composite
def damaged(draw, value):
    """A good document with one part, at any depth, replaced or left out."""
    if not isinstance(value, dict | list) or not value or draw(st.integers(0, 7)) == 7:
        return draw(JUNK)
    copy = value.copy()
    place = draw(st.sampled_from(list(value if isinstance(value, dict) else range(len(value)))))
    if draw(st.integers(0, 7)) == 7:
        del copy[place]
    else:
        copy[place] = draw(damaged(value[place]))
    return copy


def nearly(*good):
    """A good text with a stretch of it replaced."""

    def cut(text, start, length, new):
        start %= len(text) + 1
        return text[:start] + new + text[start + length :]

    return st.builds(cut, st.sampled_from(good), st.integers(0, 99), st.integers(0, 3), ANY_TEXT)


PHONES = nearly("+1 (202) 555-0123", "+44 7911 123456", "tel:+34600123456;ext=1", "4.41E+11")
EMAILS = nearly("Ada@example.com", "a.b+c@münchen.example", '"a b"@example.com')
RATES = nearly("100/s", "1.5 / m", "999999999d", "500ms")


@pytest.mark.parametrize(
    ("normalise", "texts"),
    [
        (normalise_email, EMAILS),
        (read_email, EMAILS),
        (normalise_phone, PHONES),
        (lambda text: read_phone(text, "GB"), PHONES),
        (normalise_locale, nearly("pt_BR", "zh-Hant-TW", "en")),
        (normalise_timezone, nearly("Europe/Madrid", "utc")),
    ],
)
@examples(60)
@given(st.data())
def test_a_stored_form_is_one_storable_line_and_reads_as_itself(normalise, texts, data):
    try:
        stored = normalise(data.draw(texts))
    except ValueError:
        return
    assert not {*b"\0\r\n"} & {*stored.encode()}
    assert normalise(stored) == stored


@examples(100)
@given(RATES)
def test_durations_and_rates(text):
    for parse in (durations.parse_rate, durations.parse_allowance):
        with suppress(ValueError):
            assert parse(text)
    with suppress(ValueError):
        duration = durations.parse_duration(text)
        again = durations.parse_duration(durations.format_duration(duration))
        assert abs(again - duration).total_seconds() < 0.001


@examples(100)
@given(nearly('"Acme, Inc." <a@acme.example>', "Acme <a@münchen.example>", "a@acme.example"))
def test_a_mailbox_never_holds_a_second_header(text):
    with suppress(ValueError):
        mailbox = parse_mailbox(text)
        assert not {"\r", "\n"} & {*mailbox.address, *mailbox.name}


YAML = ("a", ": ", "\n", "  ", "- ", "[", "]", "{", "}", ",", "&x ", "*x", "<<: ", "'", '"', "\\")
YAML += (
    "|",
    "? ",
    "---",
    "!!int ",
    "!!binary ",
    "0x",
    "1e999",
    ".nan",
    "2027-13-01",
    "\\UFFFFFFFF",
)


@examples(300)
@given(spliced(*YAML))
def test_yaml_gives_plain_data(text):
    with suppress(ConfigError):
        assert json.dumps(parse_yaml(text.encode(errors="surrogatepass")).data)


CSV = ("user_id", "email", "a@example.com", ",", ";", "\t", "\n", "\r", '"', "\ufeff", "sep=;\n")
BOOK = workbook([["email", "name"], ["a@example.com", 1.5]])


@examples(150)
@given(
    st.builds(
        lambda head, text, encoding: (head + text).encode(encoding, errors="replace"),
        st.sampled_from(["email,name\n", "user_id;x\r\n", ""]),
        spliced(*CSV),
        st.sampled_from(["utf-8", "utf-16", "utf-16-le", "cp1252"]),
    )
    | st.builds(
        lambda at, new: BOOK[:at] + new + BOOK[at + len(new) :],
        st.integers(0, len(BOOK)),
        st.binary(min_size=1, max_size=4),
    )
)
def test_files_of_users(content):
    with suppress(BadFile), open_table(io.BytesIO(content)) as table:
        assert sum(map(len, table.batches())) == table.size


RING = [[0, 0], [1, 0], [1, 1], [0, 0]]
AUDIENCES = [
    {"where": [{"field": "attributes.a.b", "op": "in", "value": [1, "x"]}]},
    {"where": [{"field": "created_at", "op": "gt", "value": "2027-03-01T09:00:00Z"}]},
    {"all": True, "exclude": {"where": [{"field": "attributes.n", "op": "lte", "value": 2.5}]}},
    {"near": {"lat": 40.4, "lon": -3.7, "radius_m": 500, "kind": "home", "max_age": "1h"}},
    {"within": {"geojson": {"type": "MultiPolygon", "coordinates": [[RING]]}}},
]


@pytest.mark.django_db
@examples(250)
@given(st.one_of(*map(damaged, AUDIENCES)))
def test_an_audience_that_is_accepted_is_a_query_that_runs(value):
    with suppress(InvalidAudience):
        assert parse_audience(value).recipients(timezone.now()).count() == 0


@examples(200)
@given(
    damaged({"cron": "0 9 * * 1", "timezone": "Europe/Madrid"})
    | nearly("0 9 * * 1", "*/5 1-3 L 2 *").map(lambda cron: {"cron": cron, "timezone": "UTC"})
    | st.dictionaries(
        st.sampled_from(["at", "local_time"]),
        nearly("2027-03-01T09:00", "0001-01-01T00:00+23:00", "9999-12-31T23:59-01:00"),
    )
)
def test_schedules(value):
    with suppress(InvalidCampaign):
        assert parse_schedule(value)


LIQUID = ("{{ data.a }}", "{{ ", " }}", "{% ", " %}", "data.a", "data['a'][0]", " | ", "(1..3)")
LIQUID += ("{% if data.a %}", "{% endif %}", "{% for x in data.a %}", "{% endfor %}", "{% raw %}")
LIQUID += ("{{ data.a | date: '%d' }}", "{{ data.a | times: 1e3 }}", "{{ data.a | size }}", "'")


@examples(200)
@given(spliced(*LIQUID), JUNK)
def test_a_template_fails_only_with_its_own_errors(source, value):
    with suppress(TemplateError, RenderError):
        scope = Scope(Context({"a": value}, {}, "en", "UTC"), "push", "en", "UTC")
        assert isinstance(Field(source).render(scope), str)


EVENT = {"event_type": "order", "user_id": 42, "idempotency_key": "k", "payload": {"a": [1]}}
EVENT |= {"timestamp": 1_800_000_000_000, "priority": "low", "locale": "es"}


@examples(200)
@given(damaged(EVENT).map(lambda event: json.dumps(event).encode()) | st.binary(max_size=8))
def test_a_kafka_message_is_a_submission_or_a_problem(value):
    read = Reader().read(Raw(value))

    assert read.status == 400 if isinstance(read, Problem) else read.idempotency_key


@examples(100)
@given(damaged({"type": "ack", "id": "0" * 32}), nearly("token=a:b:c&after=1"))
def test_what_comes_over_a_socket(frame, query):
    with suppress(Closing):
        assert read_frame(json.dumps(frame)).type in ("ack", "ping")
    with pytest.raises(Closing):
        read_query(query.encode(errors="surrogatepass"))


@examples(150)
@given(JUNK | nearly("Mon, 01 Mar 2027 09:00:00 +0100"))
def test_what_a_vendor_says(value):
    assert b"\0" not in replies.clean(value).encode()
    for moment in (replies.time_or_none(value), replies.date_or_none(value)):
        assert moment is None or moment.tzinfo
