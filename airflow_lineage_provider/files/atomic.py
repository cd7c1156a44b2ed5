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
def replacing(path: str | Path, *, must_keep_owner: bool = False) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` when the block ends well. Otherwise `path` stays as it was.

    Missing folders are made, a link is followed, and permissions are kept. So is the owner, where this user
    may set it. A pipe or a device is written directly. An `OSError` becomes a `LineageError` that names the
    path.
    """
    target = Path(path).expanduser()
    try:
        is_special = target.exists() and not target.is_file()
        with target.open("wb") if is_special else _beside(target.resolve(), must_keep_owner) as file:
            yield file
    except OSError as error:
        raise LineageError(f"{path} cannot be written: {error.strerror}.") from None


@contextmanager
def _beside(target: Path, must_keep_owner: bool) -> Iterator[IO[bytes]]:
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            # The file may be new, and some mounts have no owners or permissions to set.
            with suppress(*([] if must_keep_owner else [OSError])):
                old, new = target.stat(), partial.stat()
                if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                    os.chown(partial, old.st_uid, old.st_gid)
            with suppress(OSError):
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
