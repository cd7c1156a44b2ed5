"""The view of a catalog: a batch of its datasets, and the lineage of any node or column."""

from collections.abc import Collection
from dataclasses import replace

from msgspec import to_builtins

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.queries.nearby import last_runs, named_columns, page_of_users
from airflow_lineage_provider.check.inspection import inspect
from airflow_lineage_provider.graph import DIRECTIONS, Direction, Node, neighbourhood
from airflow_lineage_provider.graph.impact import Reach
from airflow_lineage_provider.linking import Link
from airflow_lineage_provider.model import Column, DatasetId, JobId, Json
from airflow_lineage_provider.report.check import summary
from airflow_lineage_provider.report.html.canvas import OVERVIEW, REACH, Canvas
from airflow_lineage_provider.report.html.check import urgency
from airflow_lineage_provider.report.html.impact import graph_of, reach_json
from airflow_lineage_provider.report.html.nodes import (
    add_columns,
    describe,
    listed_dataset,
    listed_job,
    node_id,
)
from airflow_lineage_provider.validation import Policy
from airflow_lineage_provider.web.history_views import page_of
from airflow_lineage_provider.web.impact_view import bounded_impact

BATCH = 200
"""The datasets that one request validates. Validating all of a large catalog would take minutes."""

_NEIGHBOURS = 20
_JOBS_DRAWN = 60
_JOBS_FOLLOWED = 1500


class CatalogView:
    """What the DAGs in `dag_ids` have stored. With None it is everything, and the connections too."""

    def __init__(
        self, catalog: Catalog, dag_ids: Collection[str] | None, policy: Policy | None = None
    ) -> None:
        self._catalog, self._policy = catalog, policy
        self._reader = catalog.graph(dag_ids)
        self._connections = catalog.inventory.connections() if dag_ids is None else []

    def batch(self, search: str, offset: int) -> Json:
        reader = self._reader
        refs, total = reader.batch(search, offset, BATCH)
        found = inspect(reader, refs, {}, self._policy)
        canvas = describe(found)
        refs.sort(key=lambda ref: urgency(canvas.nodes[node_id(ref)]))
        drawn: dict[Node, None] = {}
        for ref in refs:
            if len(drawn) < OVERVIEW:
                drawn |= dict.fromkeys(self._neighbourhood(ref))
        overview = _drawn(self._describe(drawn), drawn)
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

    def whole(self, dag_ids: Collection[str] | None) -> Json:
        """The jobs of these DAGs with their datasets, as many as one drawing holds."""
        reader, keys = self._reader, self._catalog.graph(dag_ids).job_keys()
        nodes: dict[Node, None] = {}
        jobs = sorted(reader.read_jobs(keys[:_JOBS_DRAWN]).values())
        sides = [reader.neighbours(jobs, side, REACH // 2) for side in DIRECTIONS]
        for job in sorted(jobs, key=lambda job: not reader.job(job).datasets):
            if len(nodes) < 2 * OVERVIEW:
                nodes |= dict.fromkeys([job, *(dataset for side in sides for dataset in side[job])])
        drawn = sum(isinstance(node, JobId) for node in nodes)
        return _drawn(self._describe(nodes), nodes) | {"jobs": {"drawn": drawn, "total": len(keys)}}

    def around(self, kind: str, key: int, column: str = "") -> Json | None:
        """The nodes and the drawing of the lineage of the node whose ID has these two parts."""
        if not (centre := self._node(kind, key)):
            return None
        if column and isinstance(centre, DatasetId):
            return self._along(centre, column) | {"centre": node_id(centre)}
        nodes = self._neighbourhood(centre)
        return _drawn(self._describe(nodes), nodes) | {"centre": node_id(centre)}

    def neighbours(self, kind: str, key: int, side: Direction, offset: int) -> Json | None:
        """A page of all the nodes that are one step from that one."""
        reader, node = self._reader, self._node(kind, key)
        if node is None:
            return None
        if isinstance(node, DatasetId):
            jobs, total = page_of_users(reader, node, side, offset, _NEIGHBOURS)
            runs = last_runs(reader, [job.id for job in jobs])
            return page_of([listed_job(job, runs.get(job.id)) for job in jobs], offset, _NEIGHBOURS, total)
        datasets = [
            each for each in reader.neighbours([node], side, None)[node] if isinstance(each, DatasetId)
        ]
        rows = [listed_dataset(each) for each in sorted(datasets)[offset : offset + _NEIGHBOURS]]
        return page_of(rows, offset, _NEIGHBOURS, len(datasets))

    def inventory(self) -> Json:
        inventory = self._catalog.inventory
        return {
            "processes": self._reader.count_jobs(),
            "connections": [
                {
                    "name": connection.name,
                    "type": connection.type,
                    "assets": inventory.count(connection.name) if connection.crawled else None,
                    "crawled_at": to_builtins(connection.crawled_at),
                }
                for connection in self._connections
            ],
        }

    def _node(self, kind: str, key: int) -> Node | None:
        return self._reader.dataset(key) if kind == "d" else self._reader.read_jobs([key]).get(key)

    def _neighbourhood(self, centre: Node) -> list[Node]:
        return neighbourhood(centre, self._reader.neighbours, REACH)

    def _along(self, centre: DatasetId, column: str) -> Json:
        """Only what the column comes from and goes to. Each dataset says which of its columns that is."""
        found = [bounded_impact(self._reader, centre, column, side, _JOBS_FOLLOWED) for side in DIRECTIONS]
        impacts = [impact for impact, _ in found]
        graph = graph_of(*impacts)
        start: Node = centre
        nodes = neighbourhood(start, graph.neighbours, REACH)
        canvas = self._describe(nodes)
        reached = {centre: Reach(0, {column.lower(): column})}
        for impact in impacts:
            for dataset, reach in impact.datasets.items():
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

    def _describe(self, nodes: Collection[Node]) -> Canvas:
        reader = self._reader
        datasets = [node for node in nodes if isinstance(node, DatasetId)]
        jobs = {node: reader.job(node) for node in nodes if isinstance(node, JobId)}
        found = inspect(reader, datasets, jobs, self._policy)
        canvas = describe(replace(found, last_runs=last_runs(reader, jobs)))
        for node, names in named_columns(reader, datasets).items():
            crawled = self._crawled_columns(found.datasets[node].link)
            described, order = canvas.nodes[node_id(node)], {c.name.lower(): n for n, c in enumerate(crawled)}
            add_columns(described, [*crawled, *map(Column, names)])
            described["columns"].sort(key=lambda each: order.get(each["name"].lower(), len(order)))
        return canvas

    def _crawled_columns(self, link: Link | None) -> list[Column]:
        uid = (link and link.asset_uid) or ""
        return [
            column
            for each in self._connections
            if uid.startswith(f"{each.name}.")
            for _, columns in self._catalog.inventory.columns(each.name, [uid.removeprefix(f"{each.name}.")])
            for column in columns
        ]


def _drawn(canvas: Canvas, nodes: Collection[Node]) -> Json:
    return {"nodes": canvas.nodes, "drawing": canvas.draw(dict.fromkeys(map(node_id, nodes)))}
