"""Probes for load balancers and orchestrators."""

from django.http import HttpRequest, JsonResponse

from notifyhub.monitoring.identity import proof
from notifyhub.monitoring.readiness import database_fault


def alive(request: HttpRequest) -> JsonResponse:
    """Liveness. `doctor` sends a challenge, to check that the public URL leads here."""
    if challenge := request.GET.get("challenge"):
        return JsonResponse({"status": "ok", "proof": proof(challenge)})
    return JsonResponse({"status": "ok"})


def ready(request: HttpRequest) -> JsonResponse:
    """Readiness to accept notifications, which needs PostgreSQL but not Redis."""
    if fault := database_fault():
        return JsonResponse({"status": "unavailable", "database": fault}, status=503)
    return JsonResponse({"status": "ok"})
