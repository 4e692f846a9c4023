from playwright.sync_api import expect


def test_support_is_let_in(console):
    expect(console("Support").get_by_role("link", name="Suppressions").first).to_be_visible()
