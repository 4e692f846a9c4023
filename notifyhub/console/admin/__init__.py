from notifyhub.console.admin import catalog  # noqa: F401
