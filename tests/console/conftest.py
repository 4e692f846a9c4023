import html
import re

import pytest
from django.contrib.auth.models import Group, Permission
from django.test import Client

from notifyhub.console.roles import make_groups


class Browser(Client):
    def text(self, url, **query):
        response = self.get(url, query, follow=True)
        assert response.status_code == 200
        return words(response)

    def listed(self, url, **query):
        return [str(row.pk) for row in self.get(url, query).context["cl"].result_list]

    def act(self, url, action, *ids, **more):
        chosen = {"action": action, "_selected_action": ids, "confirmed": "yes"}
        return self.post(url, chosen | more, follow=True)


def words(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


@pytest.fixture
def log_in(django_user_model):
    """A browser for someone with these permissions, or with all of them."""

    def log_in(*codenames):
        name = "-".join(codenames) or "sam"
        user = django_user_model.objects.create(
            username=name, is_staff=True, is_superuser=not codenames
        )
        user.user_permissions.set(Permission.objects.filter(codename__in=codenames))
        browser = Browser()
        browser.force_login(user)
        return browser

    return log_in


@pytest.fixture
def staff(log_in):
    return log_in()


@pytest.fixture
def member(django_user_model):
    """`member("Support")` is a browser for someone in that group; its `user` is the account."""

    def member(role, name=None):
        make_groups()
        browser = Browser()
        browser.user, _ = django_user_model.objects.get_or_create(
            username=name or role.lower(), is_staff=True
        )
        browser.user.groups.add(Group.objects.get(name=role))
        browser.force_login(browser.user)
        return browser

    return member


@pytest.fixture
def console(member, live_server, page, settings):
    """`console("Support")` is the Playwright page, logged in and on the admin's front page."""

    def console(role, path="/admin/"):
        name = settings.SESSION_COOKIE_NAME
        session = member(role).cookies[name].value
        page.context.add_cookies([{"name": name, "value": session, "url": live_server.url}])
        page.goto(live_server.url + path)
        return page

    return console
