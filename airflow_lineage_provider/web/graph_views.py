"""The views of the stored graph: a batch of its datasets, and the lineage or the impact of a node."""

from collections.abc import Collection
from dataclasses import replace
from typing import Literal

from msgspec import to_builtins

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.queries.graph import GraphReader
from airflow_lineage_provider.catalog.queries.nearby import (
    NearestJobs,
    last_runs,
    named_columns,
    page_of_users,
)
from airflow_lineage_provider.catalog.queries.team_graph import TeamGraph
from airflow_lineage_provider.check.inspection import inspect
from airflow_lineage_provider.graph import DIRECTIONS, Direction, Node, neighbourhood
from airflow_lineage_provider.graph.impact import Impact, Reach, find_impact
from airflow_lineage_provider.model import Column, Connection, DatasetId, JobId, Json
from airflow_lineage_provider.report.check import summary
from airflow_lineage_provider.report.html import nodes as page_nodes
from airflow_lineage_provider.report.html.canvas import OVERVIEW, REACH, Canvas
from airflow_lineage_provider.report.html.impact import graph_of, impact_lists, reach_json
from airflow_lineage_provider.report.html.nodes import node_id
from airflow_lineage_provider.report.impact import csv_text
from airflow_lineage_provider.web.views import Dags, narrowed, page_of

Kind = Literal["d", "p"]
"""The first part of a node's ID, whose second is its key."""

BATCH = 200
"""The datasets that one request validates. Validating all of a large catalog would take minutes."""
JOBS = 3000
"""The most jobs that one request for an impact follows. The CSV has no limit."""

_NEIGHBOURS = 20
_JOBS_DRAWN = 60
_JOBS_FOLLOWED = 1500


def batch(catalog: Catalog, dags: Dags, search: str = "", offset: int = 0) -> Json:
    reader = catalog.graph(dags)
    refs, total = reader.names.batch(search, offset, BATCH)
    found = inspect(reader, refs, {}, settings.policy())
    canvas = page_nodes.describe(found)
    refs.sort(key=lambda ref: page_nodes.urgency(canvas.nodes[node_id(ref)]))
    drawn: dict[Node, None] = {}
    for centre in list[Node](refs):
        if len(drawn) < OVERVIEW:
            drawn |= dict.fromkeys(reader.around(centre, REACH))
    overview = _drawn(_describe(reader, dags, drawn), drawn)
    return {
        "summary": summary(found.check) | {"omitted": 0},
        "batch": {"offset": offset, "size": BATCH, "total": total},
        "notes": [],
        "problems": [],
        "nodes": canvas.nodes | overview["nodes"],
        "rows": [node_id(ref) for ref in refs],
        "drawings": [overview["drawing"]],
        "drawn_in": {},
    }


