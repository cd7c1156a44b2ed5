"""Reads what one source has stored, in amounts that fit in memory however long its SQL is."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TypeVar

import msgspec
from more_itertools import chunked, constrained_batches
from sqlalchemy import case, func, select, update

from airflow_lineage_provider.catalog.db import rows, tables
from airflow_lineage_provider.catalog.db.database import BATCH, Database, among, to_json
from airflow_lineage_provider.model import DatasetId, DatasetRecord, Job, keys
from airflow_lineage_provider.validation import Policy
from airflow_lineage_provider.validation.engine.namespaces import validate_namespace

T = TypeVar("T")

BATCH_CHARACTERS = 16_000_000
"""How much of jobs' JSON one round of look-ups and inserts takes, unless a single job has more."""

_jobs, _datasets, _sources = tables.jobs.c, tables.datasets.c, tables.sources.c


def batches(items: Iterable[T], size: Callable[[T], int]) -> Iterator[tuple[T, ...]]:
    """Bounded both in number and in characters."""
    return constrained_batches(items, BATCH_CHARACTERS, BATCH, size, strict=False)


def job_hash(job: Job) -> int:
    """Stands for the job in `OwnedRecords.active_hashes`, within this process only."""
    return hash(to_json(job))


class OwnedRecords:
    def __init__(self, database: Database, source: str) -> None:
        self._database, self._key = database, keys.key(source)

    def active_keys(self) -> list[int]:
        own = (_jobs.owner_id == self._key, _jobs.status == "active")
        return self._database.values(select(_jobs.id).where(*own))

    def job_dags(self) -> dict[int, str | None]:
        """The DAG of every job that the source has, or once had, by the job's key."""
        query = select(_jobs.id, _jobs.dag_id).where(_jobs.owner_id == self._key)
        return dict(map(tuple, self._database.rows(query)))

    def active_hashes(self) -> Iterator[tuple[int, int | None]]:
        """The key of each active job, with its `job_hash` unless its JSON is long."""
        short = case((func.length(_jobs.body) <= BATCH_CHARACTERS // BATCH, _jobs.body))
        query = select(_jobs.id, short).where(_jobs.owner_id == self._key, _jobs.status == "active")
        for page in self._database.pages(query, _jobs.id, BATCH):
            yield from [(key, body and hash(body)) for key, body in page]

    def bodies(self, listed: Collection[int]) -> Iterator[tuple[Collection[int], dict[int, tuple[str, str]]]]:
        """Up to `BATCH` keys in groups, each with the status and the JSON of those that are stored."""
        length = func.length(_jobs.body)
        is_short = length <= BATCH_CHARACTERS // BATCH
        query = select(_jobs.id, _jobs.status, case((is_short, _jobs.body)), length)
        found = self._database.rows(query.where(among(_jobs.id, listed)))
        long = {key: size for key, _, body, size in found if body is None}
        yield (
            [key for key in listed if key not in long] if long else listed,
            {key: (status, body) for key, status, body, _ in found if body is not None},
        )
        for group in batches(long, long.__getitem__):
            query = select(_jobs.id, _jobs.status, _jobs.body).where(among(_jobs.id, group))
            yield group, {key: (status, body) for key, status, body in self._database.rows(query)}

    def active_jobs(self, listed: Iterable[int]) -> Iterator[dict[int, Job]]:
        """Those of these jobs that are active, in groups."""
        for some in chunked(listed, BATCH):
            for _, stored in self.bodies(some):
                yield {
                    key: rows.decode_job(body) for key, (status, body) in stored.items() if status == "active"
                }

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
        query = select(_datasets.id, *rows.DATASET_COLUMNS)
        query = query.where(_datasets.owner_id == self._key, _datasets.status != "deprecated")
        for page in self._database.pages(query, _datasets.id):
            for row in page:
                _, namespace, name, connection, details, status = row
                if details:
                    yield rows.decode_dataset(row[1:])
                else:
                    yield DatasetRecord(DatasetId(namespace, name), connection, None, status)
