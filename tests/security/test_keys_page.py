import pytest
from django.contrib.auth.models import Permission
from playwright.sync_api import Error, expect

from notifyhub.console.models import AuditEntry, Staff
from notifyhub.producers.keys import create_key, find_key, key_named
from notifyhub.producers.models import ApiKey

KEYS = "/admin/producers/apikey/"


def test_ops_make_rotate_and_revoke_a_key_under_the_content_security_policy(hub, console):
    page = console("Ops")
    Staff.objects.get().user_permissions.add(Permission.objects.get(codename="grant_reading"))
    blocked = []
    page.on("console", lambda said: "Content Security" in said.text and blocked.append(said.text))
    page.on("pageerror", lambda error: blocked.append(error.message))
    origin = page.url.removesuffix("/admin/")
    page.get_by_role("link", name="API keys").first.click()
    page.locator(f'a[href="{KEYS}add/"]').first.click()
    page.get_by_label("Producer*").fill("billing")
    page.get_by_label("read:").check()
    page.get_by_label("order", exact=True).check()
    page.get_by_label("Rate", exact=True).fill("fast")
    page.get_by_role("button", name="Create").click()
    expect(page.get_by_text("'fast' is not a rate")).to_be_visible()
    page.get_by_label("Rate", exact=True).fill("100/s")
    page.get_by_role("button", name="Create").click()

    old = page.locator("#secret").inner_text()
    key = find_key(old)
    assert (key.producer.name, key.types, key.rate) == ("billing", ["order"], "100/s")
    assert key.scopes == ["send", "users", "read"]

    page.goto(f"{origin}{KEYS}{key.pk}/change/")
    assert old not in page.content()
    page.get_by_role("link", name="Rotate").click()
    page.get_by_role("button", name="Rotate").click()
    new = page.locator("#secret").inner_text()
    assert find_key(old).successor == find_key(new)

    page.goto(f"{origin}{KEYS}{key.pk}/change/")
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("This cannot be undone")).to_be_visible()
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text(f"Revoked {key}")).to_be_visible()
    assert (find_key(old), bool(find_key(new))) == (None, True)
    log = list(AuditEntry.objects.order_by("id").values_list("actor", "action", "detail"))
    assert [(actor, action.split()[0]) for actor, action, _ in log] == [
        ("ops", verb) for verb in ("created", "rotated", "revoked")
    ]
    assert old not in str(log)

    page.goto(f"{origin}/api/docs")
    expect(page.get_by_text("/api/v1/notifications/batch").first).to_be_visible(timeout=30_000)
    assert blocked == []
    with pytest.raises(Error, match="Content Security Policy"):
        page.add_script_tag(content="window.ran = true")


@pytest.mark.parametrize("role", ["Support", "Marketing"])
def test_other_teams_cannot_touch_keys(db, member, role):
    key, browser = key_named(create_key("shop")), member(role)

    answers = [
        browser.get(KEYS),
        browser.post(f"{KEYS}add/", {"producer": "mine", "scopes": ["read"]}),
        browser.post(f"{KEYS}{key.pk}/rotate/", {"overlap": 0}),
    ]

    assert [answer.status_code for answer in answers] == [403] * 3
    assert ApiKey.objects.count() == 1


def test_the_page_with_a_key_is_not_cached(db, member):
    made = member("Ops").post(
        f"{KEYS}add/", {"producer": "shop", "scopes": ["send"], "expires": 30}
    )

    assert find_key(made.context["secret"]).expires_at
    assert "no-store" in made["Cache-Control"]
