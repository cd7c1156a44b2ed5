"""Writes a file's mappings to the catalog, and deprecates what the file no longer has."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from more_itertools import chunked

from airflow_lineage_provider.catalog import Catalog, UnitOfWork
from airflow_lineage_provider.delivery import Survey
from airflow_lineage_provider.ingest.csv.options import LoadOptions
from airflow_lineage_provider.ingest.csv.plan.unresolved import Crawled, UnresolvedReferences
from airflow_lineage_provider.ingest.csv.read.cells import KEPT
from airflow_lineage_provider.ingest.csv.resolve import processes
from airflow_lineage_provider.ingest.csv.resolve.mappings import Mappings
from airflow_lineage_provider.ingest.csv.resolve.rows import Row
from airflow_lineage_provider.ingest.result import IngestResult, input_warning
from airflow_lineage_provider.model import ColumnEdge, DatasetId, DatasetRecord, Job
from airflow_lineage_provider.model.keys import dataset_key, owned_job_key
from airflow_lineage_provider.progress import Progress, counting

MASS_DEPRECATION_FROM = 10
_CRAWLED_AT_ONCE = 200_000
"""Asked about this many, the catalog can read a crawl through, which is quicker than a look-up for each."""
_OVERRIDE = (
    "That is what a truncated upload looks like. If it is meant, pass --allow-mass-deprecation "
    "(allow_mass_deprecation=True in a DAG)."
)
_STAYS = (
    (("input", "output"), "A backend other than Marquez may keep the table edges that this plan removes."),
    (("column",), "Marquez will keep the column edges that this plan removes, and other backends may."),
)


class TruncatedError(Exception):
    """Undoes the transaction of a file that looks like a truncated upload. The result has the reason."""


@dataclass
class Writer:
    _catalog: Catalog
    _work: UnitOfWork
    _crawled: Crawled
    _mappings: Mappings
    _options: LoadOptions
    _result: IngestResult
    _progress: Progress
    _survey: Survey | None

    def __post_init__(self) -> None:
        # Nobody knows what a bad row meant to say, so with one nothing at all is removed.
        self._removing = not self._result.errors
        self._held_datasets: set[DatasetId] = set()
        self._emptied: set[int] = set()

    def write(self) -> None:
        work, mappings, result, survey = self._work, self._mappings, self._result, self._survey
        active, same = self._compare_processes()
        unsettled, dropped = self._compare_datasets()
        missing = work.put_datasets(
            counting(map(mappings.record, unsettled), "Storing assets", self._progress, len(unsettled))
        )
        del unsettled
        unresolved = UnresolvedReferences(self._catalog, mappings, result, missing, dropped, self._crawled)
        # An unresolved row may stand for any process, so all are known before the first is written.
        for name, rows in mappings.processes() if unresolved else ():
            if unresolved.note(name, rows):
                same.discard(owned_job_key(result.source, name))
        unresolved.warn()
        changed = self._processes(unresolved or None, work.pass_over(same))
        work.put_jobs(changed, self._amend if active else None, survey.note if survey else None)
        work.take_over(lambda key: key in mappings and key not in self._emptied)
        if self._removing:
            stale = self._unheld([key for key in active if key not in mappings or key in self._emptied])
            self._check_truncation(len(active), len(stale))
            if survey and not result.errors:
                held = {owned_job_key(result.source, name) for name in result.held}
                self._check_truncation(survey.jobs, sum(key not in held for key in survey.strays))
            work.deprecate_jobs(stale)
            work.release(record for record in dropped if record.id not in self._held_datasets)
        if self._options.dry_run and not survey:
            self._warn_of_what_stays()

    def _warn_of_what_stays(self) -> None:
        """OpenLineage has no event that takes lineage back."""
        changes = (change.facts().items() for change in self._result.changes.job_changes)
        removed = {fact.kind for facts in changes for fact, fate in facts if fate == "removed"}
        self._result.warnings += (
            input_warning(None, None, message) for kinds, message in _STAYS if not removed.isdisjoint(kinds)
        )

    def _compare_processes(self) -> tuple[list[int], set[int]]:
        """The keys of the active processes, and of those that are surely stored as the file has them."""
        if not (hashes := self._mappings.hashes):
            return self._work.stored.active_keys(), set()
        active, same = [], set()
        for key, stored in self._work.stored.active_hashes():
            active.append(key)
            if stored is not None and hashes.get(key) == stored:
                same.add(key)
        return active, same

    def _compare_datasets(self) -> tuple[list[DatasetId], list[DatasetRecord]]:
        """The file's datasets whose records may change, by key, and the stored ones that it no longer has.

        One scan is far quicker than a look-up for each, and most loads change few.
        """
        unsettled, dropped = self._mappings.datasets.copy(), []

        def referenced() -> Iterator[DatasetRecord]:
            for record in self._work.stored.datasets():
                if not (use := unsettled.pop(record.id, None)):
                    dropped.append(record)
                    continue
                endpoint = use.endpoint
                details = endpoint.connection and endpoint.details(record.id)
                if record.connection != endpoint.connection_name or record.details != details:
                    unsettled[record.id] = use
                elif record.status != "active":
                    yield record

        unlisted: list[DatasetId] = []
        for some in chunked(referenced(), _CRAWLED_AT_ONCE):
            crawled = self._crawled(some)
            unlisted += (record.id for record in some if record.id not in crawled)
        return sorted([*unsettled, *unlisted], key=lambda ref: float(dataset_key(ref))), dropped

    def _processes(self, unresolved: UnresolvedReferences | None, but: set[int]) -> Iterator[Job]:
        mappings, deriving = self._mappings, self._options.derive_columns
        for name, rows in counting(
            mappings.processes(but), "Storing processes", self._progress, len(mappings) - len(but)
        ):
            if unresolved is not None and not (rows := unresolved.loadable(rows)):
                self._emptied.add(owned_job_key(self._result.source, name))
                continue
            process = processes.process_of(name, rows)
            if (
                process.sql == KEPT
                or process.description == KEPT
                or (process.columns and processes.lacks_text(process))
            ):
                process = self._with_stored_text(process, rows[0].line)
            yield self._with_derived_columns(process, rows) if deriving and process.sql else process

    def _with_stored_text(self, process: Job, line: int) -> Job:
        stored = self._work.stored.active_job(process.name)
        if not stored:
            message = (
                "A text of this process was too long for its cell, and none is stored. Load it from CSV."
            )
            self._result.warn(line, None, message)
        return processes.with_stored_text(stored, process)

    @cached_property
    def _derive(self) -> Callable[[Job], tuple[set[ColumnEdge], str | None]]:
        # These are slow to import, and most loads derive nothing.
        from airflow_lineage_provider.catalog.queries.sql_contexts import SqlContexts
        from airflow_lineage_provider.ingest.csv.resolve.sql import derive_columns

        return partial(derive_columns, sql_contexts=SqlContexts(self._catalog.inventory))

    def _with_derived_columns(self, process: Job, rows: list[Row]) -> Job:
        edges, reason = self._derive(process)
        if reason:
            line = next(row.line for row in rows if row.expression)
            what = "Some column lineage is left out" if edges else "No column lineage is derived from the SQL"
            self._result.warn(line, "EXPRESSION", f"{what}: {reason}.")
        return processes.with_derived(process, edges, has_gaps=bool(edges and reason))

    def _amend(self, stored: Job | None, process: Job) -> Job:
        if stored and not self._options.derive_columns:
            process = processes.as_stored(stored, process)
        if stored and not self._removing:
            return processes.keeping(stored, process)
        if stored and (holds := self._mappings.holds) and (found := holds.part_of(stored)):
            kept = processes.keeping(found[0], process)
            if kept != process:
                self._hold(kept, found[1])
                return kept
        return process

    def _unheld(self, stale: list[int]) -> list[int]:
        held = set()
        for jobs in self._work.stored.active_jobs(stale) if self._mappings.holds else ():
            for key, job in jobs.items():
                if found := self._mappings.holds.part_of(job):
                    self._hold(job, found[1])
                    held.add(key)
        return [key for key in stale if key not in held]

    def _hold(self, job: Job, line: int) -> None:
        self._result.held[job.name] = line
        self._held_datasets.update(job.datasets)

    def _check_truncation(self, active: int, stale: int) -> None:
        if self._options.allow_mass_deprecation:
            return
        if not self._result.rows:
            fault = "The file has no rows."
        elif active >= MASS_DEPRECATION_FROM and 2 * stale > active:
            fault = f"The file would deprecate {stale:,} of {active:,} processes."
        else:
            return
        self._result.error(None, None, f"{fault} {_OVERRIDE}", "mass-deprecation")
        # A dry run goes on, because the plan shows why.
        if not self._options.dry_run:
            raise TruncatedError
