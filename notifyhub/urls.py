from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from notifyhub.api import health, metrics, problems

handler404 = problems.not_found
handler500 = problems.server_error

urlpatterns = [
    path("", RedirectView.as_view(url="/admin/")),
    path("api/v1/", include("notifyhub.api.urls")),
    path("api/schema", SpectacularAPIView.as_view(), name="schema"),
    path("api/docs", SpectacularSwaggerSplitView.as_view()),
    path("hooks/", include("notifyhub.hooks.urls")),
    path("admin/", admin.site.urls),
    path("", include("notifyhub.public.urls")),
    path("healthz", health.alive),
    path("readyz", health.ready),
    path("metrics", metrics.Metrics.as_view()),
]
