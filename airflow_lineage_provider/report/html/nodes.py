"""Describes an inspected part of the catalog as the nodes of a page."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from airflow_lineage_provider.check.inspection import Inspection
from airflow_lineage_provider.graph import DIRECTIONS, Node, edges_of
from airflow_lineage_provider.model import Attribute, DatasetId, Job, Json, Run, keys
from airflow_lineage_provider.model.json import job_json, run_json
from airflow_lineage_provider.report.check import dataset_entry
from airflow_lineage_provider.report.html.canvas import Canvas
from airflow_lineage_provider.report.html.check import dataset_node


def node_id(node: Node) -> str:
    return f"d{keys.dataset_key(node)}" if isinstance(node, DatasetId) else f"p{keys.job_key(node)}"


def describe(found: Inspection) -> Canvas:
    """The datasets and jobs, with the edges between them."""
    canvas, columns = Canvas(), _columns_in(found)
    for node, checked in found.datasets.items():
        types = dict(checked.columns)
        for event_type in (each for said in found.details[node] for each in said.event_types):
            types.update(_attributes(event_type.name, event_type.attributes))
        canvas.nodes[node_id(node)] = dataset_node(dataset_entry(checked)) | {
            "places": found.users[node],
            "columns": [{"name": name, "type": types.get(name)} for name in types | columns[node]],
            "degree": {side: found.degrees[node, side] for side in DIRECTIONS},
        }
    for job in found.jobs.values():
        canvas.nodes[node_id(job.id)] = _job_node(job, found.last_runs.get(job.id))
        for edge in edges_of(job):
            ends = [found.nodes[end] if isinstance(end, DatasetId) else end for end in edge]
            if any(end in found.datasets for end in ends):
                canvas.graph.connect(*map(node_id, ends))
    return canvas


def _job_node(job: Job, last_run: Run | None) -> Json:
    return {
        "kind": "process",
        "name": job.name,
        "origin": job.origin,
        "owner": job.source,
        "dag": job.dag,
        "task": job.task,
        "last_run": last_run and run_json(last_run),
        "display_name": job.display_name,
        "description": job.description,
        "team": job.team,
        "owners": job.owners,
        "sql": job.sql,
        "input_sql": job_json(job).get("input_sql", []),
        "column_edges": [
            [edge.source.name, edge.source_column, edge.target.name, edge.target_column]
            for edge in job.columns
        ],
        "degree": {"upstream": len(job.inputs), "downstream": len(job.outputs)},
    }


def _columns_in(found: Inspection) -> defaultdict[DatasetId, dict[str, None]]:
    columns: defaultdict[DatasetId, dict[str, None]] = defaultdict(dict)
    for edge in (edge for job in found.jobs.values() for edge in job.columns):
        for dataset, column in ((edge.source, edge.source_column), (edge.target, edge.target_column)):
            if column:
                columns[found.nodes.get(dataset, dataset)][column] = None
    return columns


def _attributes(parent: str, attributes: Iterable[Attribute]) -> Iterator[tuple[str, str | None]]:
    for attribute in attributes:
        yield f"{parent}.{attribute.name}", attribute.type
        yield from _attributes(f"{parent}.{attribute.name}", attribute.attributes)
