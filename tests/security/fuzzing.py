"""Every run tries the same examples. `FUZZ=20 pytest ...` tries twenty times as many, new ones."""

import os

from hypothesis import HealthCheck, settings

EFFORT = int(os.environ.get("FUZZ", "1"))


def examples(count):
    return settings(
        max_examples=count * EFFORT,
        derandomize=EFFORT == 1,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
