"""What each of a source's targets has not accepted yet."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Protocol

from msgspec import Struct
from sqlalchemy import delete, func, select, text, update

from airflow_lineage_provider.catalog.db import rows, tables
from airflow_lineage_provider.catalog.db.database import Database, among, length_of, to_json
from airflow_lineage_provider.catalog.lineage.owned import OwnedRecords
from airflow_lineage_provider.graph import union
from airflow_lineage_provider.model import Column, DatasetId, DatasetRecord, Job, keys

RUN_EVENTS = 2
"""A change is sent as START and COMPLETE."""
DEFAULT_TARGET = "openlineage"
"""The name of the target that `events` or Airflow's transport gives, wherever either points."""
UNCLAIMED = ""
"""The target of a queue that was filled before any was known. The first OpenLineage target takes it over."""

_queues, _pending, _jobs, _datasets = tables.queues.c, tables.pending.c, tables.jobs.c, tables.datasets.c


class QueueOwner(Protocol):
    """What the outbox needs to know of a delivery target."""

    name: str
    """It stays the same when the target's URL or file does not."""
    removes: bool
    """Whether it can take lineage out again, and so needs earlier edges and deprecated datasets."""


class PendingChange(Struct, frozen=True, gc=False):
    """A job whose last change has not been wholly accepted."""

    key: int
    job: Job
    deprecated: bool
    changed_at: int
    events: int
    previous: Job | None = None
    """For a target that removes: the job with every edge that the target may still have."""
    schemas: Mapping[DatasetId, Sequence[Column]] | None = None
    """The columns that the catalog has for its datasets."""
    dag: str | None = None
    """The DAG that it belongs to."""


PendingPage = tuple[list[PendingChange], dict[DatasetId, DatasetRecord]]


class Queue:
    """One source's changes for one target. Hold `Catalog.lock(source)` from reading to acknowledging them."""

    def __init__(self, database: Database, source: str, key: int, target: str, removes: bool) -> None:
        self.key, self.target, self.removes = key, target, removes
        self._database, self._source = database, source

    def pending(self) -> int:
        """The number of events that wait."""
        query = select(func.sum(_pending.events)).where(_pending.queue_id == self.key)
        return int(self._database.values(query)[0] or 0)

    def job_keys(self) -> list[int]:
        own = _pending.queue_id == self.key, ~_pending.is_dataset
        return self._database.values(select(_pending.record_id).where(*own))

    def pages(self, size: int) -> Iterator[PendingPage]:
        """The changed jobs, each page with the source's records of the datasets in it.

        A page is bounded by its text as well as by `size`. The newest change comes first, so that what a
        target keeps failing on cannot stand before it.
        """
        stored = OwnedRecords(self._database, self._source)
        # One scan is cheaper than the look-ups of many pages.
        is_long = not self.removes and self.pending() > RUN_EVENTS * size
        status = stored.common_status() if is_long else None
        for page in self._changes(size):
            jobs, rest = [change.job for change in page], iter(page)
            if status:
                yield (
                    page,
                    {ref: DatasetRecord(ref, None, None, status) for job in jobs for ref in job.datasets},
                )
            else:
                for count, records in stored.datasets_by_part(jobs):
                    yield list(islice(rest, count)), records

    def deprecated_datasets(self, size: int) -> Iterator[list[DatasetRecord]]:
        """The datasets that the source has deprecated, and that the target has not yet removed."""
        query = select(_pending.record_id, *rows.DATASET_COLUMNS).join_from(
            tables.pending, tables.datasets, _pending.record_id == _datasets.id
        )
        query = query.where(*self._own(datasets=True), _datasets.owner_id == keys.key(self._source))
        for page in self._database.bounded_pages(
            query, _pending.record_id, length_of(_datasets.details), size
        ):
            yield [rows.decode_dataset(row[1:]) for row in page]

    def acknowledge(self, completed: Collection[int], started: Collection[int] = ()) -> None:
        """Record what the target accepted: the whole change of some jobs, and only the START of others."""
        with self._database.writing():
            self._clear(completed)
            if started:
                half_sent = update(tables.pending).where(*self._own(), among(_pending.record_id, started))
                self._database.execute(half_sent.values(events=1))

    def acknowledge_datasets(self, datasets: Collection[int]) -> None:
        self._clear(datasets, datasets=True)

    def enqueue(
        self, jobs: Collection[int], changed_at: int, before: Mapping[int, Job] | None = None
    ) -> None:
        """Queue these jobs, in place of any older change of theirs. `before` has their earlier versions."""
        previous: dict[int, str] = {}
        if self.removes:
            query = select(_pending.record_id, _pending.previous).where(
                *self._own(), among(_pending.record_id, jobs)
            )
            previous = {key: body for key, body in self._database.rows(query) if body}
            # The change that this one replaces may have reached the target in part.
            for key, job in (before or {}).items():
                previous[key] = to_json(
                    union([rows.decode_job(previous[key]), job]) if key in previous else job
                )
        self._clear(jobs)
        self._database.insert(
            tables.pending,
            [(self.key, False, key, changed_at, RUN_EVENTS, previous.get(key)) for key in jobs],
        )

    def enqueue_datasets(self, datasets: Collection[int], changed_at: int) -> None:
        self._database.insert(
            tables.pending, [(self.key, True, key, changed_at, 1, None) for key in datasets]
        )

    def enqueue_all(self, changed_at: int) -> None:
        """Queue every active job of the source."""
        # An upsert, because PostgreSQL plans NOT EXISTS on a table that it has not analysed as a scan for
        # each row.
        self._database.execute(
            text(
                f"INSERT INTO {tables.pending.name} (queue_id, is_dataset, record_id, changed_at, events) "
                f"SELECT :queue, false, id, :at, {RUN_EVENTS} FROM {tables.jobs.name} "
                "WHERE owner_id = :owner AND status = 'active' ON CONFLICT (queue_id, is_dataset, record_id) "
                "DO UPDATE SET changed_at = excluded.changed_at, events = excluded.events"
            ).bindparams(queue=self.key, at=changed_at, owner=keys.key(self._source))
        )

    def _changes(self, size: int) -> Iterator[list[PendingChange]]:
        key, at, previous = _pending.record_id, _pending.changed_at, _pending.previous
        query = select(
            key, _jobs.body, _jobs.status == "deprecated", at, _pending.events, previous, _jobs.dag_id
        )
        query = query.join_from(tables.pending, tables.jobs, key == _jobs.id).where(*self._own())
        (newest,) = self._database.values(select(func.max(at)).where(*self._own()))
        length, decode = length_of(_jobs.body, previous), rows.decode_job
        for age in (at == newest, at < newest) if newest else ():
            for found in self._database.short_pages_first(query.where(age), key, length, size):
                yield [
                    PendingChange(key, decode(body), is_gone, at, events, old and decode(old), None, dag)
                    for key, body, is_gone, at, events, old, dag in found
                ]

    def _own(self, *, datasets: bool = False) -> tuple[Any, Any]:
        return _pending.queue_id == self.key, _pending.is_dataset == datasets

    def _clear(self, records: Collection[int], *, datasets: bool = False) -> None:
        if records:
            these = (*self._own(datasets=datasets), among(_pending.record_id, records))
            self._database.execute(delete(tables.pending).where(*these))


