"""Reads what one source has stored, in amounts that fit in memory however long its SQL is."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import msgspec
from more_itertools import chunked
from sqlalchemy import case, func, select, update

from airflow_lineage_provider.catalog.db import rows, tables
from airflow_lineage_provider.catalog.db.database import (
    BATCH,
    Database,
    among,
    by_length,
    length_of,
    longest_of,
    to_json,
)
from airflow_lineage_provider.model import DatasetId, DatasetRecord, DatasetStatus, Job, keys
from airflow_lineage_provider.validation import Policy
from airflow_lineage_provider.validation.engine.namespaces import validate_namespace

_SMALL = 2000
"""A schema of this many characters is no larger than the rest of an event."""

_jobs, _datasets, _sources = tables.jobs.c, tables.datasets.c, tables.sources.c


def job_hash(job: Job) -> int:
    """Stands for the job in `OwnedRecords.active_hashes`, within this process only."""
    return hash(to_json(job))


class OwnedRecords:
    def __init__(self, database: Database, source: str) -> None:
        self._database, self._source, self._key = database, source, keys.key(source)

    def active_keys(self) -> list[int]:
        own = (_jobs.owner_id == self._key, _jobs.status == "active")
        return self._database.values(select(_jobs.id).where(*own))

    def has_jobs(self) -> bool:
        return bool(self._database.rows(select(_jobs.id).where(_jobs.owner_id == self._key).limit(1)))

    def job_dags(self) -> dict[int, str | None]:
        """The DAG of every job that the source has, or once had, by the job's key."""
        query = select(_jobs.id, _jobs.dag_id).where(_jobs.owner_id == self._key)
        return dict(map(tuple, self._database.rows(query)))

    def active_hashes(self) -> Iterator[tuple[int, int | None]]:
        """The key of each active job, with its `job_hash` unless its JSON is long."""
        short = case((func.length(_jobs.body) <= longest_of(BATCH), _jobs.body))
        query = select(_jobs.id, short).where(_jobs.owner_id == self._key, _jobs.status == "active")
        for page in self._database.pages(query, _jobs.id, BATCH):
            yield from [(key, body and hash(body)) for key, body in page]

    def bodies(self, listed: Collection[int]) -> Iterator[tuple[Collection[int], dict[int, tuple[str, str]]]]:
        """Up to `BATCH` keys in groups, each with the status and the JSON of those that are stored."""
        length = func.length(_jobs.body)
        is_short = length <= longest_of(BATCH)
        query = select(_jobs.id, _jobs.status, case((is_short, _jobs.body)), length)
        found = self._database.rows(query.where(among(_jobs.id, listed)))
        long = {key: size for key, _, body, size in found if body is None}
        yield (
            [key for key in listed if key not in long] if long else listed,
            {key: (status, body) for key, status, body, _ in found if body is not None},
        )
        for group in by_length(long, long.__getitem__):
            query = select(_jobs.id, _jobs.status, _jobs.body).where(among(_jobs.id, group))
            yield group, {key: (status, body) for key, status, body in self._database.rows(query)}

    def active_jobs(self, listed: Iterable[int]) -> Iterator[dict[int, Job]]:
        """Those of these jobs that are active, in groups."""
        for some in chunked(listed, BATCH):
            for _, stored in self.bodies(some):
                yield {
                    key: rows.decode_job(body) for key, (status, body) in stored.items() if status == "active"
                }

    def active_job(self, name: str) -> Job | None:
        key = keys.owned_job_key(self._source, name)
        return next((jobs[key] for jobs in self.active_jobs([key]) if jobs), None)

    def namespaces(self) -> set[str]:
        """Those of every dataset that the source has, or once had."""
        query = select(_datasets.namespace).where(_datasets.owner_id == self._key).distinct()
        return set(self._database.values(query))

    def kept_namespaces(self) -> dict[str, str]:
        """From each namespace that was stored before it was known to need repair, to that repair."""
        stored = self._database.values(select(_sources.kept_namespaces).where(_sources.id == self._key))
        return msgspec.json.decode(next(filter(None, stored), "{}"), type=dict[str, str])

    def record_kept_namespaces(self) -> None:
        """Call it for records that an earlier release wrote. Processes are named after their datasets."""
        kept = {own: new for own in self.namespaces() if (new := validate_namespace(own, Policy())[0]) != own}
        this_source = update(tables.sources).where(_sources.id == self._key)
        self._database.execute(this_source.values(kept_namespaces=to_json(kept)))

    def datasets(self) -> Iterator[DatasetRecord]:
        """Every dataset that the source has created or uses."""
        query = select(_datasets.id, *rows.DATASET_COLUMNS).where(self._in_use())
        for page in self._database.pages(query, _datasets.id):
            yield from [rows.decode_dataset(row[1:]) for row in page]

    def datasets_among(self, refs: Iterable[DatasetId]) -> dict[DatasetId, DatasetRecord]:
        query = select(*rows.DATASET_COLUMNS).where(self.among(map(keys.dataset_key, refs)))
        return {record.id: record for record in map(rows.decode_dataset, self._database.rows(query))}

    def datasets_by_part(self, jobs: Sequence[Job]) -> Iterator[tuple[int, dict[DatasetId, DatasetRecord]]]:
        """Parts the jobs, in their order. Yields how many each part has, and their datasets' records."""
        *names, details, status = rows.DATASET_COLUMNS
        query = select(*names, case((func.length(details) <= _SMALL, details)), status, length_of(details))
        found = self._database.rows(query.where(self.among(map(keys.dataset_key, _used(jobs)))))
        records = {record.id: record for record in (rows.decode_dataset(row[:-1]) for row in found)}
        if not (large := {DatasetId(*row[:2]): row[-1] for row in found if row[-1] > _SMALL}):
            yield len(jobs), records
            return
        # A schema goes into the events of every job that uses it, so it counts for each.
        for some in by_length(jobs, lambda job: sum(large.get(ref, 0) for ref in job.datasets)):
            used = _used(some) & records.keys()
            yield len(some), {ref: records[ref] for ref in used} | self.datasets_among(used & large.keys())

    def common_status(self) -> DatasetStatus | None:
        """The status that all the datasets in use have, if that is all there is to say of them."""
        query = select(_datasets.status, _datasets.details.is_(None)).where(self._in_use())
        kinds = self._database.rows(query.distinct().limit(2))
        return kinds[0][0] if len(kinds) == 1 and kinds[0][1] else None

    def among(self, datasets: Iterable[int]) -> Any:
        """The condition for the source's rows of the datasets with these keys."""
        return among(_datasets.id, datasets) & (_datasets.owner_id == self._key)

    def _in_use(self) -> Any:
        return (_datasets.owner_id == self._key) & (_datasets.status != "deprecated")


def _used(jobs: Sequence[Job]) -> set[DatasetId]:
    return {ref for job in jobs for ref in job.datasets}
