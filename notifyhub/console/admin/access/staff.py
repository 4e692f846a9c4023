"""Django's pages for logins and groups, in unfold's dress."""

from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as auth
from django.contrib.auth.models import Group
from django.http import HttpRequest
from unfold.admin import ModelAdmin
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm

from notifyhub.console.models import Staff

admin.site.unregister(Group)


@admin.register(Staff)
class StaffAdmin(auth.UserAdmin[Staff], ModelAdmin):  # type: ignore[misc]
    form = UserChangeForm
    add_form = UserCreationForm
    change_password_form = AdminPasswordChangeForm
    list_display = ["username", "email", "is_active", "is_superuser", "last_login"]

    def save_model(self, request: HttpRequest, obj: Staff, form: Any, change: bool) -> None:
        obj.is_staff |= not change  # logging in here is all that such an account is for
        super().save_model(request, obj, form, change)


@admin.register(Group)
class GroupAdmin(auth.GroupAdmin, ModelAdmin):  # type: ignore[misc]
    pass
