import pytest

from templates.locales import normalise_locale
from templates.rendering import CompiledTemplate, Context
from tests.templates.test_rendering import body


@pytest.mark.parametrize(
    ("wanted", "offered", "used"),
    [
        ("zh-CN", "zh-Hans zh-Hant", "zh-Hans"),
        ("zh-TW", "zh-Hans zh-Hant", "zh-Hant"),
        ("zh", "zh-Hans zh-Hant", "zh-Hans"),
        ("zh-HK", "zh zh-TW", "zh-TW"),
        ("zh-MO", "zh-HK zh-Hant", "zh-HK"),
        ("zh-Hans-HK", "zh-CN zh-HK", "zh-CN"),
        ("zh-Hant", "zh-CN zh-TW", "zh-TW"),
        ("zh-TW", "zh-Hans", "ja"),
        ("zh-TW", "zh", "zh"),
        ("iw-IL", "he", "he"),
        ("tl", "fil", "fil"),
        ("no", "nb nn", "nb"),
        ("nb-NO", "no nn", "no"),
        ("nn", "nb", "nb"),
        ("sr-ME", "sr sr-Latn", "sr-Latn"),
        ("sr-RS", "sr-Cyrl sr-Latn", "sr-Cyrl"),
        ("sh", "sr sr-Latn", "sr-Latn"),
        ("sr-Latn", "sr-Cyrl", "sr-Cyrl"),
        ("es-MX", "es es-419", "es-419"),
        ("es-AR", "es es-MX", "es-MX"),
        ("es-ES", "es es-419", "es"),
        ("pt", "pt-BR pt-PT", "pt-BR"),
        ("pt-AO", "pt pt-PT", "pt-PT"),
        ("pt-PT", "pt-BR", "pt-BR"),
        ("en-AU", "en en-GB en-IN", "en-GB"),
        ("en-CA", "en en-GB", "en"),
        ("fr-BE", "fr-CA fr-FR", "fr-FR"),
        ("ca", "es", "ja"),
    ],
)
def test_a_reader_gets_the_closest_translation(wanted, offered, used):
    content = {name: {"sms": {"body": name}} for name in ("ja", *offered.split())}
    assert CompiledTemplate(content, "ja").render("sms", Context({}, {}, wanted, "")).locale == used


def test_old_names_become_todays():
    given = ["iw_IL", "in", "sh", "en-UK", "deu"]
    assert [normalise_locale(name) for name in given] == ["he-IL", "id", "sr-Latn", "en-GB", "de"]


def test_dates_are_written_in_the_readers_script():
    source = "{{ '2027-03-04' | date: '%a' }}"
    assert [body(source, name) for name in ("zh-CN", "zh-US", "sh")] == ["周四", "週四", "čet"]
