"""Keeps each DAG's coverage by day, so that its trend can be shown."""

from collections.abc import Mapping
from datetime import date

import msgspec
from sqlalchemy import delete, select

from airflow_lineage_provider.catalog import tables
from airflow_lineage_provider.catalog.database import to_json
from airflow_lineage_provider.catalog.store import Catalog
from airflow_lineage_provider.model import Json

_EPOCH = date(1970, 1, 1).toordinal()
_coverage = tables.coverage.c


def store_coverage(catalog: Catalog, day: date, by_dag: Mapping[str, Json], keep_days: int) -> None:
    """Replace the day's totals of these DAGs, and forget those of long ago."""
    number, database = day.toordinal() - _EPOCH, catalog.database
    with catalog.transaction():
        database.execute(delete(tables.coverage).where(_coverage.day < number - keep_days))
        database.delete(tables.coverage, [(number, dag) for dag in by_dag])
        database.insert(tables.coverage, [(number, dag, to_json(totals)) for dag, totals in by_dag.items()])


def read_coverage(catalog: Catalog) -> list[Json]:
    """Every stored total with its `day` and `dag`, oldest first."""
    found = catalog.database.rows(select(tables.coverage).order_by(_coverage.day, _coverage.dag_id))
    return [
        {"day": date.fromordinal(_EPOCH + day).isoformat(), "dag": dag} | msgspec.json.decode(body)
        for day, dag, body in found
    ]
