"""The view of a catalog: a batch of its datasets, and the neighbourhood of any node."""

from collections.abc import Collection

from msgspec import to_builtins

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.graph_reader import GraphReader
from airflow_lineage_provider.check.inspection import inspect
from airflow_lineage_provider.graph import Node, neighbourhood
from airflow_lineage_provider.model import DatasetId, JobId, Json
from airflow_lineage_provider.report.check import summary
from airflow_lineage_provider.report.html.canvas import OVERVIEW, REACH
from airflow_lineage_provider.report.html.check import urgency
from airflow_lineage_provider.report.html.nodes import describe, node_id
from airflow_lineage_provider.validation import Policy

BATCH = 500
"""The datasets that one request judges. Judging all of a large catalog would take minutes."""


class CatalogView:
    """What the DAGs in `dag_ids` have stored. With None it is everything, and the connections too."""

    def __init__(
        self, catalog: Catalog, dag_ids: Collection[str] | None, policy: Policy | None = None
    ) -> None:
        self._catalog, self._policy = catalog, policy
        self._reader = GraphReader(catalog, dag_ids)
        self._sees_all = dag_ids is None

    def batch(self, search: str, offset: int) -> Json:
        reader = self._reader
        refs = reader.datasets(search, offset, BATCH)
        found = inspect(reader, refs, {}, self._policy)
        canvas = describe(found)
        refs.sort(key=lambda ref: urgency(canvas.nodes[node_id(ref)]))
        drawn: dict[Node, None] = {}
        for ref in refs:
            if len(drawn) < OVERVIEW:
                drawn |= dict.fromkeys(self._neighbourhood(ref))
        overview = self._draw(drawn)
        return {
            "summary": summary(found.check) | {"omitted": 0},
            "batch": {"offset": offset, "size": BATCH, "total": reader.count_datasets(search)},
            "notes": [],
            "problems": [],
            "nodes": canvas.nodes | overview["nodes"],
            "rows": [node_id(ref) for ref in refs],
            "drawings": [overview["drawing"]],
            "drawn_in": {},
        }

    def around(self, kind: str, key: int) -> Json | None:
        """The nodes and the drawing of the lineage of the node whose ID has these two parts."""
        centre: Node | None = (
            self._reader.dataset(key) if kind == "d" else self._reader.read_jobs([key]).get(key)
        )
        return self._draw(self._neighbourhood(centre)) if centre else None

    def inventory(self) -> Json:
        mirror = self._catalog.mirror
        return {
            "processes": self._reader.count_jobs(),
            "connections": [
                {
                    "name": connection.name,
                    "type": connection.type,
                    "assets": mirror.count(connection.name) if connection.crawled else None,
                    "crawled_at": to_builtins(connection.crawled_at),
                }
                for connection in (mirror.connections() if self._sees_all else ())
            ],
        }

    def _neighbourhood(self, centre: Node) -> list[Node]:
        return neighbourhood(centre, self._reader.neighbours, REACH)

    def _draw(self, nodes: Collection[Node]) -> Json:
        refs = [node for node in nodes if isinstance(node, DatasetId)]
        processes = {node: self._reader.job(node) for node in nodes if isinstance(node, JobId)}
        canvas = describe(inspect(self._reader, refs, processes, self._policy))
        return {"nodes": canvas.nodes, "drawing": canvas.draw(dict.fromkeys(map(node_id, nodes)))}
