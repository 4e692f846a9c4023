"""django-celery-beat's pages, in unfold's dress."""

from django.contrib import admin
from django.http import HttpRequest
from django_celery_beat import admin as beat
from django_celery_beat import models
from unfold.admin import ModelAdmin, TabularInline
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextInputWidget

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


@admin.register(models.PeriodicTask)
class PeriodicTaskAdmin(beat.PeriodicTaskAdmin, ModelAdmin):  # type: ignore[misc]
    form = PeriodicTaskForm
    list_display = ["name", "enabled", "scheduler", "queue", "last_run_at"]
    date_hierarchy = None

    def get_actions(self, request: HttpRequest) -> dict[str, object]:
        """Beat's own actions ask for no permission, so a viewer could switch off the tick."""
        return super().get_actions(request) if self.has_change_permission(request) else {}


class PeriodicTaskInline(beat.PeriodicTaskInline, TabularInline):  # type: ignore[misc]
    pass


for model, page in SCHEDULES.items():
    dressed = type(page.__name__, (page, ModelAdmin), {"__module__": __name__})
    admin.site.register(model, dressed, inlines=[PeriodicTaskInline])
