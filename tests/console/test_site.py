import pytest
from django.contrib import admin
from django_celery_beat.models import IntervalSchedule, PeriodicTask
from unfold.admin import ModelAdmin

from notifyhub.console import navigation
from notifyhub.console.models import AuditEntry
from notifyhub.producers.keys import create_key, find_key

pytestmark = pytest.mark.django_db
KEYS = "/admin/producers/apikey/"


def sidebar(browser):
    groups = browser.get("/admin/").context["sidebar_navigation"]
    return {item["title"]: item["link"] for group in groups for item in group["items"]}


def test_every_page_is_in_the_sidebar_styled_and_opens(staff, monkeypatch):
    monkeypatch.delitem(navigation.SECTIONS, "Access")  # so these have to come under "More"
    links = sidebar(staff).values()

    listed = {
        page["admin_url"] or page["add_url"]
        for app in staff.get("/admin/").context["available_apps"]
        for page in app["models"]
    }
    assert listed <= set(links)
    assert all(isinstance(page, ModelAdmin) for page in admin.site._registry.values())
    for link in links:
        assert staff.get(link).status_code == 200, link
    for link in listed:
        assert staff.get(f"{link}add/", follow=True).status_code in (200, 403), link


def test_the_sidebar_shows_only_what_one_may_open(log_in, monkeypatch):
    page = {"admin:password_change": ("Password", "key", "auth.view_group")}
    monkeypatch.setitem(navigation.SECTIONS, "Own", page)

    assert list(sidebar(log_in("view_suppression"))) == ["Suppressions"]
    assert list(sidebar(log_in("view_group"))) == ["Groups", "Password"]


def test_a_key_is_revoked_only_with_permission_and_never_shown(staff, log_in):
    secret, other = create_key("shop"), create_key("shop")
    key = find_key(secret)

    log_in("view_apikey").act(KEYS, "revoke", key.pk)
    staff.act(KEYS, "revoke", key.pk, confirmed="")
    assert find_key(secret)
    staff.act(KEYS, "revoke", key.pk)

    assert (find_key(secret), bool(find_key(other))) == (None, True)
    assert key.digest not in staff.text(f"{KEYS}{key.pk}/change/")
    assert "Working keys 1" in staff.text(f"/admin/producers/producer/{key.producer_id}/change/")
    assert len(staff.listed(KEYS, producer=key.producer_id)) == 2


def test_a_new_staff_member_can_log_in(staff, client, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # for speed
    password = "correct horse battery"
    staff.post(
        "/admin/console/staff/add/",
        {"username": "kim", "password1": password, "password2": password},
    )

    client.post("/admin/login/", {"username": "kim", "password": password})

    assert "no permissions yet" in client.get("/admin/").text


def test_switching_off_a_periodic_task_needs_permission_and_is_logged(staff, log_in):
    interval = IntervalSchedule.objects.create(every=1, period="seconds")
    task = PeriodicTask.objects.create(name="tick", task="tick", interval=interval)
    tasks = "/admin/django_celery_beat/periodictask/"

    log_in("view_periodictask").act(tasks, "disable_tasks", task.pk)
    assert PeriodicTask.objects.get().enabled
    staff.act(tasks, "disable_tasks", task.pk)

    assert not PeriodicTask.objects.get().enabled
    logged = AuditEntry.objects.values_list("actor", "action", "detail")
    assert list(logged) == [("sam", "disabled periodic task", "tick: Enabled from yes to no")]
    assert "notifyhub.delivery.tasks.tick" in staff.text(f"{tasks}{task.pk}/change/")
