"""How a long job tells its caller how far it is."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
log = logging.getLogger(__name__)

Progress = Callable[[str, int, int | None], None]
"""Called with the step, how much of it is done, and the total where that is known."""


def no_progress(step: str, done: int, total: int | None) -> None:
    pass


def logged_progress(info: Callable[..., object] = log.info, every: float = 10) -> Progress:
    """Periodic lines, for a task log or a pipe."""
    last = time.monotonic()

    def progress(step: str, done: int, total: int | None) -> None:
        nonlocal last
        if time.monotonic() - last >= every:
            last = time.monotonic()
            info("%s", f"{step}: {done:,} of {total:,}" if total else f"{step}: {done:,}")

    return progress


def counting(items: Iterable[T], step: str, progress: Progress, total: int | None = None) -> Iterator[T]:
    """The items, with progress reported as they are taken."""
    done = 0
    for done, item in enumerate(items, 1):
        yield item
        if not done % 500:
            progress(step, done, total)
    if done % 500:
        progress(step, done, total)
