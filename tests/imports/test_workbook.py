import io
from datetime import date, datetime, time
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from notifyhub.imports.workbook import MB
from tests.imports.samples import users, workbook

ONE_USER = [["user_id", "name"], [1, "Ann"]]
SHEET = "xl/worksheets/sheet1.xml"


def repacked(name, change, compression=ZIP_DEFLATED):
    file = io.BytesIO()
    with ZipFile(io.BytesIO(workbook(ONE_USER))) as old, ZipFile(file, "w", compression) as new:
        for part in old.namelist():
            new.writestr(part, change(old.read(part)) if part == name else old.read(part))
    return file.getvalue()


def test_numbers_dates_and_booleans_become_the_text_of_a_clean_file(run):
    def pad(book):
        book.active["D4"].number_format = "00000"

    moments = [date(2027, 3, 1), datetime.fromisoformat("2027-03-01T09:30"), time(9, 30)]
    rows = [
        ["Customers"],
        [],
        ["User ID", "Phone", "Unsubscribed", "zip", "sum", "tiny", "vip", "day", "at", "hour"],
        [42.0, 7911123456, True, 123, 0.1 + 0.2, 1e-7, False, *moments],
    ]

    assert run(workbook(rows, pad), "--region", "GB").error == ""
    assert users() == {
        "42": {
            "phone": "+447911123456",
            "unsubscribed": True,
            "attributes": {
                "zip": "00123",
                "sum": "0.3",
                "tiny": "0.0000001",
                "vip": "false",
                "day": "2027-03-01",
                "at": "2027-03-01T09:30:00",
                "hour": "09:30:00",
            },
        }
    }


def test_what_excel_has_spoilt_is_refused_by_row_number(run):
    rows = [
        ["user_id", "phone", "plan"],
        [1234567890123450000],
        [],
        [2, 7911123456],
        [3, "", "#N/A"],
    ]

    output = run(workbook(rows)).output

    assert "Line 2 refused: user_id '1.23456789012345E+18': A spreadsheet turned" in output
    assert "Line 4 refused: phone '7911123456': The number has no + and country code" in output
    assert "Line 5 refused: attributes.plan '#N/A': A formula failed" in output
    assert users() == {}


def test_the_sheet_is_the_one_visible_sheet_with_a_header(run):
    def add_sheets(book, state="hidden"):
        book.create_sheet("Notes", 0).append(["Exported on Monday"])
        old = book.create_sheet("Old")
        old.append(["user_id"])
        old.append([2])
        old.sheet_state = state

    both = run(workbook(ONE_USER, lambda book: add_sheets(book, "visible")))

    assert '"Sheet" and "Old" each hold users' in both.error
    assert run(workbook(ONE_USER, add_sheets)).error == ""
    assert users() == {"1": {"name": "Ann"}}


def test_a_sheet_that_understates_its_size_is_read_whole(run):
    run(repacked(SHEET, lambda xml: xml.replace(b'ref="A1:B2"', b'ref="A1:A1"')))
    assert users() == {"1": {"name": "Ann"}}


ENTITY = b'<!DOCTYPE worksheet [<!ENTITY a "aaaa">]>'
BROKEN = {
    "may have 10 MB": lambda: repacked(SHEET, lambda xml: xml + b" " * 10 * MB, compression=0),
    "more than 100 MB": lambda: repacked(SHEET, lambda xml: xml + b" " * 100 * MB),
    "5 MB of styles": lambda: repacked("xl/styles.xml", lambda xml: xml + b" " * 5 * MB),
    "1,048,576 rows": lambda: repacked(SHEET, lambda xml: xml.replace(b'r="2"', b'r="999999999"')),
    "damaged": lambda: workbook(ONE_USER)[:-100],
    "is damaged": lambda: repacked(SHEET, lambda xml: xml[:-30]),
    "not an xlsx workbook": lambda: repacked(SHEET, lambda xml: ENTITY + xml),
    "No header": lambda: workbook([]),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_or_oversized_workbook_is_explained_and_stores_nothing(run, cause):
    assert cause in run(BROKEN[cause]()).error
    assert users() == {}
