import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "notifyhub.settings")

application = get_wsgi_application()

from notifyhub.delivery import hook_uptime  # noqa: E402  (needs Django set up)

hook_uptime.start_reporting()
