"""Bounds the listener's time. OpenLineage ends the process that builds an event after ten seconds."""

import logging
import threading
import time
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from airflow_lineage_provider import settings
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.provider_info import OPTIONS

log = logging.getLogger(__name__)

T = TypeVar("T")


class OutOfTimeError(Exception):
    """The budget is spent."""


class Budget:
    """The seconds for one event of a task, with those of its queries. Only time inside `with` counts."""

    def __init__(self) -> None:
        self._spent = self._since = 0.0

    def __enter__(self) -> None:
        self._since = time.monotonic()

    def __exit__(self, *_: object) -> None:
        self._spent += time.monotonic() - self._since

    @cached_property
    def seconds(self) -> int:
        try:
            return settings.number("check_timeout")
        except LineageError as error:
            log.warning("%s", error)
            return int(OPTIONS["check_timeout"]["default"])

    def left(self) -> float:
        return self.seconds - self._spent - (time.monotonic() - self._since)

    def check(self) -> None:
        if self.left() <= 0:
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
