from django.contrib.admin import site

from notifyhub.console import audit
from notifyhub.console.admin import access, catalog, marketing, ops, support

AREAS = (support, marketing, catalog, ops, access)

site.add_action(audit.delete_selected)
