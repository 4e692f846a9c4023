from notifyhub.console.admin import access, catalog, marketing, ops, support

AREAS = (support, marketing, catalog, ops, access)
