"""What a load does besides, when Atlan is among its targets."""

from collections.abc import Iterable, Iterator

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.delivery.targets.atlan.client import AtlanError
from airflow_lineage_provider.delivery.targets.atlan.instance import NotArchivedError
from airflow_lineage_provider.delivery.targets.atlan.target import AtlanTarget
from airflow_lineage_provider.ingest.csv.options import LoadOptions
from airflow_lineage_provider.ingest.csv.resolve.mappings import Mappings
from airflow_lineage_provider.ingest.csv.resolve.references import Creation, ReferenceOptions
from airflow_lineage_provider.ingest.result import IngestResult, input_error, input_warning
from airflow_lineage_provider.linking import Linker
from airflow_lineage_provider.model import DatasetId, DatasetRecord, Job, LineageSource
from airflow_lineage_provider.model.keys import owned_job_key

_NOT_SWEPT = "Bad rows keep anything from being archived. Mend them, and run with reconcile."


class AtlanLoad:
    """`survey` comes before the catalog's transaction, and `crawled`, `watch` and `census` in it.

    `settle` follows it, and `report` follows the delivery.
    """

    _mappings: Mappings

    def __init__(
        self,
        target: AtlanTarget,
        catalog: Catalog,
        source: LineageSource,
        options: LoadOptions,
        result: IngestResult,
    ) -> None:
        self._target, self._catalog, self._source = target, catalog, source
        self._options, self._result = options, result
        self._instance = target.begin(catalog, source, dry_run=options.dry_run)
        result.atlan = self._instance.changes
        stored = catalog.sources().get(source.name, source)
        self._instance.check_tag(stored)
        queue = catalog.outbox(source.name).queues().get(target.name)
        # Atlan may then hold what the catalog knows nothing of. An unfinished run may have been such a one.
        is_moved = stored.connection != source.connection
        self._reconciles = options.reconcile or is_moved or not queue or queue.pending() > 0
        self._linker = Linker(catalog.inventory)
        self._others: set[DatasetId] = set()
        self._census: tuple[int, list[int | None]] = 0, []
        self._jobs: list[Job] = []
        self._planned: list[Job] = []

    @property
    def _compares(self) -> bool:
        return self._reconciles or self._options.dry_run

    def survey(self, mappings: Mappings) -> None:
        """Ask Atlan which of the file's datasets exist, and which processes carry the tag."""
        self._mappings = mappings
        self._instance.creatable = {ref for ref, use in mappings.datasets.items() if use.creation}
        unknown = {record.id: record for record in self._records()}
        with self._catalog.unit_of_work(self._source, dry_run=True) as work:
            known = [record for record in work.stored.datasets() if record.id in unknown]
        if any(self._instance.addresses.has_moved(record, unknown[record.id]) for record in known):
            self._resend()
        # The catalog remembers what Atlan said of these, so an unchanged file asks nothing.
        for record in () if self._reconciles else known:
            del unknown[record.id]
            if record.status == "referenced":
                self._others.add(record.id)
        others, own = self._instance.survey(unknown.values())
        self._others |= others
        for ref in own:  # It exists, whatever the row's flag says, and leaves with the row.
            mappings.datasets[ref] = ReferenceOptions(mappings.datasets[ref].endpoint, Creation.ASKED)
        if self._reconciles:
            self._census = self._instance.census(mappings.__contains__)

    def crawled(self, records: Iterable[DatasetRecord]) -> set[DatasetId]:
        """Atlan answers for its own connections. A sync's list also holds what this instance made."""
        listed = list(records)
        elsewhere = [record for record in listed if not self._instance.addresses.is_mapped(record)]
        return self._others.intersection(record.id for record in listed) | self._linker.crawled(elsewhere)

    def watch(self, job: Job, is_changed: bool) -> None:
        """Note a job as the catalog has it."""
        if self._compares:
            self._jobs.append(job)
        if self._options.dry_run and (is_changed or self._reconciles):
            self._planned.append(job)

    def census(self) -> tuple[int, int]:
        """How many processes a reconciliation finds in Atlan, and how many of them it would archive."""
        (total, strays), held = self._census, self._held()
        return total, sum(key not in held for key in strays)

    def settle(self) -> None:
        """Archive what the file does not have. A dry run also plans the rest."""
        result, options = self._result, self._options
        if result.refused:
            self._target.hold(
                "Atlan gets them with the next file that loads, since a file says what to create."
            )
            return
        if options.reconcile and not options.dry_run:
            self._catalog.outbox(self._source.name).enqueue_all([self._target])
        if not self._compares:
            return
        records = {record.id: record for record in self._records()}
        try:
            self._sweep(records)
        except NotArchivedError as error:
            result.errors.append(input_error(None, None, f"{error} Then run with reconcile.", "not-archived"))
        except AtlanError as error:
            if options.dry_run:
                raise
            # The queue stays full, and that makes the next run reconcile again.
            self._target.hold(str(error))
        if options.dry_run:
            result.delivery = self._instance.plan(self._planned, records)

    def report(self) -> None:
        """Tell of each job that waits for an asset. One that is held has had its row reported."""
        result = self._result
        held = {self._source.job_name(Job(name, (), ())) for name in result.held}
        for name, why in result.delivery.skipped.items():
            if name in held:
                self._instance.changes.warn(f"{name} waits. {why}")
            else:
                result.skipped.append(input_warning(None, None, f"{name} waits. {why}", "skipped"))

    def _sweep(self, records: dict[DatasetId, DatasetRecord]) -> None:
        if any(error.code != "mass-deprecation" for error in self._result.errors):
            if self._reconciles:
                self._instance.changes.warn(_NOT_SWEPT)
            return
        held, within = self._held(), None
        if not self._reconciles:
            # The run that this one plans would archive only what the catalog knows of.
            with self._catalog.unit_of_work(self._source, dry_run=True) as work:
                known = {record.id: record for record in work.stored.datasets()}
                groups = work.stored.active_jobs(work.active_keys())
                jobs = [job for group in groups for job in group.values()]
            within = self._instance.names(jobs, known)
        self._instance.sweep(self._jobs, records, lambda key: key in self._mappings or key in held, within)

    def _held(self) -> set[int]:
        return {owned_job_key(self._source.name, name) for name in self._result.held}

    def _records(self) -> Iterator[DatasetRecord]:
        for ref, (endpoint, creation) in self._mappings.datasets.items():
            yield DatasetRecord(ref, endpoint.connection_name, status="active" if creation else "referenced")

    def _resend(self) -> None:
        """A row that names another of Atlan's connections changes no job, so the catalog would queue none.

        They are queued before it forgets the old connection. A run that is killed then leaves a full queue.
        """
        self._reconciles = True
        if not (self._options.dry_run or self._result.refused):
            self._catalog.outbox(self._source.name).enqueue_all([self._target])
