"""One load, from the file to the backend."""

import tempfile
from collections.abc import Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass
from typing import IO

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.delivery import Target
from airflow_lineage_provider.delivery.deliver import deliver
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.ingest.csv import cache
from airflow_lineage_provider.ingest.csv.header import Header
from airflow_lineage_provider.ingest.csv.mappings import Mappings
from airflow_lineage_provider.ingest.csv.options import LoadOptions, instance
from airflow_lineage_provider.ingest.csv.places import Places
from airflow_lineage_provider.ingest.csv.records import UnreadableError
from airflow_lineage_provider.ingest.csv.rows import RowReader
from airflow_lineage_provider.ingest.csv.sheet import read_records, unpacked
from airflow_lineage_provider.ingest.csv.write import truncation, write
from airflow_lineage_provider.ingest.result import IngestResult, input_warning
from airflow_lineage_provider.linking import Linker
from airflow_lineage_provider.model import Finding, LineageSource
from airflow_lineage_provider.progress import Progress, counting, no_progress
from airflow_lineage_provider.validation import Policy


def load(
    stream: IO[bytes],
    name: str,
    catalog: Catalog,
    targets: Sequence[Target],
    options: LoadOptions,
    policy: Policy | None = None,
    progress: Progress = no_progress,
) -> IngestResult:
    """Make the instance's records match the file named `name`, and send what is pending."""
    result = IngestResult(name, options.instance_id, dry_run=options.dry_run)
    with nullcontext() if options.dry_run else catalog.lock(options.instance_id):
        stored = catalog.sources().get(options.instance_id)
        source = instance(catalog, options, stored)
        try:
            with unpacked(stream) as file:
                _Load(catalog, source, targets, options, result, progress).run(file, policy)
        except UnreadableError as error:
            raise LineageError(f"{name} cannot be loaded: {error}.") from None

        if stored and stored.job_namespace != source.job_namespace and not result.refused:
            result.warnings.append(_moved(stored, source))
        for problems in (result.errors, result.warnings, result.skipped):
            problems.sort(key=lambda problem: (problem.location and problem.location.line) or 0)
        if result.refused or options.dry_run:
            result.delivery.pending = catalog.outbox(source.name).pending()
        else:
            if options.resend:
                catalog.outbox(source.name).enqueue_all(targets)
            result.delivery = deliver(catalog, source, targets, progress)
    return result


@dataclass(frozen=True)
class _Load:
    catalog: Catalog
    source: LineageSource
    targets: Sequence[Target]
    options: LoadOptions
    result: IngestResult
    progress: Progress

    def run(self, file: IO[bytes], policy: Policy | None) -> None:
        result, connections = self.result, self.catalog.mirror.connections()
        inputs = cache.digest(file, self.source, connections, policy, self.options.derive_columns)
        if cache.recall(self.catalog, inputs, result):
            return
        with tempfile.TemporaryFile() as spool:
            mappings = Mappings(self.source.name, spool)
            places = Places(connections, self.catalog.mirror, policy)
            readable = self._read(file, places, mappings)
            result.refused = not readable or (bool(result.errors) and not self.options.skip_bad_rows)
            if result.refused:
                return
            truncated = self._truncation(mappings)
            if self.options.dry_run:
                # Even a load that would be refused is planned, because the plan shows why.
                self._write(mappings, places)
            elif truncated:
                result.refused = True
            else:
                with self.catalog.transaction():
                    self._write(mappings, places)
                    if places.are_current():
                        cache.remember(self.catalog, inputs, result)
            result.errors += filter(None, [truncated])

    def _read(self, file: IO[bytes], places: Places, mappings: Mappings) -> bool:
        """Whether the header allows any row to be read."""
        result = self.result

        def warn(message: str) -> None:
            result.warnings.append(input_warning(None, None, message))

        with closing(read_records(file, warn)) as records:
            if first := next(records, None):
                header = Header(*first)
                result.warnings += header.warnings()
                result.errors += header.errors()
                if result.errors:
                    return False
                mappings.add(
                    RowReader(header, places, result).read(counting(records, "Reading rows", self.progress))
                )
        repeats, conflicts = mappings.settle()
        result.rows -= repeats
        result.errors += conflicts
        return True

    def _truncation(self, mappings: Mappings) -> Finding | None:
        if self.options.allow_mass_deprecation or self.result.errors:
            return None
        with self.catalog.ledger(self.source, dry_run=True) as ledger:
            active = ledger.active_keys()
        return truncation(self.result.rows, len(active), sum(key not in mappings for key in active))

    def _write(self, mappings: Mappings, places: Places) -> None:
        with self.catalog.ledger(
            self.source,
            self.result.changes,
            crawled=Linker(self.catalog.mirror).crawled,
            targets=self.targets,
            dry_run=self.options.dry_run,
        ) as ledger:
            write(ledger, mappings, places, self.options, self.result, self.progress)


def _moved(stored: LineageSource, source: LineageSource) -> Finding:
    return input_warning(
        None,
        None,
        f"The job namespace was {stored.job_namespace!r} and is now {source.job_namespace!r}. Every process "
        "is sent again, and the backend keeps the jobs of the old namespace.",
    )
