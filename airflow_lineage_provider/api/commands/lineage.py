"""Show both sides of a dataset."""

from airflow_lineage_provider.api.answer import Answer
from airflow_lineage_provider.api.opening import direction_of
from airflow_lineage_provider.catalog import open_for_reading
from airflow_lineage_provider.catalog.queries.team_graph import TeamGraph
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.graph import DIRECTIONS, Direction
from airflow_lineage_provider.report import lineage as report


def lineage(
    dataset: str,
    *,
    direction: Direction | None = None,
    depth: int | None = None,
    limit: int = 200,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
) -> Answer:
    """Show the jobs and datasets on both sides of a dataset, up to `limit` of them on each side."""
    directions = [direction_of(direction)] if direction else DIRECTIONS
    with open_for_reading(catalog_location(catalog, catalog_conn_id)) as opened, opened.snapshot():
        reader = opened.graph()
        found = reader.trace(TeamGraph(reader).find(dataset), directions, limit, depth)
    return Answer(
        lambda: report.document(found), text=lambda: report.tree(found), mermaid=lambda: report.mermaid(found)
    )
