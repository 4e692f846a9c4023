"""The system's health, and what to do in an incident."""

from notifyhub.console.admin.ops import dead_letters, schedules  # noqa: F401

MENU = {
    "Ops": {
        "delivery.Delivery": ("Dead letters", "report"),
    },
    "Schedules": {
        "django_celery_beat.PeriodicTask": ("Periodic tasks", "task_alt"),
        "django_celery_beat.IntervalSchedule": ("Intervals", "timer"),
        "django_celery_beat.CrontabSchedule": ("Crontabs", "calendar_month"),
        "django_celery_beat.ClockedSchedule": ("Clocked", "schedule"),
        "django_celery_beat.SolarSchedule": ("Solar events", "wb_twilight"),
    },
}
GRANTS: dict[str, list[str]] = {}
