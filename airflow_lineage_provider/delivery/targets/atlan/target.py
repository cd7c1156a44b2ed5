"""Atlan as a delivery target. It compares all that a source has with what carries its tag there."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from airflow_lineage_provider.catalog import Catalog, PendingChange
from airflow_lineage_provider.delivery import Contents, Delivery, Receipt, Stored, Survey, Target
from airflow_lineage_provider.delivery.changes import TargetChanges
from airflow_lineage_provider.delivery.targets.atlan.client import AtlanClient, AtlanError
from airflow_lineage_provider.delivery.targets.atlan.instance import PAGE_SIZE, Instance
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import DatasetId, DatasetRecord, Job, LineageSource

_NO_FILE = "Atlan gets them with the next file that loads, since a file says what to create."
_NOT_SWEPT = "Bad rows keep anything from being archived. Mend them, and run with reconcile."


class AtlanTarget(Target):
    removes = True
    page_size = PAGE_SIZE
    inventory: TargetChanges
    _instance: Instance

    def __init__(self, client: AtlanClient, conn_id: str) -> None:
        # The same connection may also be a target for events.
        self.name, self.label = f"atlan:{conn_id}", f"Atlan at {client.origin}"
        self.inventory, self._client = TargetChanges(), client
        self._held: str | None = _NO_FILE
        """Why everything stays pending in this run."""

    def begin(
        self, catalog: Catalog, source: LineageSource, contents: Contents | None = None
    ) -> Survey | None:
        self._catalog, self._source, self._held = catalog, source, None
        connections, earlier = catalog.inventory.connections(), catalog.sources().get(source.name, source)
        dry_run = bool(contents and contents.dry_run)
        self._instance = Instance(self._client, source, connections, self.inventory, dry_run=dry_run)
        if contents:
            self._instance.check_tag(earlier)
            self._contents, self._queue = contents, catalog.outbox(source.name).queues().get(self.name)
            # Atlan may then hold what the catalog knows nothing of. So it may after an unfinished run.
            is_moved = earlier.connection != source.connection
            self._reconciles = contents.reconcile or is_moved or not self._queue or self._queue.pending() > 0
            self._jobs, self._planned = list[Job](), list[Job]()
            return self._survey(contents)
        if earlier.kind == source.kind and earlier.connection and earlier.connection != source.connection:
            self._instance.disown(catalog.owned(source.name).job_dags())
            self._instance.leave(earlier.connection)
        return None

    def finish(self, stored: Stored) -> Delivery | None:
        if stored.is_refused:
            self._held = _NO_FILE
            return None
        if stored.has_bad_rows and self._reconciles:
            self.inventory.warn(_NOT_SWEPT)
        try:
            self._sweep(stored)
        except AtlanError as error:
            if self._contents.dry_run:
                raise
            # The queue stays full, and that makes the next run reconcile again.
            self._held = str(error)
        return self._instance.plan(self._planned, self._records()) if self._contents.dry_run else None

    def prepare(
        self,
        source: LineageSource,
        changes: Sequence[PendingChange],
        datasets: Mapping[DatasetId, DatasetRecord],
    ) -> Callable[[], Receipt]:
        return partial(self._receipt, lambda: self._instance.send(changes, datasets), len(changes))

    def remove(self, source: LineageSource, datasets: Sequence[DatasetRecord]) -> Receipt:
        return self._receipt(lambda: self._instance.remove(datasets), len(datasets))

    def _receipt(self, send: Callable[[], Receipt], size: int) -> Receipt:
        try:
            return Receipt([0] * size, stopped=self._held) if self._held else send()
        except AtlanError as error:
            return Receipt([0] * size, stopped=str(error))

    def _survey(self, contents: Contents) -> Survey:
        """Ask Atlan which of the datasets exist, and which processes carry the tag."""
        instance, unknown = self._instance, self._records()
        if self._reconciles and not contents.adopt:
            self._spare_others()
        instance.creatable = {ref for ref, record in unknown.items() if record.status == "active"}
        known = [each for each in self._catalog.owned(self._source.name).datasets() if each.id in unknown]
        if any(instance.addresses.has_moved(record, unknown[record.id]) for record in known):
            # A row that names another of Atlan's connections changes no job, so the catalog would queue none.
            # They are queued before it forgets the old connection, so a killed run leaves a full queue.
            if not self._reconciles:
                self._spare_others()
            self._reconciles = True
            if not contents.is_refused:
                self._enqueue_all()
        # The catalog remembers what Atlan said of these, so an unchanged file asks nothing.
        remembered: set[DatasetId] = set()
        for record in () if self._reconciles else known:
            del unknown[record.id]
            if record.status == "referenced":
                remembered.add(record.id)
        others, own = instance.survey(unknown.values())
        census = instance.census(contents.job_keys.__contains__) if self._reconciles else (0, [])
        return Survey("Atlan", instance.addresses.is_mapped, others | remembered, own, *census, self._note)

    def _sweep(self, stored: Stored) -> None:
        """Archive what the contents lack."""
        contents, within = self._contents, None
        if contents.reconcile:
            self._enqueue_all()
        if stored.has_bad_rows or not (self._reconciles or contents.dry_run):
            return
        if not self._reconciles:
            # The run that this one plans would archive only what the catalog knows of.
            with self._catalog.unit_of_work(self._source, dry_run=True) as work:
                known = {record.id: record for record in work.stored.datasets()}
                groups = work.stored.active_jobs(work.stored.active_keys())
                jobs = [job for group in groups for job in group.values()]
            within = self._instance.names(jobs, known)
        self._instance.sweep(
            self._jobs, self._records(), lambda key: key in contents.job_keys or key in stored.held, within
        )

    def _records(self) -> dict[DatasetId, DatasetRecord]:
        return {record.id: record for record in self._contents.datasets()}

    def _spare_others(self) -> None:
        """A process is this catalog's own if it has the job, or has yet to take it out of this target."""
        name, queue = self._source.name, self._queue
        own = {*self._catalog.owned(name).active_keys(), *queue.job_keys()} if queue else ()
        others = self._instance.disown(own)
        found = (
            f"Atlan has processes with the instance ID {name!r} that this catalog did not make ({others:,})."
        )
        advice = (
            "If they are this file's, as after a lost catalog, a forgotten target or a new connection ID, "
            "run once with --adopt (adopt=True)."
        )
        if others and not queue:
            raise LineageError(f"{found} If another workflow made them, choose another ID. {advice}")
        if others:
            self.inventory.warn(f"{found} They are left alone. {advice}")

    def _note(self, job: Job, is_changed: bool) -> None:
        if self._reconciles or self._contents.dry_run:
            self._jobs.append(job)
        if self._contents.dry_run and (is_changed or self._reconciles):
            self._planned.append(job)

    def _enqueue_all(self) -> None:
        if not self._contents.dry_run:
            self._catalog.outbox(self._source.name).enqueue_all([self])
