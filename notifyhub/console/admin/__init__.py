from django.contrib.admin import site

from notifyhub.console import audit
from notifyhub.console.admin import access, catalog, marketing, ops, sequences, support

AREAS = (support, marketing, sequences, catalog, ops, access)

site.add_action(audit.delete_selected)
