"""One load, from the file to the backend."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, replace
from typing import IO

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.lineage.owned import OwnedRecords
from airflow_lineage_provider.delivery import Target
from airflow_lineage_provider.delivery.deliver import deliver
from airflow_lineage_provider.delivery.targets.atlan.target import atlan_among
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.graph import GraphDiff
from airflow_lineage_provider.ingest.csv.atlan import AtlanLoad
from airflow_lineage_provider.ingest.csv.options import LoadOptions, instance
from airflow_lineage_provider.ingest.csv.plan import cache
from airflow_lineage_provider.ingest.csv.plan.holds import Holds
from airflow_lineage_provider.ingest.csv.plan.unresolved import Crawled
from airflow_lineage_provider.ingest.csv.plan.write import TruncatedError, Writer
from airflow_lineage_provider.ingest.csv.read.files import read_records, unpacked
from airflow_lineage_provider.ingest.csv.read.header import Header
from airflow_lineage_provider.ingest.csv.read.records import NoHeaderError, UnreadableError
from airflow_lineage_provider.ingest.csv.read.suggest import suggestion
from airflow_lineage_provider.ingest.csv.resolve.connections import Endpoints
from airflow_lineage_provider.ingest.csv.resolve.mappings import Mappings
from airflow_lineage_provider.ingest.csv.resolve.rows import RowReader
from airflow_lineage_provider.ingest.result import IngestResult, input_error, input_warning
from airflow_lineage_provider.linking import Linker
from airflow_lineage_provider.model import Finding, LineageSource
from airflow_lineage_provider.progress import Progress, counting, no_progress
from airflow_lineage_provider.validation import Policy

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


def load(
    stream: IO[bytes] | Opener,
    name: str,
    catalog: Catalog,
    targets: Sequence[Target],
    options: LoadOptions,
    policy: Policy | None = None,
    progress: Progress = no_progress,
    annotate: Opener | None = None,
) -> IngestResult:
    """Make the instance's records match the file named `name`, and send what is pending.

    Give a function that opens the file. It is called once the instance is locked, so that of two runs the
    later one has the newer file. `annotate` opens a file for the marked copy.
    """
    result = IngestResult(
        name, options.instance_id, dry_run=options.dry_run, fail_on_skipped=options.fail_on_skipped
    )
    target = atlan_among(targets)
    if options.reconcile and not target:
        raise LineageError("`reconcile` compares the file with Atlan, so it needs `atlan_conn_id`.")
    with ExitStack() as stack:
        if not options.dry_run:
            stack.enter_context(catalog.lock(options.instance_id))
        stored = catalog.sources().get(options.instance_id)
        source = instance(catalog, options, stored, in_atlan=bool(target))
        atlan = AtlanLoad(target, catalog, source, options, result) if target else None
        run = _Load(catalog, source, targets, options, result, progress, atlan, is_known=stored is not None)
        try:
            file = run.store(stream, stack, policy)
        except LineageError as error:
            result.refused = True
            run.send(stored)
            notes = [f"{sent:,} events of earlier runs were sent."] if (sent := result.delivery.sent) else []
            if annotate:
                # Its author may see nothing else, and an older copy would say that the file was loaded.
                result.errors.append(input_error(None, None, str(error), "unreadable"))
                try:
                    run.annotate(None, annotate)
                except LineageError as second:
                    notes.append(str(second))
            if notes:
                raise LineageError("\n".join([str(error), *notes])) from None
            raise

        if stored and stored.job_namespace != source.job_namespace and not result.refused:
            result.warnings.append(_moved(stored, source))
        for problems in (result.errors, result.warnings, result.skipped):
            problems.sort(key=lambda problem: (problem.location and problem.location.line) or 0)
        result.held = dict(sorted(result.held.items(), key=lambda each: each[::-1]))
        run.send(stored if result.refused else source)
        if annotate:
            run.annotate(file, annotate)
    return result


@dataclass(frozen=True)
class _Load:
    catalog: Catalog
    source: LineageSource
    targets: Sequence[Target]
    options: LoadOptions
    result: IngestResult
    progress: Progress
    atlan: AtlanLoad | None
    is_known: bool
    """Whether the instance has been loaded before."""

    def store(self, stream: IO[bytes] | Opener, stack: ExitStack, policy: Policy | None) -> IO[bytes]:
        """Store the file's lineage, and return the copy of it that was read."""
        try:
            file = stack.enter_context(
                unpacked(stack.enter_context(stream()) if callable(stream) else stream)
            )
            self._store(file, policy)
        except UnreadableError as error:
            advice = self._suggestion(error.rows) if isinstance(error, NoHeaderError) else ""
            raise LineageError(f"{self.result.file} cannot be loaded: {error}.{advice}") from None
        return file

    def send(self, source: LineageSource | None) -> None:
        """Send what is pending. After a refusal, that is what earlier runs stored, under their settings."""
        outbox = self.catalog.outbox(self.source.name)
        if self.atlan:
            self.atlan.settle()
        if self.options.dry_run:
            self.result.delivery.pending = outbox.pending()
        elif source and source.kind == "loader":
            if self.options.resend and not self.result.refused:
                outbox.enqueue_all(self.targets)
            self.result.delivery = deliver(self.catalog, source, self.targets, self.progress)
        if self.atlan:
            self.atlan.report()

    def annotate(self, file: IO[bytes] | None, create: Opener) -> None:
        from airflow_lineage_provider.ingest.csv.workbook.annotate import outcome, write_annotated

        try:
            with create() as copy:
                write_annotated(file, self.options.layout(), self.result, copy)
        except LineageError as error:
            raise LineageError(f"{outcome(self.result)} But there is no annotated copy: {error}") from None

    def _store(self, file: IO[bytes], policy: Policy | None) -> None:
        catalog, result, options = self.catalog, self.result, self.options
        connections = catalog.inventory.connections()
        inputs = cache.digest(file, self.source, connections, policy, options)
        # What Atlan has is no part of the cache.
        if not self.atlan and cache.recall(catalog, inputs, result):
            return
        # Atlan is told of every process, and what SQL gives depends on the crawls, so neither skips any.
        hashing = self.is_known and not self.atlan and not options.derive_columns
        with tempfile.TemporaryFile(buffering=1 << 20) as spool:
            mappings, holds = Mappings(self.source.name, spool, hashing=hashing), Holds()
            stored = OwnedRecords(catalog.database, self.source.name)
            endpoints = Endpoints(connections, catalog.inventory, policy, stored)
            readable = self._read(file, endpoints, mappings, holds)
            result.refused = not readable or (bool(result.errors) and not options.skip_bad_rows)
            if readable and self.atlan:
                self.atlan.survey(mappings)
            if options.dry_run and not result.refused:
                self._write(mappings, holds)
            elif not result.refused:
                try:
                    with catalog.transaction():
                        self._write(mappings, holds)
                        if not self.atlan and endpoints.are_current():
                            cache.remember(catalog, inputs, result)
                except TruncatedError:
                    result.refused, result.changes, result.held = True, GraphDiff(), {}
            elif readable:
                self._check(mappings, holds)

    def _read(self, file: IO[bytes], endpoints: Endpoints, mappings: Mappings, holds: Holds) -> bool:
        """Whether the header allows any row to be read."""
        result, layout = self.result, self.options.layout()

        def warn(message: str) -> None:
            result.warnings.append(input_warning(None, None, message))

        with closing(read_records(file, layout, warn)) as records:
            if first := next(records, None):
                header = Header(*first, layout)
                result.warnings += header.warnings()
                result.errors += header.errors()
                if result.errors:
                    if header.lacks_columns:
                        last = result.errors[-1]
                        result.errors[-1] = replace(
                            last, message=last.message + self._suggestion([header.titles])
                        )
                    return False
                rows = counting(records, "Reading rows", self.progress)
                mappings.add(RowReader(header, endpoints, holds, result).read(rows))
        repeats, conflicts = mappings.settle()
        result.rows -= repeats
        result.errors += conflicts
        return True

    def _check(self, mappings: Mappings, holds: Holds) -> None:
        """Find the typos of a refused file too, so that its author can mend everything in one go."""
        self._write(mappings, holds, GraphDiff(limit=0))

    def _write(self, mappings: Mappings, holds: Holds, scratch: GraphDiff | None = None) -> None:
        crawled = Crawled((self.atlan or Linker(self.catalog.inventory)).crawled)
        with self.catalog.unit_of_work(
            self.source,
            scratch or self.result.changes,
            crawled=crawled,
            targets=self.targets,
            dry_run=self.options.dry_run or scratch is not None,
        ) as work:
            run = self.options, self.result, self.progress
            Writer(self.catalog, work, crawled, mappings, holds, *run, self.atlan).write()

    def _suggestion(self, rows: Sequence[Sequence[str]]) -> str:
        return suggestion(self.result.file, rows, self.options, self.catalog.inventory.connections())


def _moved(stored: LineageSource, source: LineageSource) -> Finding:
    return input_warning(
        None,
        None,
        f"The job namespace was {stored.job_namespace!r} and is now {source.job_namespace!r}. Every process "
        "is sent again, and the backend keeps the jobs of the old namespace.",
    )