def whole(catalog: Catalog, dags: Dags, dag: str = "") -> Json:
    """The jobs of one DAG or of all, with their datasets, as many as one drawing holds."""
    reader, keys = catalog.graph(dags), catalog.graph(narrowed(dags, dag)).job_keys()
    nodes: dict[Node, None] = {}
    jobs = sorted(reader.read_jobs(keys[:_JOBS_DRAWN]).values())
    sides = [reader.neighbours(jobs, side, REACH // 2) for side in DIRECTIONS]
    for job in sorted(jobs, key=lambda job: not reader.job(job).datasets):
        if len(nodes) < 2 * OVERVIEW:
            nodes |= dict.fromkeys([job, *(dataset for side in sides for dataset in side[job])])
    drawn = sum(isinstance(node, JobId) for node in nodes)
    return _drawn(_describe(reader, dags, nodes), nodes) | {"jobs": {"drawn": drawn, "total": len(keys)}}


def around(catalog: Catalog, dags: Dags, kind: Kind, key: int, column: str = "") -> Json | None:
    """The nodes and the drawing of a node's lineage."""
    reader = catalog.graph(dags)
    if not (centre := _node(reader, kind, key)):
        return None
    if column and isinstance(centre, DatasetId):
        return _along(reader, dags, centre, column) | {"centre": node_id(centre)}
    nodes = reader.around(centre, REACH)
    return _drawn(_describe(reader, dags, nodes), nodes) | {"centre": node_id(centre)}


def neighbours(
    catalog: Catalog, dags: Dags, kind: Kind, key: int, side: Direction = "downstream", offset: int = 0
) -> Json | None:
    """A page of all the nodes that are one step from that one."""
    reader = catalog.graph(dags)
    if not (node := _node(reader, kind, key)):
        return None
    if isinstance(node, DatasetId):
        jobs, total = page_of_users(reader, node, side, offset, _NEIGHBOURS)
        runs = last_runs(reader, [job.id for job in jobs])
        rows = [page_nodes.listed_job(job, runs.get(job.id)) for job in jobs]
        return page_of(rows, offset, _NEIGHBOURS, total)
    datasets = [each for each in reader.neighbours([node], side, None)[node] if isinstance(each, DatasetId)]
    rows = [page_nodes.listed_dataset(each) for each in sorted(datasets)[offset : offset + _NEIGHBOURS]]
    return page_of(rows, offset, _NEIGHBOURS, len(datasets))


def inventory(catalog: Catalog, dags: Dags) -> Json:
    return {
        "processes": catalog.graph(dags).count_jobs(),
        "connections": [
            {
                "name": connection.name,
                "type": connection.type,
                "assets": catalog.inventory.count(connection.name) if connection.crawled else None,
                "crawled_at": to_builtins(connection.crawled_at),
            }
            for connection in _connections(catalog, dags)
        ],
    }


def impact(
    catalog: Catalog, dags: Dags, key: int, column: str = "", direction: Direction = "downstream"
) -> Json | None:
    reader = catalog.graph(dags)
    if not (dataset := reader.names.by_key(key)):
        return None
    found, is_cut = _bounded_impact(reader, dataset, column, direction, JOBS)
    return impact_lists(found) | {"is_cut": is_cut, "sees_all": dags is None}


def impact_csv(
    catalog: Catalog,
    dags: Dags,
    key: int,
    column: str = "",
    direction: Direction = "downstream",
    owner: str = "",
) -> str | None:
    reader = catalog.graph(dags)
    if not (dataset := reader.names.by_key(key)):
        return None
    return csv_text(find_impact(TeamGraph(reader), dataset, column or None, direction), owner)


def _bounded_impact(
    reader: GraphReader, dataset: DatasetId, column: str, direction: Direction, jobs: int
) -> tuple[Impact, bool]:
    """The impact through the nearest jobs, and whether there are more."""
    index = NearestJobs(reader, jobs)
    found = find_impact(index, dataset, column or None, direction)
    # A job that was left out may name the column.
    return replace(found, is_column_known=found.is_column_known or index.is_cut), index.is_cut


def _node(reader: GraphReader, kind: Kind, key: int) -> Node | None:
    return reader.names.by_key(key) if kind == "d" else reader.read_jobs([key]).get(key)


def _connections(catalog: Catalog, dags: Dags) -> list[Connection]:
    """They belong to no DAG."""
    return catalog.inventory.connections() if dags is None else []


def _along(reader: GraphReader, dags: Dags, centre: DatasetId, column: str) -> Json:
    """Only what the column comes from and goes to. Each dataset says which of its columns that is."""
    found = [_bounded_impact(reader, centre, column, side, _JOBS_FOLLOWED) for side in DIRECTIONS]
    impacts = [each for each, _ in found]
    graph = graph_of(*impacts)
    start: Node = centre
    nodes = neighbourhood(start, graph.neighbours, REACH)
    canvas = _describe(reader, dags, nodes)
    reached = {centre: Reach(0, {column.lower(): column})}
    for each in impacts:
        for dataset, reach in each.datasets.items():
            reached.setdefault(dataset, reach).gain(reach)
    for node in nodes:
        described = canvas.nodes[node_id(node)]
        described["followed"] = {side: graph.degree(node, side) for side in DIRECTIONS}
        if isinstance(node, DatasetId):
            described["reach"] = reach_json(reached[node])
    canvas.keep_edges({(node_id(source), node_id(target)) for source, target in graph.edges()})
    return _drawn(canvas, nodes) | {
        "is_column_known": impacts[0].is_column_known,
        "is_cut": any(is_cut for _, is_cut in found),
    }


def _describe(reader: GraphReader, dags: Dags, nodes: Collection[Node]) -> Canvas:
    datasets = [node for node in nodes if isinstance(node, DatasetId)]
    jobs = {node: reader.job(node) for node in nodes if isinstance(node, JobId)}
    found = inspect(reader, datasets, jobs, settings.policy())
    canvas = page_nodes.describe(replace(found, last_runs=last_runs(reader, jobs)))
    connections = _connections(reader.catalog, dags)
    for node, names in named_columns(reader, datasets).items():
        link = found.datasets[node].link
        crawled = _crawled_columns(reader.catalog, connections, (link and link.asset_uid) or "")
        described, order = canvas.nodes[node_id(node)], {c.name.lower(): n for n, c in enumerate(crawled)}
        page_nodes.add_columns(described, [*crawled, *map(Column, names)])
        described["columns"].sort(key=lambda each: order.get(each["name"].lower(), len(order)))
    return canvas


def _crawled_columns(catalog: Catalog, connections: list[Connection], uid: str) -> list[Column]:
    return [
        column
        for each in connections
        if uid.startswith(f"{each.name}.")
        for _, columns in catalog.inventory.columns(each.name, [uid.removeprefix(f"{each.name}.")])
        for column in columns
    ]


def _drawn(canvas: Canvas, nodes: Collection[Node]) -> Json:
    return {"nodes": canvas.nodes, "drawing": canvas.draw(dict.fromkeys(map(node_id, nodes)))}
