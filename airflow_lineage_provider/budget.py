"""Bounds the time that this package adds to a task."""

import logging
import mmap
import sys
import threading
import time
import traceback
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from airflow_lineage_provider import settings
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.provider_info import OPTIONS

log = logging.getLogger(__name__)

T = TypeVar("T")

_IMPORT_SECONDS = 60
_GLANCE = 0.05


class OutOfTimeError(Exception):
    """The budget is spent."""


class Budget:
    """The seconds for one try of a task: enough to check two events and to record it.

    Time counts inside `with` and in `wait`. One event has a limit of its own too, since OpenLineage ends
    the process that builds it after ten seconds.
    """

    def __init__(self) -> None:
        # Each event is built in a forked child, and what it spends must count for the next.
        self._spent = memoryview(mmap.mmap(-1, 8)).cast("d")
        self._before_event = 0.0
        self._since: float | None = None

    def __enter__(self) -> None:
        self._since = time.monotonic()

    def __exit__(self, *_: object) -> None:
        self._spent[0], self._since = self._used(), None

    @cached_property
    def seconds(self) -> int:
        """The most for one event, or for one answer of a database."""
        return _limit("check_timeout")

    @cached_property
    def record_seconds(self) -> int:
        return _limit("record_timeout")

    def start_event(self) -> None:
        self._before_event = self._spent[0]

    def left(self) -> float:
        """For the event that is being checked."""
        return min(self._before_event + self.seconds, self._total) - self._used()

    def check(self) -> None:
        if self.left() <= 0:
            raise OutOfTimeError

    def wait(self, work: Callable[[], T], seconds: float | None = None) -> T:
        """Like `within`, but the work's imports are free: on a busy worker they alone take seconds.

        By default it gets half of what is left at most, so that one stuck database does not fail the next.
        """
        left = self._total - self._used()
        seconds = min(self.seconds, left / 2) if seconds is None else min(seconds, left)
        started, imports = time.monotonic(), list[float]()
        try:
            return within(seconds, work, "The server", imports)
        finally:
            self._spent[0] += (time.monotonic() - started if self._since is None else 0) - sum(imports)

    @property
    def _total(self) -> int:
        return 2 * self.seconds + self.record_seconds

    def _used(self) -> float:
        return self._spent[0] + (0 if self._since is None else time.monotonic() - self._since)


def within(
    seconds: float, work: Callable[[], T], who: str = "The catalog", imports: list[float] | None = None
) -> T:
    """What the work returns or raises. After the seconds it is left behind, with a TimeoutError.

    With a list for `imports`, the time that the work spends importing goes there, and does not count.
    """
    results: list[T] = []
    errors: list[Exception] = []

    def run() -> None:
        try:
            results.append(work())
        except Exception as error:  # noqa: BLE001 - it is raised in the caller's thread
            errors.append(error)

    thread = threading.Thread(target=run, name="lineage", daemon=True)
    now = time.monotonic()
    deadline, latest = now + seconds, now + seconds + _IMPORT_SECONDS
    if seconds > 0:
        thread.start()
    while thread.is_alive() and now < min(deadline, latest):
        thread.join(min(_GLANCE, deadline - now))
        before, now = now, time.monotonic()
        if imports is not None and _is_importing(thread):
            imports.append(now - before)
            deadline += now - before
    if results:
        return results[0]
    raise errors[0] if errors else TimeoutError(f"{who} did not answer within {max(seconds, 0):.3g} s.")


def _is_importing(thread: threading.Thread) -> bool:
    top = sys._current_frames().get(thread.ident or 0)
    frames = traceback.walk_stack(top) if top else ()
    return any(frame.f_code.co_filename == "<frozen importlib._bootstrap>" for frame, _ in frames)


def _limit(option: str) -> int:
    try:
        return settings.number(option)
    except LineageError as error:
        log.warning("%s", error)
        return int(OPTIONS[option]["default"])
