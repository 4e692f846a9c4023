import pytest

from templates.sms import SmsSize, count_parts


@pytest.mark.parametrize(
    ("text", "parts", "encoding"),
    [
        ("a" * 160, 1, "GSM-7"),
        ("a" * 159 + "€", 2, "GSM-7"),
        ("a" * 306, 2, "GSM-7"),
        ("a" * 152 + "€" + "a" * 152, 3, "GSM-7"),
        ("Ŵ" + "{" * 69, 1, "UCS-2"),
        ("Ŵ" * 71, 2, "UCS-2"),
        ("😀" * 35, 1, "UCS-2"),
        ("😀" * 67, 3, "UCS-2"),
    ],
    ids=range(8),
)
def test_parts_are_counted_without_splitting_a_character(text, parts, encoding):
    assert count_parts(text) == SmsSize(parts, encoding)
