"""Derives column lineage from the SQL in a row."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from airflow_lineage_provider.catalog.queries.sql_contexts import SqlContexts
from airflow_lineage_provider.model import ColumnEdge, DatasetId, Job
from airflow_lineage_provider.naming import store_for
from airflow_lineage_provider.sql import SqlLineage, Table, sql_lineage

_QUERY = "the query"


def derive_columns(process: Job, sql_contexts: SqlContexts) -> tuple[set[ColumnEdge], str | None]:
    """The expression's column lineage between the process's datasets, and why any is left out."""
    refs = (*process.outputs, *process.inputs)
    dialect = next(filter(None, map(_dialect, refs)), None)
    read = partial(sql_lineage, process.sql or "", dialect, schemas=partial(_find, sql_contexts, refs))
    lineage = _certain(read)
    is_query = bool(lineage.inputs) and not lineage.outputs and len(process.outputs) == 1
    if is_query:
        lineage = _certain(partial(read, into=Table(_QUERY)))
    sources = _datasets(lineage.inputs, process.inputs, is_query)
    targets = {_QUERY: process.outputs[0]} if is_query else _datasets(lineage.outputs, process.outputs, False)
    # A table that the SQL only writes may still be a source of its own columns.
    sources |= {name: ref for name, ref in targets.items() if ref in process.inputs and not is_query}
    edges = {
        ColumnEdge(source, edge.source_column, target, edge.target_column, edge.type, edge.subtype)
        for edge in (*lineage.columns, *lineage.row_columns)
        if (source := sources.get(edge.source)) and (target := targets.get(edge.target))
    }
    if lineage.warnings:
        return edges, lineage.warnings[0].message
    if not targets:
        return edges, "it does not write to one of the process's targets"
    if lineage.columns and not any(edge.target_column for edge in edges):
        return edges, "it takes no column of a target from one of the process's sources"
    return edges, None


def _certain(read: Callable[..., SqlLineage]) -> SqlLineage:
    """The body of a procedure counts, but no column's name is assumed."""
    lineage = read()
    return read(strict=True) if any(each.code == "assumed-columns" for each in lineage.warnings) else lineage


def _dialect(ref: DatasetId) -> str | None:
    store = store_for(ref.namespace)
    return store.sql_dialect if store else None


def _find(sql_contexts: SqlContexts, refs: Sequence[DatasetId], name: str) -> Table | None:
    """The catalog's columns for the dataset that a name in the SQL stands for."""
    ref = _named(name, refs)
    found = (each.find(ref.name) for each in sql_contexts.in_namespace(ref.namespace)) if ref else ()
    return next((Table(name, table.columns) for table in found if table), None)


def _datasets(names: Sequence[str], refs: Sequence[DatasetId], is_query: bool) -> dict[str, DatasetId]:
    """The dataset that each table of one side stands for."""
    # SQL has its own name for a file or a topic, and a bare query may call its one source anything.
    if len(names) == len(refs) == 1 and (not _dialect(refs[0]) or (is_query and "." not in names[0])):
        return {names[0]: refs[0]}
    # `orders` beside `archive.orders` is another table, so the fuller name takes the dataset.
    fullest = {ref: name for name in sorted(names, key=len) if (ref := _named(name, refs))}
    return {name: ref for ref, name in fullest.items()}


def _named(name: str, refs: Iterable[DatasetId]) -> DatasetId | None:
    given = f".{name.lower()}"
    dotted = {ref: f".{ref.name.lower().removeprefix('table/').replace('/', '.')}" for ref in refs}
    matches = [ref for ref, own in dotted.items() if own.endswith(given) or given.endswith(own)]
    return matches[0] if len(matches) == 1 else None
