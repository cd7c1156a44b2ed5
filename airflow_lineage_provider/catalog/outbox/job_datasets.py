"""Reads a source's records of the datasets that some jobs use, a bounded amount of text at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import select

from airflow_lineage_provider.catalog.db import rows, tables
from airflow_lineage_provider.catalog.db.database import Database, among, by_length
from airflow_lineage_provider.model import DatasetId, DatasetRecord, DatasetStatus, Job, keys

_SMALL = 2000
"""A schema of this many characters is no larger than the rest of an event."""

_datasets = tables.datasets.c


def datasets_by_part(
    database: Database, source: str, jobs: Sequence[Job]
) -> Iterator[tuple[int, dict[DatasetId, DatasetRecord]]]:
    """Parts the jobs, in their order. Yields how many each part has, and the records of their datasets."""
    query = select(*rows.DATASET_COLUMNS).where(
        among(_datasets.id, map(keys.dataset_key, used(jobs))), _datasets.owner_id == keys.key(source)
    )
    found = database.rows(query) if len(jobs) == 1 else database.rows_if_few(query, _details_length)
    if found is None:
        middle = len(jobs) // 2
        yield from datasets_by_part(database, source, jobs[:middle])
        yield from datasets_by_part(database, source, jobs[middle:])
        return
    records = {record.id: record for record in map(rows.decode_dataset, found)}
    large = {DatasetId(*row[:2]): length for row in found if (length := _details_length(row)) > _SMALL}
    if not large:
        yield len(jobs), records
        return
    # A schema goes into the events of every job that uses it, so it counts for each.
    for some in by_length(jobs, lambda job: sum(large.get(ref, 0) for ref in job.datasets)):
        yield len(some), {ref: records[ref] for ref in used(some) if ref in records}


def common_status(database: Database, source: str) -> DatasetStatus | None:
    """The status that all the source's datasets in use have, if that is all there is to say of them."""
    own = (_datasets.owner_id == keys.key(source), _datasets.status != "deprecated")
    kinds = database.rows(
        select(_datasets.status, _datasets.details.is_(None)).where(*own).distinct().limit(2)
    )
    return kinds[0][0] if len(kinds) == 1 and kinds[0][1] else None


def used(jobs: Sequence[Job]) -> set[DatasetId]:
    return {dataset for job in jobs for dataset in job.datasets}


def _details_length(row: Any) -> int:
    return len(row[3] or "")
