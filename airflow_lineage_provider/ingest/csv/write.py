"""Writes a file's mappings to the ledger, and deprecates what the file no longer has."""

from collections.abc import Iterator, Mapping, Sequence, Set
from heapq import nsmallest

from msgspec.structs import replace

from airflow_lineage_provider.catalog import Ledger
from airflow_lineage_provider.graph import union
from airflow_lineage_provider.ingest.csv.mappings import Mappings
from airflow_lineage_provider.ingest.csv.options import LoadOptions
from airflow_lineage_provider.ingest.csv.places import Places
from airflow_lineage_provider.ingest.csv.rows import Row
from airflow_lineage_provider.ingest.csv.sql import derive_columns
from airflow_lineage_provider.ingest.result import IngestResult, input_error, input_warning
from airflow_lineage_provider.model import ColumnEdge, DatasetId, Finding, Job
from airflow_lineage_provider.progress import Progress, counting

MASS_DEPRECATION_FROM = 10
MAX_HINTS = 200
_OVERRIDE = (
    "That is what a truncated upload looks like. If it is meant, pass --allow-mass-deprecation "
    "(allow_mass_deprecation=True in a DAG)."
)


def truncation(rows: int, active: int, stale: int) -> Finding | None:
    """Why the file looks like a truncated upload, if it does."""
    if not rows:
        return input_error(None, None, f"The file has no rows. {_OVERRIDE}", "mass-deprecation")
    if active >= MASS_DEPRECATION_FROM and 2 * stale > active:
        return input_error(
            None,
            None,
            f"The file would deprecate {stale:,} of {active:,} processes. {_OVERRIDE}",
            "mass-deprecation",
        )
    return None


def write(
    ledger: Ledger,
    mappings: Mappings,
    places: Places,
    options: LoadOptions,
    result: IngestResult,
    progress: Progress,
) -> None:
    # Nobody knows what a bad row meant to say, so with one nothing at all is removed.
    removing = not result.errors
    missing = ledger.put_datasets(
        counting(mappings.assets(), "Storing assets", progress, len(mappings.datasets))
    )
    held: set[DatasetId] = set()
    hints = {ref: places.near_miss(mappings.datasets[ref][0], ref) for ref in nsmallest(MAX_HINTS, missing)}

    def processes() -> Iterator[Job]:
        for name, rows in counting(mappings.processes(), "Storing processes", progress, len(mappings)):
            skipped = (
                [row for row in rows if row.source in missing or row.target in missing] if missing else ()
            )
            if skipped:
                result.skipped += [_skip(row, missing, hints) for row in skipped]
                rows = [row for row in rows if row.source not in missing and row.target not in missing]
            stored = ledger.active_jobs([name]).get(name) if skipped or not removing else None
            if not rows:
                held.update(stored.inputs + stored.outputs if stored else ())
                continue
            process = _process(name, rows)
            if options.derive_columns and process.sql:
                process = _with_derived_columns(process, rows, result)
            yield _keeping(stored, process, skipped if removing else None) if stored else process

    ledger.put_jobs(processes())
    if removing:
        ledger.deprecate_jobs(key for key in ledger.active_keys() if key not in mappings)
        ledger.release_datasets(mappings.datasets.keys() | held if held else mappings.datasets)


def _process(name: str, rows: list[Row]) -> Job:
    row = rows[0]
    if len(rows) == 1 and not row.source_column:
        return Job(name, (row.source,), (row.target,), row.description or None, row.expression or None)
    columns = {
        ColumnEdge(r.source, r.source_column, r.target, r.target_column) for r in rows if r.source_column
    }
    return Job(
        name,
        tuple(sorted({row.source for row in rows})),
        tuple(sorted({row.target for row in rows})),
        max(row.description for row in rows) or None,
        max(row.expression for row in rows) or None,
        tuple(sorted(columns)),
    )


def _with_derived_columns(process: Job, rows: list[Row], result: IngestResult) -> Job:
    edges, reason = derive_columns(process)
    if reason:
        line = next(row.line for row in rows if row.expression)
        what = "Some column lineage is left out" if edges else "No column lineage is derived from the SQL"
        result.warnings.append(input_warning(line, "EXPRESSION", f"{what}: {reason}."))
    return replace(process, columns=tuple(sorted(edges.union(process.columns))))


def _keeping(stored: Job, process: Job, skipped: Sequence[Row] | None) -> Job:
    """The process with the stored edges that its skipped rows stand for. With None, with all stored edges."""
    inputs, outputs, columns = set(stored.inputs), set(stored.outputs), set(stored.columns)
    if skipped is not None:
        pairs = {
            (row.source, row.target) for row in skipped if row.source in inputs and row.target in outputs
        }
        inputs, outputs = {source for source, _ in pairs}, {target for _, target in pairs}
        columns = {edge for edge in columns if (edge.source, edge.target) in pairs}
    # The row that is left out may be the one that holds the description or the SQL.
    return union(
        [replace(stored, inputs=tuple(inputs), outputs=tuple(outputs), columns=tuple(columns)), process]
    )


def _skip(row: Row, missing: Set[DatasetId], hints: Mapping[DatasetId, str | None]) -> Finding:
    side, ref = ("source", row.source) if row.source in missing else ("target", row.target)
    flag = f"CREATE_{side.upper()}_IF_NOT_EXISTS"
    hint = f" Did you mean {near!r}?" if (near := hints.get(ref)) else ""
    return input_warning(
        row.line, flag, f"The {side} {ref} is not in the catalog, and {flag} is not TRUE.{hint}", "skipped"
    )
