import environ

INSTALLED_APPS = ["benchmarks.baseline"]
DATABASES = {"default": environ.Env().db() | {"CONN_MAX_AGE": None}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
