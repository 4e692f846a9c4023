"""The catalog's forms on a phone."""

import pytest

from notifyhub.catalog.models import TypeEntry

# The boxes and buttons of a table that end past the screen's edge, or are too narrow to read.
CUT_OFF = """() => [...document.querySelectorAll("[data-rows] :is(input, select, button)")]
  .filter(each => each.checkVisibility())
  .filter(each => {
    const box = each.getBoundingClientRect();
    return box.right > innerWidth || (!each.matches("button") && box.width < 100);
  })
  .map(each => each.ariaLabel)"""


@pytest.mark.parametrize("width", [390, 1280])
def test_the_tables_of_a_types_form_fit_the_screen(hub, console, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    console(
        "Marketing",
        f"/admin/catalog/typeentry/{TypeEntry.objects.get(section='type', key='offer').pk}/change/",
    )
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    page.locator("#rows-data_fields").get_by_label("Field").last.fill("headline")

    assert page.evaluate(CUT_OFF) == []