class Outbox:
    """A source's queues, one for each target that it has delivered to."""

    def __init__(self, database: Database, source: str) -> None:
        self._database, self._source, self._key = database, source, keys.key(source)

    def queues(self) -> dict[str, Queue]:
        query = select(_queues.id, _queues.target, _queues.removes).where(_queues.owner_id == self._key)
        found = self._database.rows(query.order_by(_queues.target))
        return {
            target: Queue(self._database, self._source, key, target, removes)
            for key, target, removes in found
        }

    def pending(self) -> int:
        """The number of events that wait, for all targets together."""
        return sum(queue.pending() for queue in self.queues().values())

    def open(self, targets: Sequence[QueueOwner]) -> list[Queue]:
        """The targets' queues. A target that is new gets every active job.

        With no target at all, a first queue is made all the same, so that a later run has something to send.
        """
        queues = self.queues()
        if not queues or not queues.keys() >= {target.name for target in targets}:
            with self._database.writing():
                for target in targets:
                    self._open(target.name, target.removes)
                if not self.queues():
                    self._open(UNCLAIMED, False)
                queues = self.queues()
        return [queues[target.name] for target in targets]

    def note_used(self, used: Sequence[Queue]) -> None:
        """Remember to which targets a run has delivered. Events wait for ever for one that no run uses."""
        is_idle = ~among(_queues.id, [queue.key for queue in used] or [0])
        changed = self._database.values(
            select(_queues.id).where(
                _queues.owner_id == self._key, func.coalesce(_queues.is_idle, False) != is_idle
            )
        )
        if changed:
            self._database.execute(
                update(tables.queues).where(among(_queues.id, changed)).values(is_idle=is_idle)
            )

    def add(self, target: str, removes: bool) -> Queue:
        """An empty queue, for a target that already has everything."""
        key = keys.key(f"{self._source}\0\0{target}")
        self._database.insert(tables.queues, [(key, self._key, target, removes, None)])
        return Queue(self._database, self._source, key, target, removes)

    def enqueue_all(self, targets: Sequence[QueueOwner] = ()) -> None:
        """Queue every active job again, for these targets or else for all."""
        with self._database.writing():
            now = rows.tick(self._database, self._source)
            for queue in self.open(targets) or self.queues().values():
                queue.enqueue_all(now)

    def forget(self, target: str) -> bool:
        """Drop a target's queue, and return whether it had one."""
        with self._database.writing():
            if queue := self.queues().get(target):
                self._database.execute(delete(tables.pending).where(_pending.queue_id == queue.key))
                self._database.execute(delete(tables.queues).where(_queues.id == queue.key))
        return queue is not None

    def _open(self, target: str, removes: bool) -> None:
        queues = self.queues()
        if target in queues:
            return
        if UNCLAIMED in queues and not removes:
            claim = update(tables.queues).where(_queues.id == queues[UNCLAIMED].key)
            self._database.execute(claim.values(target=target))
        else:
            self.add(target, removes).enqueue_all(rows.tick(self._database, self._source))
