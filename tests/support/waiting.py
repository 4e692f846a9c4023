import time


def wait_for(condition, timeout=30, what=""):
    """Call `condition` until it returns something true, and return that."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.01
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Waited {timeout} s for {what or condition}; last saw {value!r}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value
