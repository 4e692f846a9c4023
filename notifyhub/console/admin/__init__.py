from notifyhub.console.admin import catalog, imports  # noqa: F401
