"""Import tasks. They run on the default queue, `background`."""

from celery import shared_task

from notifyhub.imports import uploads


@shared_task
def run_upload(upload_id: int) -> None:
    uploads.run_upload(upload_id)


@shared_task
def tend_uploads() -> None:
    """Restarts imports whose worker died or whose task was lost, and deletes old reports."""
    for upload_id in uploads.unattended_uploads().values_list("id", flat=True):
        run_upload.delay(upload_id)
    uploads.delete_old_uploads()
