"""Waiting for a condition. The limit is generous, since it is reached only when a test fails."""

import os
import time

TIMEOUT = float(os.environ.get("SUTURE_GUI_TIMEOUT", "60"))


def wait(condition, what, timeout=None):
    """Polls `condition` until it gives something true, and returns that."""
    deadline = time.monotonic() + (timeout or TIMEOUT)
    pause = 0.02
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.5)
    return result
