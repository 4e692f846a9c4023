"""django-celery-beat's pages, in unfold's dress."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django_celery_beat import admin as beat
from django_celery_beat import models
from unfold.admin import ModelAdmin, TabularInline
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextInputWidget

from notifyhub.console import audit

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


def _logged(action: Callable[..., None], verb: str) -> Callable[..., None]:
    """Beat's own actions write no log and ask for no permission."""

    @admin.action(permissions=["change"])
    @wraps(action)
    def logged(page: Any, request: HttpRequest, chosen: QuerySet[Any]) -> None:
        for task in chosen:
            audit.record(request, f"{verb} periodic task", task, task.name)
        action(page, request, chosen)

    return logged


@admin.register(models.PeriodicTask)
class PeriodicTaskAdmin(beat.PeriodicTaskAdmin, ModelAdmin):  # type: ignore[misc]
    form = PeriodicTaskForm
    list_display = ["name", "enabled", "scheduler", "queue", "last_run_at"]
    date_hierarchy = None

    enable_tasks = _logged(beat.PeriodicTaskAdmin.enable_tasks, "enabled")
    disable_tasks = _logged(beat.PeriodicTaskAdmin.disable_tasks, "disabled")
    toggle_tasks = _logged(beat.PeriodicTaskAdmin.toggle_tasks, "toggled")
    run_tasks = _logged(beat.PeriodicTaskAdmin.run_tasks, "asked to run")


class PeriodicTaskInline(beat.PeriodicTaskInline, TabularInline):  # type: ignore[misc]
    pass


for model, page in SCHEDULES.items():
    dressed = type(page.__name__, (page, ModelAdmin), {"__module__": __name__})
    admin.site.register(model, dressed, inlines=[PeriodicTaskInline])
