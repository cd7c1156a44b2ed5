"""Compares all that a source has with what carries its tag in Atlan."""

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.delivery.target import Contents, Delivery, Stored, Survey, Target
from airflow_lineage_provider.delivery.targets.atlan.instance import Instance
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import DatasetId, Job


class Comparison:
    def __init__(self, target: Target, instance: Instance, catalog: Catalog, contents: Contents) -> None:
        self._target, self._instance, self._catalog, self._contents = target, instance, catalog, contents
        self._source = source = instance.source
        queue = catalog.outbox(source.name).queues().get(target.name)
        # Atlan may then hold what the catalog knows nothing of. An unfinished run may have been such a one.
        is_moved = catalog.sources().get(source.name, source).connection != source.connection
        self.reconciles = contents.reconcile or is_moved or not queue or queue.pending() > 0
        self._jobs: list[Job] = []
        self._planned: list[Job] = []

    def survey(self) -> Survey:
        """Ask Atlan which of the datasets exist, and which processes carry the tag."""
        instance, contents = self._instance, self._contents
        if self.reconciles and not contents.adopt:
            self._spare_others()
        unknown = {record.id: record for record in contents.datasets()}
        instance.creatable = {ref for ref, record in unknown.items() if record.status == "active"}
        known = [each for each in self._catalog.owned(self._source.name).datasets() if each.id in unknown]
        if any(instance.addresses.has_moved(record, unknown[record.id]) for record in known):
            # A row that names another of Atlan's connections changes no job, so the catalog would queue none.
            # They are queued before it forgets the old connection, so a killed run leaves a full queue.
            if not self.reconciles:
                self._spare_others()
            self.reconciles = True
            if not contents.is_refused:
                self._enqueue_all()
        # The catalog remembers what Atlan said of these, so an unchanged file asks nothing.
        remembered: set[DatasetId] = set()
        for record in () if self.reconciles else known:
            del unknown[record.id]
            if record.status == "referenced":
                remembered.add(record.id)
        others, own = instance.survey(unknown.values())
        census = instance.census(contents.job_keys.__contains__) if self.reconciles else (0, [])
        return Survey("Atlan", instance.addresses.is_mapped, others | remembered, own, *census, self._note)

    def sweep(self, stored: Stored) -> None:
        """Archive what the contents lack."""
        contents, within = self._contents, None
        if contents.reconcile:
            self._enqueue_all()
        if stored.has_bad_rows or not (self.reconciles or contents.dry_run):
            return
        if not self.reconciles:
            # The run that this one plans would archive only what the catalog knows of.
            with self._catalog.unit_of_work(self._source, dry_run=True) as work:
                known = {record.id: record for record in work.stored.datasets()}
                jobs = [
                    job for group in work.stored.active_jobs(work.active_keys()) for job in group.values()
                ]
            within = self._instance.names(jobs, known)
        records = {record.id: record for record in contents.datasets()}
        self._instance.sweep(
            self._jobs, records, lambda key: key in contents.job_keys or key in stored.held, within
        )

    def plan(self) -> Delivery | None:
        if not self._contents.dry_run:
            return None
        return self._instance.plan(self._planned, {each.id: each for each in self._contents.datasets()})

    def _spare_others(self) -> None:
        """A process is this catalog's own if it has the job, or has yet to take it out of this target."""
        name = self._source.name
        queue = self._catalog.outbox(name).queues().get(self._target.name)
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
        if others and self._target.inventory:
            self._target.inventory.warn(f"{found} They are left alone. {advice}")

    def _note(self, job: Job, is_changed: bool) -> None:
        if self.reconciles or self._contents.dry_run:
            self._jobs.append(job)
        if self._contents.dry_run and (is_changed or self.reconciles):
            self._planned.append(job)

    def _enqueue_all(self) -> None:
        if not self._contents.dry_run:
            self._catalog.outbox(self._source.name).enqueue_all([self._target])
