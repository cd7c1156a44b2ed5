"""Brings the rows of an observed job up to date, and writes only those that differ."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import delete, func, select

from airflow_lineage_provider.catalog.db import rows, tables
from airflow_lineage_provider.catalog.db.database import Database, among
from airflow_lineage_provider.model import ColumnEdge, DatasetDetails, DatasetId, DatasetRecord, Job
from airflow_lineage_provider.model.keys import dataset_key

_LAST_POSITION = 2**30
"""Beyond it, a job's column edges are numbered afresh."""

_edges = tables.column_edges.c


def update_rows(
    database: Database, key: int, old: Job, new: Job, aliases: Sequence[tuple[DatasetId, DatasetId]]
) -> None:
    for is_output, before, after in ((False, old.inputs, new.inputs), (True, old.outputs, new.outputs)):
        had, has = set(before), set(after)
        database.delete(tables.flows, [(dataset_key(each), key, is_output) for each in had - has])
        database.insert(tables.flows, [(dataset_key(each), key, is_output) for each in has - had])
    _update_datasets(database, key, _facets(old), _facets(new))
    _update_columns(database, key, set(old.columns), set(new.columns))
    _update_aliases(database, key, aliases)


def dataset_rows(key: int, job: Job) -> Iterator[tuple[Any, ...]]:
    return (_dataset_row(key, *each) for each in _facets(job).items())


def flow_rows(key: int, job: Job) -> Iterator[tuple[int, int, bool]]:
    for dataset in job.inputs:
        yield dataset_key(dataset), key, False
    for dataset in job.outputs:
        yield dataset_key(dataset), key, True


def edge_row(edge: ColumnEdge) -> tuple[int, str, int, str]:
    return dataset_key(edge.source), edge.source_column, dataset_key(edge.target), edge.target_column


def alias_row(key: int, name: DatasetId, better: DatasetId) -> tuple[Any, ...]:
    return key, dataset_key(name), dataset_key(better), *name, *better


def _facets(job: Job) -> dict[DatasetId, Any]:
    facets: dict[DatasetId, Any] = dict.fromkeys(job.datasets)
    for said in job.dataset_facets:
        if (dataset := DatasetId(said.namespace, said.name)) in facets:
            facets[dataset] = said.facets
    return facets


def _dataset_row(key: int, dataset: DatasetId, facets: Any) -> tuple[Any, ...]:
    details = None if facets is None else DatasetDetails(facets=facets)
    return rows.dataset_row(dataset_key(dataset), key, DatasetRecord(dataset, None, details), "referenced")


def _update_datasets(
    database: Database, key: int, old: dict[DatasetId, Any], new: dict[DatasetId, Any]
) -> None:
    gone = [each for each, facets in old.items() if new.get(each, False) != facets]
    come = [each for each, facets in new.items() if old.get(each, False) != facets]
    database.delete(tables.datasets, [(dataset_key(each), key) for each in gone])
    database.insert(tables.datasets, [_dataset_row(key, each, new[each]) for each in come])


def _update_columns(database: Database, key: int, old: set[ColumnEdge], new: set[ColumnEdge]) -> None:
    if not (differing := old ^ new):
        return
    own = _edges.job_id == key
    start = (database.values(select(func.max(_edges.position)).where(own))[0] or 0) + 1
    if start > _LAST_POSITION:
        database.execute(delete(tables.column_edges).where(own))
        start, added = 0, new
    elif old <= new:
        added = differing
    else:
        # Edges that differ only in their type have equal rows, so a target's rows are replaced together.
        targets = {edge.target for edge in differing}
        database.execute(
            delete(tables.column_edges).where(own, among(_edges.target_id, map(dataset_key, targets)))
        )
        added = {edge for edge in new if edge.target in targets}
    database.insert(
        tables.column_edges, [(key, position, *edge_row(edge)) for position, edge in enumerate(added, start)]
    )


def _update_aliases(database: Database, key: int, aliases: Sequence[tuple[DatasetId, DatasetId]]) -> None:
    """The stored ones are read, since another policy may have made them."""
    found = database.rows(select(tables.aliases).where(tables.aliases.c.job_id == key))
    stored = {(DatasetId(*row[3:5]), DatasetId(*row[5:7])): tuple(row[:3]) for row in found}
    database.delete(tables.aliases, [stored[alias] for alias in stored.keys() - set(aliases)])
    database.insert(tables.aliases, [alias_row(key, *alias) for alias in aliases if alias not in stored])
