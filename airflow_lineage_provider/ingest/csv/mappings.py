"""The rows of one file, grouped by process. They wait in a temporary file, to spare memory."""

import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import blake2b
from typing import IO

import msgspec

from airflow_lineage_provider.ingest.csv.places import Place
from airflow_lineage_provider.ingest.csv.rows import End, Row
from airflow_lineage_provider.ingest.result import input_error
from airflow_lineage_provider.model import DatasetId, DatasetRecord, Finding
from airflow_lineage_provider.model.keys import dataset_key, owned_job_key

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(tuple[str, Row, int]).decode
_SIZE = 1 << 32


class Mappings:
    def __init__(self, source: str, spool: IO[bytes]) -> None:
        self._source, self._spool = source, spool
        # Where the last row of each process is in the spool. That row says where the one before it is.
        self._last: dict[int, int] = {}
        self._with_several_rows: set[int] = set()
        self.datasets: dict[DatasetId, tuple[Place, bool]] = {}
        """Each dataset that a row names, and whether any row may create it."""

    def __len__(self) -> int:
        return len(self._last)

    def __contains__(self, key: int) -> bool:
        return key in self._last

    def add(self, rows: Iterable[tuple[Row, End, End]]) -> None:
        last, datasets, offset = self._last, self.datasets, 0
        shared = lru_cache(maxsize=None)(lambda place, create: (place, create))
        for row, source, target in rows:
            name = row.process or _process_name(row.source, row.target)
            key = owned_job_key(self._source, name)
            if before := last.get(key, 0):
                self._with_several_rows.add(key)
            size = self._spool.write(_encode((name, row, before)))
            last[key] = offset * _SIZE + size
            offset += size
            for ref, place, create in (source, target):
                known = datasets.get(ref)
                if known is None:
                    datasets[ref] = shared(place, create)
                elif known[0] is not place or create > known[1]:
                    # Which spelling of the connection is kept must not depend on the order of the rows.
                    datasets[ref] = shared(max(known[0], place, key=_connection_name), create or known[1])
        self._spool.flush()

    def settle(self) -> tuple[int, list[Finding]]:
        """The number of repeated rows, and the rows that conflict. A process with a conflict is dropped."""
        repeats, conflicts = 0, []
        for key in self._with_several_rows:
            _, rows = self._rows(key)
            repeats += len(rows) - len({msgspec.structs.astuple(row)[1:] for row in rows})
            if found := [*_conflicts(rows, "description"), *_conflicts(rows, "expression")]:
                conflicts += found
                del self._last[key]
        return repeats, conflicts

    def assets(self) -> Iterator[DatasetRecord]:
        for ref in sorted(self.datasets, key=dataset_key):
            place, create = self.datasets[ref]
            yield DatasetRecord(
                ref, _connection_name(place) or None, place.details(ref), "active" if create else "referenced"
            )

    def processes(self) -> Iterator[tuple[str, list[Row]]]:
        """Each process's name and rows."""
        return map(self._rows, sorted(self._last))

    def _rows(self, key: int) -> tuple[str, list[Row]]:
        name, rows, place = "", [], self._last[key]
        while place:
            offset, size = divmod(place, _SIZE)
            name, row, place = _decode(os.pread(self._spool.fileno(), size, offset))
            rows.append(row)
        rows.reverse()
        return name, rows


def _process_name(source: DatasetId, target: DatasetId) -> str:
    """Stored catalogs and backends know a process by this name, so it can never change."""
    identity = f"{source.namespace}\0{source.name}\0{target.namespace}\0{target.name}"
    digest = blake2b(identity.encode(), digest_size=4).hexdigest()
    return f"{source.name[-80:]} -> {target.name[-80:]} [{digest}]"


def _connection_name(place: Place) -> str:
    return place.connection.name if place.connection else ""


def _conflicts(rows: list[Row], field: str) -> Iterator[Finding]:
    filled = [row for row in rows if getattr(row, field)]
    for row in filled[1:]:
        if getattr(row, field) != getattr(filled[0], field):
            yield input_error(
                row.line,
                field.upper(),
                f"Line {filled[0].line} and line {row.line} give one process two different {field}s. "
                "Make them agree, or give each its own name in a PROCESS column.",
            )
