import pytest
from playwright.sync_api import expect


@pytest.fixture
def inbox(page, sandbox):
    page.goto(sandbox.url)
    return page


def test_it_shows_arrivals_newest_first_and_filters_them(inbox, apns, twilio, sendgrid):
    addresses = inbox.locator("#list .to")
    expect(inbox.get_by_text("Nothing here yet")).to_be_visible()

    for sender in (apns, twilio, sendgrid):
        sender.send()
    expect(addresses).to_have_text([sendgrid.to, twilio.to, apns.to])

    inbox.get_by_label("Address").fill("ANA@")
    expect(addresses).to_have_text([sendgrid.to])

    inbox.get_by_label("Address").clear()
    inbox.locator("label", has_text="SMS").click()
    expect(addresses).to_have_text([twilio.to])


def test_text_stays_text_and_html_neither_runs_nor_loads(inbox, sendgrid, receiver):
    html = (
        f'<link rel="stylesheet" href="{receiver.url}/style"><img src="{receiver.url}/pixel">'
        '<p>Intact</p><script>document.querySelector("p").textContent = "Ran"</script>'
    )

    sendgrid.send(subject="<i>Hi</i>", content=[{"type": "text/html", "value": html}])

    expect(inbox.locator("#detail h2")).to_have_text("<i>Hi</i>")
    email = inbox.frame_locator("iframe")
    expect(email.locator("img")).to_have_js_property("complete", True)
    expect(email.locator("p")).to_have_text("Intact")
    assert receiver.fetched == []
