"""What a dataset or a column affects, or what affects it."""

from collections.abc import Collection
from dataclasses import replace

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.queries.graph import GraphReader
from airflow_lineage_provider.catalog.queries.nearby import NearestJobs
from airflow_lineage_provider.catalog.queries.team_graph import TeamGraph
from airflow_lineage_provider.graph import Direction
from airflow_lineage_provider.graph.impact import Impact, find_impact
from airflow_lineage_provider.model import DatasetId, Json
from airflow_lineage_provider.report.html.impact import impact_lists
from airflow_lineage_provider.report.impact import csv_text

Dags = Collection[str] | None

JOBS = 3000
"""The most jobs that one request follows. The CSV has no limit."""


def nearest(catalog: Catalog, dags: Dags, key: int, column: str, direction: Direction) -> Json | None:
    reader = catalog.graph(dags)
    if not (dataset := reader.dataset(key)):
        return None
    found, is_cut = bounded_impact(reader, dataset, column, direction, JOBS)
    return impact_lists(found) | {"is_cut": is_cut, "sees_all": dags is None}


def as_csv(catalog: Catalog, dags: Dags, key: int, column: str, direction: Direction) -> str | None:
    reader = catalog.graph(dags)
    dataset = reader.dataset(key)
    return csv_text(find_impact(TeamGraph(reader), dataset, column or None, direction)) if dataset else None


def bounded_impact(
    reader: GraphReader, dataset: DatasetId, column: str, direction: Direction, jobs: int
) -> tuple[Impact, bool]:
    """The impact through the nearest jobs, and whether there are more."""
    index = NearestJobs(reader, jobs)
    found = find_impact(index, dataset, column or None, direction)
    # A job that was left out may name the column.
    return replace(found, is_column_known=found.is_column_known or index.is_cut), index.is_cut
