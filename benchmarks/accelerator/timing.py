"""Timing work that a device does behind the host's back."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Timing(NamedTuple):
    first: float  # Seconds of the first call, which compiles.
    each: float


def timed(call: Callable[[], Any], wait: Callable[[Any], object], small: bool) -> Timing:
    """Calls are queued back to back, for about a second. `wait` takes the last one's result."""

    def seconds(count: int) -> float:
        started = time.perf_counter()
        for _ in range(count - 1):
            call()
        wait(call())
        return (time.perf_counter() - started) / count

    first, warm = seconds(1), seconds(3)
    return Timing(first, warm if small else seconds(max(3, min(200, int(1 / warm)))))
