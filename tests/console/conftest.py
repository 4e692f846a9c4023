import html
import re

import pytest
from django.contrib.auth.models import Permission
from django.test import Client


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
