from django.contrib import admin
from django.urls import path

from notifyhub.api import health

urlpatterns = [
    path("admin/", admin.site.urls),
    path("healthz", health.alive),
    path("readyz", health.ready),
]
