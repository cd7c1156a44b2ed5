"""Makes one process of its rows."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from airflow_lineage_provider.graph import union
from airflow_lineage_provider.ingest.csv.read.cells import KEPT
from airflow_lineage_provider.ingest.csv.resolve.rows import Row
from airflow_lineage_provider.model import ColumnEdge, DatasetId, Job


def process_of(name: str, rows: Sequence[Row]) -> Job:
    row = rows[0]
    if len(rows) == 1 and not row.source_column and not row.owners:
        return Job(name, (row.source,), (row.target,), row.description or None, row.expression or None)
    columns = [
        ColumnEdge(r.source, r.source_column, r.target, r.target_column, description=r.description)
        for r in rows
        if r.source_column
    ]
    # A text that all described columns share is also the process's, unless it has one of its own.
    shared = {edge.description for edge in columns if edge.description}
    own = max((row.description for row in rows if not row.source_column), default="")
    return Job(
        name,
        tuple(sorted({row.source for row in rows})),
        tuple(sorted({row.target for row in rows})),
        own or (shared.pop() if len(shared) == 1 else None),
        max(row.expression for row in rows) or None,
        # Of two rows for one pair, the one with a description sorts last.
        tuple({_pair(edge): edge for edge in sorted(columns)}.values()),
        owners=tuple(sorted({owner for row in rows for owner in row.owners})),
    )


def with_derived(process: Job, derived: Iterable[ColumnEdge], *, has_gaps: bool) -> Job:
    """Where the SQL and a row give the same pair of columns, the row's description is kept."""
    described = {_pair(edge): edge.description for edge in process.columns}
    edges = {replace(edge, description=described.get(_pair(edge)) or edge.description) for edge in derived}
    return replace(
        process, columns=tuple(sorted([*edges, *_others(process.columns, edges)])), has_column_gaps=has_gaps
    )


def as_stored(stored: Job, process: Job) -> Job:
    """The stored process, if the rows say all of it that rows can say.

    SQL also gives the kinds of edges, and the columns that filter. A template has no place for those.
    """
    if (
        not process.sql
        or replace(process, columns=stored.columns, has_column_gaps=stored.has_column_gaps) != stored
    ):
        return process
    said = {(_pair(edge), edge.description) for edge in process.columns}
    known = {(_pair(edge), edge.description) for edge in stored.columns if edge.target_column}
    return stored if said == known else process


def keeping(stored: Job, process: Job) -> Job:
    """The process with these stored edges too. The row that is left out may be the one with its texts."""
    return union([replace(stored, columns=_others(stored.columns, process.columns)), process])


def lacks_text(process: Job) -> bool:
    return KEPT in (process.description, process.sql) or any(
        edge.description == KEPT for edge in process.columns
    )


def with_stored_text(stored: Job | None, process: Job) -> Job:
    """The process with each text that was too long for its cell."""
    described = {_pair(edge): edge.description for edge in stored.columns} if stored else {}
    return replace(
        process,
        description=(stored and stored.description) if process.description == KEPT else process.description,
        sql=(stored and stored.sql) if process.sql == KEPT else process.sql,
        columns=tuple(
            replace(edge, description=described.get(_pair(edge), "")) if edge.description == KEPT else edge
            for edge in process.columns
        ),
    )


def _others(edges: Iterable[ColumnEdge], known: Iterable[ColumnEdge]) -> tuple[ColumnEdge, ...]:
    pairs = set(map(_pair, known))
    return tuple(edge for edge in edges if _pair(edge) not in pairs)


def _pair(edge: ColumnEdge) -> tuple[DatasetId, str, DatasetId, str]:
    return edge.source, edge.source_column, edge.target, edge.target_column
