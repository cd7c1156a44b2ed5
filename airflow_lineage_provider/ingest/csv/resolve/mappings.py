"""The rows of one file, grouped by process. They wait in a temporary file, to spare memory."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from functools import cache
from hashlib import blake2b
from typing import IO

import msgspec

from airflow_lineage_provider.catalog import job_hash
from airflow_lineage_provider.ingest.csv.resolve.holds import Holds
from airflow_lineage_provider.ingest.csv.resolve.processes import process_of
from airflow_lineage_provider.ingest.csv.resolve.references import Creation, ReferenceOptions
from airflow_lineage_provider.ingest.csv.resolve.rows import Row
from airflow_lineage_provider.ingest.result import IngestResult, input_error
from airflow_lineage_provider.model import DatasetId, DatasetRecord, Finding
from airflow_lineage_provider.model.keys import owned_job_key

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(tuple[str, Row, int]).decode
_SIZE = 1 << 32


class Mappings:
    def __init__(self, source: str, spool: IO[bytes], *, hashing: bool = False) -> None:
        self._source, self._spool, self._hashing = source, spool, hashing
        self.hashes: dict[int, int] = {}
        """With `hashing`, the `job_hash` of each process that is one row about tables, by its key."""
        # Where the last row of each process is in the spool. That row says where the one before it is.
        self._last: dict[int, int] = {}
        self._with_several_rows: set[int] = set()
        self.datasets: dict[DatasetId, ReferenceOptions] = {}
        """Each dataset that a row names, with the most that any row allows."""
        self.columns: defaultdict[DatasetId, set[str]] = defaultdict(set)
        """The columns that rows name, of the datasets that a crawl may know."""
        self.holds = Holds()

    def __len__(self) -> int:
        return len(self._last)

    def record(self, ref: DatasetId) -> DatasetRecord:
        endpoint, creation = self.datasets[ref]
        details = endpoint.details(ref) if endpoint.connection else None
        return DatasetRecord(ref, endpoint.connection_name, details, "active" if creation else "referenced")

    def adopt(self, refs: Iterable[DatasetId]) -> None:
        """These exist because this instance made them, whatever a row's flag says, and leave with the row."""
        for ref in refs:
            self.datasets[ref] = self.datasets[ref]._replace(creation=Creation.ASKED)

    def __contains__(self, key: object) -> bool:
        return key in self._last

    def add(self, rows: Iterable[tuple[Row, ReferenceOptions, ReferenceOptions]]) -> None:
        last, datasets, write, offset = self._last, self.datasets, self._spool.write, 0
        merged, hashes, hashing = cache(_merged), self.hashes, self._hashing
        for row, source_options, target_options in rows:
            source, target = row.source, row.target
            name = row.process or process_name(source, target)
            key = owned_job_key(self._source, name)
            if before := last.get(key, 0):
                self._with_several_rows.add(key)
                hashes.pop(key, None)
            elif hashing and not row.source_column:
                hashes[key] = job_hash(process_of(name, (row,)))
            size = write(_encode((name, row, before)))
            last[key] = offset * _SIZE + size
            offset += size
            if (known := datasets.setdefault(source, source_options)) is not source_options:
                datasets[source] = merged(known, source_options)
            if (known := datasets.setdefault(target, target_options)) is not target_options:
                datasets[target] = merged(known, target_options)
            if row.source_column and source_options.endpoint.crawls:
                self.columns[source].add(row.source_column)
            if row.target_column and target_options.endpoint.crawls:
                self.columns[target].add(row.target_column)
        self._spool.flush()

    def settle(self, result: IngestResult) -> None:
        """Count repeated lines once, and report the rows that conflict. Their process is dropped."""
        repeated, needed = set[int](), set[int]()
        for key in self._with_several_rows:
            # Only the hashes of texts are kept, since the rows of one process may not fit in memory.
            first_lines: dict[int, int] = {}
            texts: defaultdict[tuple[object, ...], list[tuple[int, int]]] = defaultdict(list)
            for row in self._backwards(key):
                said = hash(msgspec.structs.astuple(row)[1:])
                if later := first_lines.get(said):
                    repeated.add(later)
                first_lines[said] = row.line
                if row.expression:
                    texts["EXPRESSION",].append((row.line, hash(row.expression)))
                if row.description:
                    edge = (row.source, row.source_column, row.target, row.target_column)
                    texts[("DESCRIPTION", *(edge if row.source_column else ()))].append(
                        (row.line, hash(row.description))
                    )
            needed.update(first_lines.values() if repeated else ())
            if found := [each for about, said in texts.items() for each in _conflicts(about, said, result)]:
                result.errors += found
                del self._last[key]
        result.rows -= len(repeated - needed)

    def processes(self, but: Set[int] = frozenset()) -> Iterator[tuple[str, list[Row]]]:
        """The name and rows of each process but those with these keys, in the order of their keys."""
        last = self._last
        for key in sorted(last.keys() - but if but else last, key=float):  # Floats compare much faster.
            name, row, before = self._read(last[key])
            yield name, self._rows(key) if before else [row]

    def _read(self, position: int) -> tuple[str, Row, int]:
        offset, size = divmod(position, _SIZE)
        return _decode(os.pread(self._spool.fileno(), size, offset))

    def _rows(self, key: int) -> list[Row]:
        texts: dict[str, str] = {}  # Each row may repeat the process's SQL.
        rows = [
            msgspec.structs.replace(
                row,
                description=texts.setdefault(row.description, row.description),
                expression=texts.setdefault(row.expression, row.expression),
            )
            for row in self._backwards(key)
        ]
        return rows[::-1]

    def _backwards(self, key: int) -> Iterator[Row]:
        position = self._last[key]
        while position:
            _, row, position = self._read(position)
            yield row


def process_name(source: DatasetId, target: DatasetId) -> str:
    """Stored catalogs and backends know a process by this name, so it can never change."""
    identity = f"{source.namespace}\0{source.name}\0{target.namespace}\0{target.name}"
    digest = blake2b(identity.encode(), digest_size=4).hexdigest()
    return f"{source.name[-80:]} -> {target.name[-80:]} [{digest}]"


def _merged(one: ReferenceOptions, other: ReferenceOptions) -> ReferenceOptions:
    # Which spelling of the connection is kept must not depend on the order of the rows.
    position = max(one.endpoint, other.endpoint, key=lambda position: position.connection_name or "")
    merged = ReferenceOptions(position, max(one.creation, other.creation))
    return one if merged == one else merged


def _conflicts(
    about: tuple[object, ...], said: list[tuple[int, int]], result: IngestResult
) -> Iterator[Finding]:
    (first_line, first), column = said[-1], str(about[0])
    for line, text in reversed(said):
        if text == first:
            continue
        if len(about) > 1:
            fault = "one pair of columns two different descriptions. Make them agree."
        else:
            fault = (
                f"one process two different {column.lower()}s. Make them agree, or give each its own name "
                "in a PROCESS column. The rule for one column goes in DESCRIPTION, on that column's row."
            )
        lines = f"{result.line_name(first_line)} and {result.line_name(line)}"
        yield input_error(line, column, f"{lines[0].upper()}{lines[1:]} give {fault}")
