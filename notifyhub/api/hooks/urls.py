from django.urls import re_path

from notifyhub.api.hooks import views

urlpatterns = [
    re_path(r"^(?P<name>[^/]+)/?$", views.receipts),
    re_path(r"^(?P<name>[^/]+)/inbound/?$", views.inbound),
]
