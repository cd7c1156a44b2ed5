"""Writes a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from uuid import uuid4

from airflow_lineage_provider.errors import LineageError


@contextmanager
def replacing(path: str | Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` when the block ends well. Otherwise `path` stays as it was.

    Missing folders are made, a link is followed, and permissions are kept. A pipe or a device is written
    directly. An `OSError` becomes a `LineageError` that names the path.
    """
    target = Path(path).expanduser()
    try:
        is_special = target.exists() and not target.is_file()
        with target.open("wb") if is_special else _beside(target.resolve()) as file:
            yield file
    except OSError as error:
        raise LineageError(f"{path} cannot be written: {error.strerror}.") from None


@contextmanager
def _beside(target: Path) -> Iterator[IO[bytes]]:
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            # The file may be new, and some mounts have no permissions to set.
            with suppress(OSError):
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
