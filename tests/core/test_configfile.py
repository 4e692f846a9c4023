import pytest
from pydantic import BaseModel, ConfigDict

from notifyhub.core.configfile import MAX_BYTES, ConfigError, load_yaml, parse_yaml


class Server(BaseModel):
    model_config = ConfigDict(extra="forbid")
    password: str
    port: int = 25


class Servers(BaseModel):
    servers: list[Server] | None = None


def read(text):
    document = parse_yaml(text, name="f.yaml")
    return document.validate(Servers, document.data)


def refusal(text):
    with pytest.raises(ConfigError) as caught:
        read(text)
    return str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "f").write_text("a: |\n  año\n  b\n", encoding=encoding, newline=newline)
    assert load_yaml(tmp_path / "f").data == {"a": "año\nb\n"}


@pytest.mark.parametrize("text", ["22:00", "no", "+12025550100", "007", "2027-03-01", "1e5"])
def test_what_only_looks_like_a_number_or_boolean_stays_text(text):
    assert parse_yaml(f"{text}: {text}").data == {text: text}


def test_a_number_where_text_is_wanted_keeps_its_spelling():
    document = parse_yaml("servers: [{password: 1.10, port: 26}]")
    assert document.validate(Servers, document.data).servers == [Server(password="1.10", port=26)]


def test_merged_keys_can_be_overridden():
    assert parse_yaml("a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}").data["b"] == {"x": 1, "y": 3}


def test_every_mistake_is_listed_with_its_place():
    assert refusal("servers:\n  - pasword: x\n    port: 25\n").splitlines() == [
        "f.yaml, line 2: servers[0].password: is required",
        "f.yaml, line 2: servers[0].pasword: is not a known key; did you mean password?",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: 1\na: 2", "line 2: a: is given twice, first on line 1"),
        ("a:\n\tb: 1", "line 2: has a tab"),
        ("a: {{ x }}", "put the text in quotes"),
        ("a: {{ x }} b", "put the text in quotes"),
        ("a: Order #{{ x }}", "would drop everything from #"),
        ('a: "x\nb: 1', "line 1: a quote or bracket"),
        ("a:\n  b:\xa01\n  c: 2", "no-break space"),
        ("```yaml\na: 1\n```", "Markdown fence"),
        ("a: 1\n---\nb: 1", "second document"),
        ('a: "\\0"', "NUL"),
        ("a: año".encode("cp1252"), "not UTF-8"),
        ("a: !!python/object/apply:os.getpid []", "tags are not supported"),
        ("a: &a [*a]", "limit"),
        ('a: "\\UFFFFFFFF"', "no character"),
        ('a: "\\U00110000"', "no character"),
        pytest.param("[" * 5000, "limit", id="deep"),
        pytest.param("#" * (MAX_BYTES + 1), "limit of 4 MB", id="large"),
        pytest.param(
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "with aliases expanded",
            id="alias bomb",
        ),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, cause):
    assert cause in refusal(text)


@pytest.mark.parametrize(
    "fields",
    [
        "password: *hunter2",
        "password: !hunter2 x",
        "password:hunter2",
        "password: [hunter2]",
        "port: hunter2",
    ],
)
def test_a_value_is_never_quoted(fields):
    assert "hunter2" not in refusal(f"servers: [{{{fields}}}]")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ConfigError, match=r"gone\.yaml: cannot be read"):
        load_yaml(tmp_path / "gone.yaml")
