"""The one write path: compares what a source wants with what is stored, and stores the difference."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from functools import cached_property

from more_itertools import chunked
from msgspec.structs import replace
from sqlalchemy import delete, or_, select, update

from airflow_lineage_provider.catalog.db import rows, tables
from airflow_lineage_provider.catalog.db.database import BATCH, Database, among, by_length, to_json
from airflow_lineage_provider.catalog.lineage.job_update import Row
from airflow_lineage_provider.catalog.lineage.job_writer import JobWriter
from airflow_lineage_provider.catalog.lineage.owned import OwnedRecords
from airflow_lineage_provider.catalog.outbox.queues import Outbox
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.graph import GraphDiff
from airflow_lineage_provider.model import DatasetId, DatasetRecord, Job, LineageSource, keys
from airflow_lineage_provider.model.keys import dataset_key, owned_job_key

_jobs, _datasets, _flows = tables.jobs.c, tables.datasets.c, tables.flows.c
_MAX_NOTED_CHARACTERS = 16_000_000

FindCrawled = Callable[[Iterable[DatasetRecord]], set[DatasetId]]
"""Tells which of these datasets a crawl has listed."""
Amend = Callable[[Job | None, Job], Job]
"""Has the last word on a job that is about to change, given its active version if there is one."""
Watch = Callable[[Job, bool], None]
"""Is told of each job as it is stored, and whether it changed."""


class UnitOfWork:
    """One source's records, inside one transaction that also queues each change for the source's targets.

    Put datasets before the jobs that use them. Both are streamed in batches, and in the order of their keys
    they go fastest. In a dry run, `changes` is the same and nothing is written.
    """

    def __init__(
        self,
        database: Database,
        writer: JobWriter,
        source: LineageSource,
        changes: GraphDiff,
        crawled: FindCrawled,
        dry_run: bool,
    ) -> None:
        self.changes = changes
        self._database, self._writer, self._source = database, writer, source
        self._crawled, self._dry_run = crawled, dry_run
        self._key = keys.key(source.name)
        self._queues = Outbox(database, source.name).queues().values()
        self._altered: set[DatasetId] = set()
        self._mixed: set[int] = set()
        """The jobs that keep something of their stored version, which this run did not bring."""
        self._noted_characters = 0
        self.stored = OwnedRecords(database, source.name)

        stored = rows.read_sources(database).get(source.name)
        if stored and stored.kind != source.kind:
            raise LineageError(
                f"The ID {source.name!r} already belongs to a {stored.kind} in this catalog. Choose another."
            )
        self._is_new = stored is None
        # Every event carries the source's settings, so new ones change every job.
        self._new_settings = stored is not None and replace(stored, dag_id=source.dag_id) != source
        if not dry_run and stored != source:
            rows.write_source(database, source)
            for queue in self._queues if self._new_settings else ():
                queue.enqueue_all(self._now)

    def take_over(self, is_stated: Callable[[int], bool]) -> None:
        """Give this run's DAG the stored jobs that it has stated in full. Call it after `put_jobs`."""
        if (dag := self._source.dag_id) and not self._dry_run:
            others = select(_jobs.id).where(_jobs.owner_id == self._key, _jobs.dag_id.is_distinct_from(dag))
            stated = (key for key in self._database.values(others) if is_stated(key))
            self._database.update(tables.jobs, ["dag_id"], [(dag, k) for k in stated if k not in self._mixed])

    def put_datasets(
        self, records: Iterable[DatasetRecord], mixed: Container[DatasetId] = ()
    ) -> set[DatasetId]:
        """Record the datasets that the source uses, each once, and return those that are missing.

        An `active` record is created unless a crawl or another source has it. A `referenced` one must exist.
        One that this source deprecated is restored either way. The `mixed` ones keep some stored details.
        """
        missing = set()
        for wanted, own, created_by_others in self._beside_stored(records):
            crawled = self._crawled(wanted.values())
            changed = []
            for key, record in wanted.items():
                stored = own.get(key)
                was = stored and stored[2]
                if was == "active":
                    status = "active"
                elif key in created_by_others or (crawled and record.id in crawled):
                    status = "referenced"
                elif record.status == "active" or was == "deprecated":
                    status = "active"
                    self.changes.add_dataset("restored" if was == "deprecated" else "created", record.id)
                else:
                    missing.add(record.id)
                    continue
                row = rows.dataset_row(key, self._key, record, status)
                if record.details and self._source.kind == "receiver":
                    is_same = bool(stored and stored[-2] == row[-2])
                    dag = self._dag_of(stored[-1] if stored else None, is_same, record.id in mixed)
                    row = (*row[:-1], dag)
                if row != stored:
                    changed.append(row)
                    if self._dry_run and record.details:
                        self.changes.add_unwritten(record.id, record.details)
                    # Events show a record's status and details, but not its connection.
                    if stored and (was, stored[-2]) != (status, row[-2]):
                        self._altered.add(record.id)
            if not self._dry_run:
                replaced = [row[0] for row in changed if row[0] in own]
                if replaced:
                    self._database.execute(delete(tables.datasets).where(self.stored.among(replaced)))
                for queue in self._queues:
                    queue.acknowledge_datasets(replaced)  # A dataset that is back must not be removed.
                self._database.insert(tables.datasets, changed)
        return missing

    def put_jobs(self, jobs: Iterable[Job], amend: Amend | None = None, watch: Watch | None = None) -> None:
        """Create, update or restore each job. No name may come twice."""
        name, is_first = self._source.name, not self.stored.has_jobs()
        for batch in by_length(((job, to_json(job)) for job in jobs), lambda each: len(each[1]), BATCH):
            wanted = {owned_job_key(name, each[0].name): each for each in batch}
            for group, stored in [(wanted, {})] if is_first else self.stored.bodies(wanted):
                some = wanted if group is wanted else {key: wanted[key] for key in group}
                self._put(some, stored, amend, watch)

    def pass_over(self, same: set[int]) -> set[int]:
        """Count as unchanged the jobs that are stored as they are wanted, and return those that need no put.

        Call it after `put_datasets`, since a changed dataset changes the events of its jobs.
        """
        if self._new_settings or not same:
            return set()
        for altered in chunked(map(dataset_key, self._altered), BATCH):
            users = select(_flows.process_id).where(among(_flows.dataset_id, altered))
            same.difference_update(self._database.values(users))
        if same:
            self.changes.jobs["unchanged"] += len(same)
        return same

    def deprecate_jobs(self, listed: Iterable[int]) -> None:
        for gone in filter(None, self.stored.active_jobs(listed)):
            for job in gone.values():
                self._note(job, None)
            if not self._dry_run:
                self._writer.deprecate(gone)
                for queue in self._queues:
                    queue.enqueue(gone, self._now)

    def release(self, records: Iterable[DatasetRecord]) -> None:
        """Deprecate those that this source created, unless a crawl or another source has them."""
        for batch in chunked(records, BATCH):
            unused = {dataset_key(record.id): record for record in batch}
            crawled, needed = self._crawled(batch), self._used_by_others(unused)
            gone = [
                key
                for key, record in unused.items()
                if record.status == "active" and key not in needed and record.id not in crawled
            ]
            for key in gone:
                self.changes.add_dataset("deprecated", unused[key].id)
            if not self._dry_run:
                referenced = (key for key, record in unused.items() if record.status == "referenced")
                self._database.execute(delete(tables.datasets).where(self.stored.among(referenced)))
                deprecate = update(tables.datasets).values(status="deprecated")
                self._database.execute(deprecate.where(self.stored.among(gone)))
                for queue in self._queues:
                    if gone and queue.removes:
                        queue.enqueue_datasets(gone, self._now)

    def _put(
        self,
        wanted: Mapping[int, tuple[Job, str]],
        stored: Mapping[int, tuple[str, str]],
        amend: Amend | None,
        watch: Watch | None,
    ) -> None:
        altered = self._altered
        changed, bodies, replaced = {}, {}, {}
        for key, (job, body) in wanted.items():
            status, old_body = stored.get(key) or (None, "")
            is_active, old = status == "active", None
            # What is stored has been admitted, so an equal job needs no second look.
            if not is_active or body != old_body:
                old = rows.decode_job(old_body) if status else None
                amended = amend(old if is_active else None, job) if amend else job
                if amended != job:
                    self._mixed.add(key)
                final = self._admit(amended)
                if final is not job:
                    job, body = final, to_json(final)
            is_same = is_active and body == old_body and not self._new_settings
            is_same = is_same and (not altered or altered.isdisjoint(job.datasets))
            if watch:
                watch(job, not is_same)
            if is_same:
                self.changes.jobs["unchanged"] += 1
                continue
            changed[key], bodies[key] = job, body
            if status:
                replaced[key] = old or job
            self._note(replaced[key] if is_active else None, job, restored=bool(status))
        if changed and not self._dry_run:
            mixed = self._mixed.intersection(replaced)
            query = select(_jobs.id, _jobs.dag_id).where(among(_jobs.id, mixed))
            dags = [
                (self._dag_of(dag, bodies[key] == stored[key][1], is_mixed=True), key)
                for key, dag in (self._database.rows(query) if mixed else ())
            ]
            self._writer.remove(replaced)
            self._writer.add_owned(self._source, changed, bodies=bodies)
            self._database.update(tables.jobs, ["dag_id"], dags)
            for queue in self._queues:
                queue.enqueue(changed, self._now, replaced)

    def _dag_of(self, earlier: str | None, is_same: bool, is_mixed: bool) -> str | None:
        """A record belongs to a DAG that brought all of it, or else to none."""
        own = self._source.dag_id
        if is_same and earlier:
            return earlier
        return own if earlier == own or not is_mixed else None

    def _admit(self, job: Job) -> Job:
        admitted = self._writer.intake.admit(job)
        if admitted.name != job.name:
            raise LineageError(f"The name of the job {admitted.name!r} held a credential. Remove it.")
        return admitted

    def _note(self, before: Job | None, after: Job | None, *, restored: bool = False) -> None:
        listed = len(self.changes.job_changes)
        self.changes.add_job(before, after, restored=restored)
        if len(self.changes.job_changes) > listed:
            self._noted_characters += len(to_json((before, after)))
            if self._noted_characters > _MAX_NOTED_CHARACTERS:
                self.changes.limit = 0  # Further changes are only counted.

    @cached_property
    def _now(self) -> int:
        return rows.tick(self._database, self._source.name)

    def _beside_stored(
        self, records: Iterable[DatasetRecord]
    ) -> Iterator[tuple[dict[int, DatasetRecord], dict[int, Row], set[int]]]:
        """The records in batches by key, each with the source's own rows and the keys that others created."""
        query = select(tables.datasets).where(
            or_(_datasets.owner_id == self._key, _datasets.status == "active")
        )
        is_first = self._is_new and not self._database.rows(query.limit(1))
        for batch in chunked(records, BATCH):
            wanted = {dataset_key(record.id): record for record in batch}
            found = () if is_first else self._database.rows(query.where(among(_datasets.id, wanted)))
            own = {row[0]: tuple(row) for row in found if row[1] == self._key}
            yield wanted, own, {row[0] for row in found if row[1] != self._key}

    def _used_by_others(self, listed: Iterable[int]) -> set[int]:
        query = (
            select(_flows.dataset_id)
            .join_from(tables.flows, tables.jobs, _flows.process_id == _jobs.id)
            .where(among(_flows.dataset_id, listed), _jobs.owner_id != self._key)
        )
        return set(self._database.values(query.distinct()))
