"""One load, from the file to the backend."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import IO, Any

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.delivery import Contents, Stored, Survey, Target, TargetError, deliver
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.graph import GraphDiff
from airflow_lineage_provider.ingest.csv.options import LoadOptions, instance
from airflow_lineage_provider.ingest.csv.plan import cache
from airflow_lineage_provider.ingest.csv.plan.backend import fit_for_backend
from airflow_lineage_provider.ingest.csv.plan.unresolved import Crawled
from airflow_lineage_provider.ingest.csv.plan.write import TruncatedError, Writer
from airflow_lineage_provider.ingest.csv.read.files import read_sheets, unpacked
from airflow_lineage_provider.ingest.csv.read.header import COLUMNS, Header
from airflow_lineage_provider.ingest.csv.read.records import LayoutError, UnreadableError
from airflow_lineage_provider.ingest.csv.read.suggest import suggestion, with_headers
from airflow_lineage_provider.ingest.csv.resolve.connections import Endpoints
from airflow_lineage_provider.ingest.csv.resolve.mappings import Mappings
from airflow_lineage_provider.ingest.csv.resolve.rows import RowReader
from airflow_lineage_provider.ingest.result import IngestResult, input_warning
from airflow_lineage_provider.model import Finding, Job, LineageSource, keys
from airflow_lineage_provider.progress import Progress, counting, no_progress
from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.validation import Policy

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


def load(
    fetch: Opener,
    arguments: Mapping[str, Any],
    catalog: Catalog,
    targets: Sequence[Target],
    options: LoadOptions,
    policy: Policy | None = None,
    progress: Progress = no_progress,
    annotate: Opener | None = None,
) -> IngestResult:
    """Make the instance's records match a file, and send what is pending.

    `fetch` is called once the instance is locked, so that of two runs the later one has the newer file.
    `arguments` are the command's, with the file as `csv`. `annotate` opens a file for the marked copy.
    """
    name = redact(str(arguments["csv"]))
    result = IngestResult(
        name, options.instance_id, dry_run=options.dry_run, fail_on_skipped=options.fail_on_skipped
    )
    result.in_target = next((each.inventory for each in targets if each.inventory), None)
    with ExitStack() as stack:
        if not options.dry_run:
            stack.enter_context(catalog.lock(options.instance_id))
        stored = catalog.sources().get(options.instance_id)
        source = instance(catalog, options, stored, is_vouched=bool(result.in_target))
        run = _Load(catalog, source, targets, options, policy, arguments, result, progress, bool(stored))
        try:
            file = run.store(fetch, stack)
        except LineageError as error:
            result.refused = True
            run.send(stored)
            notes = [f"{sent:,} events of earlier runs were sent."] if (sent := result.delivery.sent) else []
            if annotate:
                # Its author may see nothing else, and an older copy would say that the file was loaded.
                result.error(None, None, str(error), "unreadable")
                try:
                    run.annotate(None, annotate)
                except LineageError as second:
                    notes.append(str(second))
            if notes:
                raise LineageError("\n".join([str(error), *notes])) from None
            raise

        if stored and stored.job_namespace != source.job_namespace and not result.refused:
            result.warn(
                None,
                None,
                f"The job namespace was {stored.job_namespace!r} and is now {source.job_namespace!r}. Every "
                "process is sent again, and the backend keeps the jobs of the old namespace.",
            )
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
    policy: Policy | None
    arguments: Mapping[str, Any]
    result: IngestResult
    progress: Progress
    is_known: bool
    """Whether the instance has been loaded before."""

    def store(self, fetch: Opener, stack: ExitStack) -> IO[bytes]:
        """Store the file's lineage, and return the copy of it that was read."""
        try:
            file = stack.enter_context(unpacked(stack.enter_context(fetch())))
            self._store(file)
        except UnreadableError as error:
            end = "" if isinstance(error, LayoutError) else "."
            raise LineageError(f"{self.result.file} cannot be loaded: {error}{end}") from None
        return file

    def send(self, source: LineageSource | None) -> None:
        """Send what is pending. After a refusal, that is what earlier runs stored, under their settings."""
        result, outbox = self.result, self.catalog.outbox(self.source.name)
        has_bad_rows = any(error.code != "mass-deprecation" for error in result.errors)
        held = {name: keys.owned_job_key(self.source.name, name) for name in result.held}
        stored = Stored(result.refused, has_bad_rows, set(held.values()))
        for target in self.targets:
            try:
                result.delivery = target.finish(stored) or result.delivery
            except TargetError as error:
                result.error(None, None, str(error), "not-archived")
        if self.options.dry_run:
            result.delivery.pending = outbox.pending()
        elif source and source.kind == "loader":
            if self.options.resend and not result.refused:
                outbox.enqueue_all(self.targets)
            # A queue would say that this catalog has written to the target's own assets.
            targets = [each for each in self.targets if not each.inventory or each.name in outbox.queues()]
            result.delivery = deliver(self.catalog, source, targets, self.progress)
        # A job that is held has had its row reported.
        reported = {self.source.job_name(Job(name, (), ())) for name in result.held}
        for name, why in result.delivery.skipped.items():
            if result.in_target and name in reported:
                result.in_target.warn(f"{name} waits. {why}")
            else:
                result.skipped.append(input_warning(None, None, f"{name} waits. {why}", "skipped"))
        if result.held and (dag := self.source.dag_id):
            dags = self.catalog.owned(result.source).job_dags()
            result.held = {
                name if dags.get(held[name], dag) == dag else f"(process {number}, not this DAG's)": line
                for number, (name, line) in enumerate(result.held.items(), 1)
            }

    def annotate(self, file: IO[bytes] | None, create: Opener) -> None:
        from airflow_lineage_provider.ingest.csv.workbook.annotate import outcome, write_annotated

        try:
            with create() as copy:
                write_annotated(file, self.options.layout(), self.result, copy)
        except LineageError as error:
            raise LineageError(f"{outcome(self.result)} But there is no annotated copy: {error}") from None

    def _store(self, file: IO[bytes]) -> None:
        catalog, result, options, policy = self.catalog, self.result, self.options, self.policy
        connections = catalog.inventory.connections()
        inputs = cache.digest(file, self.source, connections, policy, options)
        # What a target has is no part of the cache.
        if not result.in_target and cache.recall(catalog, inputs, result):
            return
        # Such a target is told of every process, and what SQL gives depends on the crawls.
        hashing = self.is_known and not result.in_target and not options.derive_columns
        with tempfile.TemporaryFile(buffering=1 << 20) as spool:
            mappings = Mappings(self.source.name, spool, hashing=hashing)
            stored = catalog.owned(self.source.name)
            endpoints = Endpoints(connections, catalog.inventory, policy, stored)
            try:
                headers = self._read(file, endpoints, mappings)
            except LayoutError as error:
                raise LayoutError(f"{error}.{self._suggestion(file, endpoints)}") from None
            is_unread = any(error.code == "bad-header" for error in result.errors)
            result.refused = is_unread or (bool(result.errors) and not options.skip_bad_rows)
            wanted = _columns(result.errors) & set(COLUMNS)
            if result.refused and not all(header.has(column) for header in headers for column in wanted):
                last = result.errors.pop()
                result.errors.append(replace(last, message=last.message + self._suggestion(file, endpoints)))
            if is_unread:
                return
            survey = self._begin(mappings)
            try:
                with nullcontext() if options.dry_run or result.refused else catalog.transaction():
                    self._write(mappings, survey)
                    if not (options.dry_run or result.refused or survey) and endpoints.are_current():
                        cache.remember(catalog, inputs, result)
            except TruncatedError:
                result.refused, result.changes, result.held = True, GraphDiff(), {}

    def _begin(self, mappings: Mappings) -> Survey | None:
        options, refused = self.options, self.result.refused
        compare = options.reconcile or options.adopt
        datasets = partial(map, mappings.record, mappings.datasets)
        contents = Contents(datasets, mappings, options.dry_run, compare, refused, options.adopt)
        surveys = [target.begin(self.catalog, self.source, contents) for target in self.targets]
        if survey := next(filter(None, surveys), None):
            mappings.adopt(survey.own)
        return survey

    def _write(self, mappings: Mappings, survey: Survey | None) -> None:
        """A refused file is planned too, so that its author can mend its typos in the same go."""
        is_refused, crawled = self.result.refused, Crawled(self.catalog, survey)
        with self.catalog.unit_of_work(
            self.source,
            GraphDiff(limit=0) if is_refused else self.result.changes,
            crawled=crawled,
            targets=self.targets,
            dry_run=self.options.dry_run or is_refused,
        ) as work:
            run = self.options, self.result, self.progress
            Writer(self.catalog, work, crawled, mappings, *run, survey).write()

    def _read(self, file: IO[bytes], endpoints: Endpoints, mappings: Mappings) -> list[Header]:
        """Add the file's rows to the mappings, if its headers have no errors. Returns those headers."""
        result, layout, holds = self.result, self.options.layout(), mappings.holds
        with read_sheets(file, layout) as sheets:
            found = with_headers(sheets, layout, result)
            if not result.errors:
                read = (RowReader(each, endpoints, holds, result).read(rows) for each, rows in found.items())
                rows = counting(chain.from_iterable(read), "Reading rows", self.progress)
                mappings.add(fit_for_backend(rows, self.policy, result))
        mappings.settle(result)
        return list(found)

    def _suggestion(self, file: IO[bytes], endpoints: Endpoints) -> str:
        def faults(options: LoadOptions) -> set[str]:
            trial = IngestResult("", "", in_target=self.result.in_target)
            with tempfile.TemporaryFile() as spool, suppress(UnreadableError):
                mappings = Mappings("", spool)
                replace(self, options=options, result=trial)._read(file, endpoints, mappings)
                if trial.errors or mappings:
                    return _columns(trial.errors)
            return {""}

        with read_sheets(file, self.options.layout()) as sheets:
            connections = self.catalog.inventory.connections()
        return suggestion(sheets, self.options, connections, self.arguments, faults)


def _columns(problems: list[Finding]) -> set[str]:
    return {(each.location and each.location.position) or "" for each in problems}
