"""The records that the catalog could not take in time. They wait on the worker for a later task."""

import fcntl
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from uuid import uuid4

import msgspec

from airflow_lineage_provider import settings
from airflow_lineage_provider.compat import Stats
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.atomic import replacing
from airflow_lineage_provider.model import Observation
from airflow_lineage_provider.redaction import redact, redact_job

log = logging.getLogger(__name__)

MAX_RECORDS = 1000
MAX_BYTES = 100_000_000


class PendingRecords:
    """One file for each, in a folder for the configured catalog."""

    def __init__(self) -> None:
        catalog = settings.option("catalog_conn_id") or redact(settings.option("catalog"))
        name = blake2b(catalog.encode(), digest_size=8).hexdigest()
        self.folder = settings.airflow_home() / "lineage_pending" / name

    def keep(self, seen: Observation) -> None:
        """Past either bound, the oldest records go."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(self.folder / f"{time.time_ns():020}-{uuid4().hex}.json") as file:
            file.write(msgspec.json.encode(Observation(redact_job(seen.job), seen.run, seen.findings)))
        size = 0
        for count, path in enumerate(self._newest_first(), 1):
            # Another task may have written it meanwhile.
            with suppress(FileNotFoundError):
                size += path.stat().st_size
                if count > MAX_RECORDS or size > MAX_BYTES:
                    _drop(path, "too many records are waiting")

    def write(self, record: Callable[[Observation], object]) -> None:
        """Pass each on, and delete it. Only one task of a worker does that at a time."""
        if not self._newest_first():
            return
        with (self.folder / "lock").open("a") as lock, suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for path in self._newest_first():
                # One that the catalog refuses stays, and does not hold up the others.
                with suppress(FileNotFoundError, LineageError):
                    try:
                        seen = msgspec.json.decode(path.read_bytes(), type=Observation)
                    except (msgspec.DecodeError, UnicodeError):
                        _drop(path, "it cannot be read")
                    else:
                        record(seen)
                        path.unlink()

    def _newest_first(self) -> list[Path]:
        return sorted(self.folder.glob("*.json"), reverse=True)


def _drop(path: Path, reason: str) -> None:
    path.unlink()
    log.warning("The lineage of a task in %s is lost, because %s.", path, reason)
    Stats.incr("lineage_provider.not_recorded")
