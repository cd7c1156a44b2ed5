"""Bounds the listener's time. OpenLineage ends the process that builds an event after ten seconds."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class OutOfTimeError(Exception):
    """The budget is spent."""


class Budget:
    """The seconds for one event of a task, with those of its queries. Only time inside `with` counts."""

    def __init__(self, seconds: float) -> None:
        self.seconds = self._left = seconds
        self._end = 0.0

    def __enter__(self) -> None:
        self._end = time.monotonic() + self._left

    def __exit__(self, *_: object) -> None:
        self._left = self.left()

    def left(self) -> float:
        return self._end - time.monotonic()

    def check(self) -> None:
        if time.monotonic() >= self._end:
            raise OutOfTimeError


def within(seconds: float, work: Callable[[], T]) -> T:
    """What the work returns or raises. After the seconds it is left behind, with a TimeoutError."""
    results: list[T] = []
    errors: list[Exception] = []

    def run() -> None:
        try:
            results.append(work())
        except Exception as error:  # noqa: BLE001 - it is raised in the caller's thread
            errors.append(error)

    thread = threading.Thread(target=run, name="lineage-catalog", daemon=True)
    thread.start()
    thread.join(max(seconds, 0))
    if results:
        return results[0]
    raise errors[0] if errors else TimeoutError(f"The catalog did not answer within {seconds:.3g} s.")
