"""A graph of datasets that were not validated, as those of an impact or a diff are not."""

from collections.abc import Sequence

from airflow_lineage_provider.graph import DIRECTIONS, walk
from airflow_lineage_provider.model import DatasetId, Json
from airflow_lineage_provider.report.html.canvas import Canvas
from airflow_lineage_provider.report.html.labels import labels
from airflow_lineage_provider.report.html.nodes import listed_dataset

_NODES = 500


def unvalidated(dataset: DatasetId) -> Json:
    return listed_dataset(dataset) | labels(dataset)


def sketch(canvas: Canvas, first: Sequence[str]) -> Json:
    """The drawings of the nodes that are nearest to the first ones. A page's lists have the rest."""
    kept = dict.fromkeys(canvas.nodes if len(canvas.nodes) <= _NODES else ())
    for node in first:
        for side in DIRECTIONS if len(kept) < _NODES else ():
            kept |= dict.fromkeys(walk(node, side, canvas.graph.neighbours, _NODES)[0])
    nodes = {
        key: canvas.nodes[key] | {"degree": {side: canvas.graph.degree(key, side) for side in DIRECTIONS}}
        for key in kept
    }
    canvas.nodes = nodes
    canvas.keep_edges({edge for edge in canvas.graph.edges() if all(end in kept for end in edge)})
    return {"nodes": nodes, **canvas.drawings([node for node in first if node in kept])}
