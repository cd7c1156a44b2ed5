"""Appends events to a JSON Lines file."""

import fcntl
import json
import os
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import IO

from airflow_lineage_provider.delivery.target import Receipt

_OUR_OPENING = b'{"eventType":"'


class FileSink:
    page_size = 2000

    def __init__(self, path: str | Path) -> None:
        self.label = str(path)
        self._path = Path(path).expanduser()

    def send(self, runs: Sequence[Sequence[bytes]]) -> Receipt:
        try:
            self.append(*chain.from_iterable(runs))
        except OSError as error:
            return Receipt([0] * len(runs), stopped=f"it cannot be written: {error.strerror}")
        return Receipt([len(run) for run in runs])

    def append(self, *events: bytes) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab", buffering=0) as file:
            if not self._path.is_file():
                _write(file, events)
                return
            fcntl.flock(file, fcntl.LOCK_EX)
            self._end_last_line(file)
            size = file.seek(0, os.SEEK_END)
            try:
                _write(file, events)
                os.fsync(file.fileno())
            except OSError:
                # They all stay pending, so whoever reads the file is spared half an event and repeats.
                file.truncate(size)
                raise

    def close(self) -> None:
        pass

    def _end_last_line(self, file: IO[bytes]) -> None:
        """A killed run may have left half an event. That one is still pending, so the fragment can go."""
        with self._path.open("rb") as reader:
            start = size = reader.seek(0, os.SEEK_END)
            tail = b""
            while start and b"\n" not in tail:
                start = max(0, size - 2 * len(tail) - 4096)
                reader.seek(start)
                tail = reader.read()
        if not (tail := tail.rpartition(b"\n")[2]):
            return
        if _OUR_OPENING.startswith(tail[: len(_OUR_OPENING)]) and not _is_json(tail):
            file.truncate(size - len(tail))
        else:
            file.write(b"\n")


def _write(file: IO[bytes], events: Sequence[bytes]) -> None:
    rest = memoryview(b"\n".join([*events, b""]))
    while rest:
        rest = rest[file.write(rest) :]


def _is_json(text: bytes) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
