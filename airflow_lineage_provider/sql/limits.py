"""Bounds the work on one script."""

import time

MAX_DEPTH = 100


class TooLargeError(Exception):
    """The script is past a limit, which the message names."""


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._end = seconds, time.monotonic() + seconds

    def check(self) -> None:
        if time.monotonic() > self._end:
            raise TooLargeError(f"the SQL takes more than {self._seconds:.3g} s to read")
