"""The baseline: a plain Django and Celery app that sends one push in each task."""
