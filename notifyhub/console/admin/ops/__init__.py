"""Admin pages for the system's health and for handling incidents."""

from notifyhub.console.admin.ops import audit_log, dead_letters, pauses, schedules  # noqa: F401

MENU = {
    "Ops": {
        "admin:index": ("Health", "monitoring", "monitoring.view_alert"),
        "delivery.Delivery": ("Dead letters", "report"),
        "delivery.Pause": ("Pauses", "pause_circle"),
        "console.AuditEntry": ("Audit log", "receipt_long"),
    },
    "Schedules": {
        "django_celery_beat.PeriodicTask": ("Periodic tasks", "task_alt"),
        "django_celery_beat.IntervalSchedule": ("Intervals", "timer"),
        "django_celery_beat.CrontabSchedule": ("Crontabs", "calendar_month"),
        "django_celery_beat.ClockedSchedule": ("Clocked", "schedule"),
        "django_celery_beat.SolarSchedule": ("Solar events", "wb_twilight"),
    },
}
GRANTS: dict[str, list[str]] = {
    "Ops": [
        "monitoring.view_alert",  # the home page's plots
        "delivery.view_delivery",
        "delivery.change_delivery",  # to replay and discard
        "delivery.view_pause",
        "delivery.add_pause",
        "delivery.delete_pause",  # to resume
        "preferences.view_tenant",  # to pause one
        "console.view_auditentry",
        "django_celery_beat.view_periodictask",  # whoever may change one can run any task
    ],
}
