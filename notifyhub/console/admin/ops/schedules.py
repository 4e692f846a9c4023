"""django-celery-beat's admin pages, restyled for Unfold."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django_celery_beat import admin as beat
from django_celery_beat import models
from unfold.admin import TabularInline
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextInputWidget

from notifyhub.console import audit
from notifyhub.console.admin.base import FormAdmin
from notifyhub.console.differences import differences, stored_fields

SCHEDULES = {
    models.IntervalSchedule: beat.IntervalScheduleAdmin,
    models.CrontabSchedule: beat.CrontabScheduleAdmin,
    models.ClockedSchedule: beat.ClockedScheduleAdmin,
    models.SolarSchedule: beat.SolarScheduleAdmin,
}

admin.site.unregister([models.PeriodicTask, *SCHEDULES])


class TaskSelect(UnfoldAdminSelectWidget, beat.TaskSelectWidget):  # type: ignore[misc]
    pass


class PeriodicTaskForm(beat.PeriodicTaskForm):  # type: ignore[misc]
    def __init__(self, *args: object, **kwargs: object) -> None:
        super().__init__(*args, **kwargs)
        self.fields["task"].widget = UnfoldAdminTextInputWidget()
        self.fields["regtask"].widget = TaskSelect()
        if crontab := self.fields.get("crontab"):  # absent from a read-only form
            crontab.label_from_instance = lambda row: f"{row.human_readable}: {row}"


def _logged(action: Callable[..., None], verb: str) -> Callable[..., None]:
    """Wrap one of beat's actions, which write no audit log and check no permission."""

    @admin.action(permissions=["change"])
    @wraps(action)
    def logged(page: Any, request: HttpRequest, chosen: QuerySet[Any]) -> None:
        before = {task: stored_fields(task) for task in chosen}
        action(page, request, chosen)
        for task, was in before.items():
            now = stored_fields(task)
            detail = task.name if now == was else f"{task.name}: {differences(was, now)}"
            audit.record(request, f"{verb} periodic task", task, detail)

    return logged


@admin.register(models.PeriodicTask)
class PeriodicTaskAdmin(beat.PeriodicTaskAdmin, FormAdmin):  # type: ignore[misc]
    form = PeriodicTaskForm
    list_display = ["name", "enabled", "scheduler", "queue", "last_run_at"]
    date_hierarchy = None
    change_form_template = None  # beat's template has an inline script

    @admin.display(description="Crontab in words")
    def crontab_translation(self, task: models.PeriodicTask) -> str:
        return task.crontab.human_readable if task.crontab else "-"

    enable_tasks = _logged(beat.PeriodicTaskAdmin.enable_tasks, "enabled")
    disable_tasks = _logged(beat.PeriodicTaskAdmin.disable_tasks, "disabled")
    toggle_tasks = _logged(beat.PeriodicTaskAdmin.toggle_tasks, "toggled")
    run_tasks = _logged(beat.PeriodicTaskAdmin.run_tasks, "asked to run")


class PeriodicTaskInline(beat.PeriodicTaskInline, TabularInline):  # type: ignore[misc]
    pass


for model, page in SCHEDULES.items():
    dressed = type(page.__name__, (page, FormAdmin), {"__module__": __name__})
    admin.site.register(model, dressed, inlines=[PeriodicTaskInline])
