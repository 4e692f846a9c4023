"""The baseline: a plain Django and Celery app that sends one message in each task."""
