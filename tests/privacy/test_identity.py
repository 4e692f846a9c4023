import json

import phonenumbers
import pytest
from django.db import connection

from preferences.identity import ERASED, Identity

ANN = Identity("cus_N4f", "Ann Lee", ["ann+shop@example.com", "+442079460958"], [], [])


def has_clue(identity, text):
    with connection.cursor() as cursor:
        cursor.execute("SELECT %s ~* %s", [text, identity.clue])
        return cursor.fetchone()[0]


@pytest.mark.parametrize(
    ("before", "mention", "after"),
    [
        ("Ann <", "ANN+Shop@Example.com", ">"),
        ("mailto:", "ann+shop@example.com", "."),
        ("?to=", "ann%2Bshop%40example.com", "&x"),
        ("'", "ann+shop@example.com", "'"),
        ("line\n", "ann+shop@example.com", ".csv"),
        ("tel:", "+44-20-7946-0958", ";"),
        ("rang ", "+44 (0)20 7946 0958", " twice"),
        ("", "(020) 7946 0958", ""),
        ("", "0044 20 7946 0958", ""),
        ("to=", "442079460958", ""),
        ("/users/", "cus_N4f", "/export"),
    ],
)
def test_a_mention_is_removed_however_it_is_written(db, before, mention, after):
    text = before + mention + after
    assert ANN.removed_from(text) == before + ERASED + after
    assert has_clue(ANN, text)
    assert has_clue(ANN, json.dumps([text]))


@pytest.mark.parametrize(
    "text",
    [
        "joann+shop@example.com",
        "mary.ann+shop@example.com",
        "ann+shop@example.com.au",
        "ann+shop@example.community",
        "order 9442079460958",
        "+4420794609581",
        "cus_N4f2 and cus_n4f",
        "Ann Leeds",
    ],
)
def test_what_only_resembles_them_stays(text):
    assert ANN.removed_from(text, loosely=True) == text


def test_a_number_is_found_in_each_countrys_own_formats(db):
    formats = phonenumbers.PhoneNumberFormat
    missed = []
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        number = phonenumbers.example_number_for_type(region, phonenumbers.PhoneNumberType.MOBILE)
        if not number:
            continue
        identity = Identity("id", "", [phonenumbers.format_number(number, formats.E164)], [], [])
        for style in (formats.INTERNATIONAL, formats.NATIONAL, formats.RFC3966):
            text = phonenumbers.format_number(number, style)
            if sum(map(str.isdigit, text)) >= 7 or "+" in text:
                left = identity.removed_from(f"Call {text}.")
                if any(map(str.isdigit, left)) or not has_clue(identity, text):
                    missed.append((region, text))
    assert missed == []


@pytest.mark.parametrize("user_id", ["a.*", "(", "\\", '"x"', "[a-", "a\\+b|", "é ü", "%s", "***="])
def test_an_id_is_text_and_never_a_pattern(db, user_id):
    identity = Identity(user_id, user_id, [], [], [])
    assert has_clue(identity, json.dumps([user_id], ensure_ascii=False))
    assert not has_clue(identity, "another")
    left = identity.removed_from(f"For user {user_id}, another", loosely=True)
    assert left == f"For user {ERASED}, another"
