import random

import phonenumbers

from notifyhub.imports.addresses import read_email, read_phone
from preferences.addresses import normalise_email, normalise_phone


def verdict(read, *arguments):
    try:
        return read(*arguments)
    except ValueError as error:
        return error.args


def test_the_short_cut_for_phones_agrees_with_the_api_in_every_country():
    draw = random.Random(1)
    for code in [*phonenumbers.COUNTRY_CODE_TO_REGION_CODE, 999]:
        for length in range(3, 15):
            for first in "0123456789":
                phone = f"+{code}{first}{''.join(draw.choices('0123456789', k=length))}"
                assert verdict(read_phone, phone, "GB") == verdict(normalise_phone, phone, "GB")


def test_the_short_cut_for_emails_agrees_with_the_api():
    draw = random.Random(1)
    pieces = ["a", "a", "Z9", ".", "+", "-", "@", "é", " ", '"', "\n", "\u200b", "x" * 120]
    domains = ["example.com", "example.com", "example", "localhost", "[127.0.0.1]", "bücher.de", ""]

    def noise(most):
        return "".join(draw.choices(pieces, k=draw.randint(0, most)))

    for _ in range(10_000):
        email = f"{noise(3)}@{noise(1)}{draw.choice(domains)}{noise(1)}"
        assert verdict(read_email, email) == verdict(normalise_email, email)
