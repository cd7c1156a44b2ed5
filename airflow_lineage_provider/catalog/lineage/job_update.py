"""The rows that follow from a job's body. A change writes only those that differ."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace
from sqlalchemy import Table, select

from airflow_lineage_provider.catalog.db import rows, tables
from airflow_lineage_provider.catalog.db.database import Database, to_json
from airflow_lineage_provider.graph.renames import Rename
from airflow_lineage_provider.model import ColumnEdge, DatasetDetails, DatasetId, DatasetRecord, Job, keys
from airflow_lineage_provider.model.keys import dataset_key
from airflow_lineage_provider.model.tree import dataset_id

Row = tuple[Any, ...]
Alias = tuple[DatasetId, DatasetId]


def rows_of(key: int, job: Job, aliases: Sequence[Alias]) -> dict[Table, set[Row]]:
    """Those of an observed job. An edge's position is its hash, so no other edge can move it."""
    return {
        tables.flows: set(flow_rows(key, job)),
        tables.datasets: set(dataset_rows(key, job)),
        tables.column_edges: {(key, keys.key(to_json(row)), *row) for row in map(edge_row, job.columns)},
        tables.aliases: {alias_row(key, alias) for alias in aliases},
    }


def update_rows(database: Database, key: int, old: Job, new: Job, aliases: Sequence[Alias]) -> None:
    before = {tables.flows: set(flow_rows(key, old)), tables.datasets: set(dataset_rows(key, old))}
    has_new_edges = old.columns != new.columns
    # These are read, since another policy may have made the aliases, and a new job's edges are numbered.
    for table in (tables.aliases, *[tables.column_edges] * has_new_edges):
        before[table] = set(map(tuple, database.rows(select(table).where(table.c.job_id == key))))
    replace_rows(database, before, rows_of(key, new if has_new_edges else replace(new, columns=()), aliases))


def replace_rows(database: Database, old: Mapping[Table, set[Row]], new: Mapping[Table, set[Row]]) -> None:
    for table in {*old, *new}:
        had, has = old.get(table, set()), new.get(table, set())
        database.delete(table, [row[: len(table.primary_key)] for row in had - has])
        database.insert(table, list(has - had))


def dataset_rows(key: int, job: Job) -> Iterator[Row]:
    details = {dataset_id(said): DatasetDetails(facets=said.facets) for said in job.dataset_facets}
    for each in dict.fromkeys(job.datasets):
        yield rows.dataset_row(
            dataset_key(each), key, DatasetRecord(each, None, details.get(each)), "referenced"
        )


def flow_rows(key: int, job: Job) -> Iterator[Row]:
    for dataset in job.inputs:
        yield dataset_key(dataset), key, False
    for dataset in job.outputs:
        yield dataset_key(dataset), key, True


def edge_row(edge: ColumnEdge) -> Row:
    return dataset_key(edge.source), edge.source_column, dataset_key(edge.target), edge.target_column


def alias_row(key: int, alias: Alias) -> Row:
    return key, *map(dataset_key, alias), *alias[0], *alias[1], isinstance(alias, Rename)
