import pytest
from django.contrib.auth.models import Permission

from notifyhub.catalog import STARTER
from notifyhub.catalog.applying import apply_file, apply_text, dump
from notifyhub.catalog.current import current_catalog
from notifyhub.catalog.models import Entry
from templates.models import LayoutVersion, TemplateVersion

pytestmark = pytest.mark.usefixtures("starter")


@pytest.fixture
def staff(client, django_user_model):
    user = django_user_model.objects.create(username="staff", is_staff=True, is_superuser=True)
    client.force_login(user)
    return user


def page_of(section, key=None):
    entry = Entry.objects.filter(section=section, **({"key": key} if key else {})).get()
    return f"/admin/catalog/{section}entry/{entry.pk}/change/"


def submit(client, url, old="", new=""):
    shown = client.get(url).context["adminform"].form.initial
    text = shown["text"].replace(old, new).replace("\n", "\r\n")
    return client.post(url, {"text": text, "seen": shown["seen"]})


def test_saving_a_page_untouched_changes_nothing(client, staff):
    before = dump()
    for url in (page_of("defaults"), page_of("cap"), page_of("layout"), page_of("type", "promo")):
        assert submit(client, url).status_code == 302
        assert client.get(url.rsplit("/", 3)[0] + "/").status_code == 200
    assert dump() == before


def test_an_edit_is_published_kept_by_apply_and_can_be_rolled_back(client, staff):
    submit(client, page_of("type", "promo"), "at checkout", "today")
    assert current_catalog().types["promo"].template.number == 2
    assert [(c.action, c.label) for c in apply_file(STARTER)] == [("keep", "template promo")]
    first = TemplateVersion.objects.get(template="promo", number=1)
    action = {"action": "publish", "_selected_action": first.pk}
    assert (
        b"Published promo v1"
        in client.post("/admin/templates/templateversion/", action, follow=True).content
    )
    assert current_catalog().types["promo"].template.number == 1


def test_a_bad_edit_is_refused_as_in_a_file_and_keeps_what_was_typed(client, staff):
    page = submit(client, page_of("cap"), "limit: 2", "limit: 0").content.decode()
    assert "line 3: caps[0].limit: must be 1 or more" in page
    assert "limit: 0" in page
    assert current_catalog().caps[0].limit == 2


def test_an_edit_of_something_changed_since_is_refused(client, staff):
    shown = client.get(page_of("defaults")).context["adminform"].form.initial
    apply_text("defaults: {timezone: Asia/Tokyo}")
    reply = client.post(page_of("defaults"), {"text": "locale: en", "seen": shown["seen"]})
    assert b"Someone changed this" in reply.content


def test_entries_can_be_added(client, staff):
    category = {"key": "news", "name": "News", "kind": "critical", "opt_in": ["sms"]}
    assert (
        b"cannot have opt_in" in client.post("/admin/preferences/category/add/", category).content
    )
    client.post("/admin/preferences/category/add/", category | {"kind": "marketing"})
    text = "{category: news, channels: [sms], templates: {en: {sms: {body: hi}}}}"
    client.post("/admin/catalog/typeentry/add/", {"key": "t", "text": text})
    client.post("/admin/catalog/capentry/add/", {"text": "[{type: t, limit: 9, per: 1h}]"})
    assert current_catalog().types["t"].category.opt_in == ["sms"]
    assert current_catalog().caps[-1].limit == 9
    again = client.post("/admin/catalog/typeentry/add/", {"key": "promo", "text": text})
    assert b"exists already" in again.content


def test_a_reader_sees_source_as_text_and_cannot_edit(client, staff):
    staff.is_superuser = False
    staff.save()
    staff.user_permissions.set(Permission.objects.filter(codename__startswith="view_"))
    version = TemplateVersion.objects.get(template="promo")
    for url in (
        page_of("type", "promo"),
        f"/admin/templates/templateversion/{version.pk}/change/",
        f"/admin/templates/layoutversion/{LayoutVersion.objects.get().pk}/change/",
    ):
        assert b"class=&quot;" in client.get(url).content
        assert client.post(url, {}).status_code == 403
    assert client.get("/admin/preferences/category/orders/change/").status_code == 200
