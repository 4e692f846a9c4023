from notifyhub.console.admin import (  # noqa: F401
    catalog,
    dead_letters,
    imports,
    notifications,
    producers,
    schedules,
    staff,
    suppressions,
    users,
)
