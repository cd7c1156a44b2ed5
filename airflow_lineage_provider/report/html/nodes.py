"""Describes datasets and jobs as the nodes of a page."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from airflow_lineage_provider.check.collector import MAX_LOCATIONS
from airflow_lineage_provider.check.inspection import Inspection
from airflow_lineage_provider.graph import DIRECTIONS, Node, edges_of
from airflow_lineage_provider.graph.dbt_tasks import is_model
from airflow_lineage_provider.model import Attribute, Column, DatasetDetails, DatasetId, Job, Json, Run, keys
from airflow_lineage_provider.model.json import dataset_json, gap_json, job_json, run_json
from airflow_lineage_provider.model.tree import dataset_id, list_at, names_at, text_at
from airflow_lineage_provider.naming import store_for
from airflow_lineage_provider.report.check import dataset_entry
from airflow_lineage_provider.report.html.canvas import Canvas
from airflow_lineage_provider.report.html.fix import fix_to_copy
from airflow_lineage_provider.report.impact import owners_of

_DATASET_FIELDS = ("namespace", "name", "places", "columns", "builder_call", "link")
_FINDING_FIELDS = ("code", "severity", "message", "fix")
_MADE_UP = re.compile(r".+ -> .+ \[[0-9a-f]+\]")


def node_id(node: Node) -> str:
    return f"d{keys.dataset_key(node)}" if isinstance(node, DatasetId) else f"p{keys.job_key(node)}"


def listed_dataset(dataset: DatasetId) -> Json:
    """What a list shows of a dataset."""
    return {"id": node_id(dataset), "kind": "dataset", **dataset_json(dataset)}


def listed_job(job: Job, last_run: Run | None = None) -> Json:
    """What a list shows of a job."""
    return {
        "id": node_id(job.id),
        "kind": "process",
        "name": job.name,
        "title": _title(job),
        "namespace": job.namespace,
        "origin": job.origin,
        "owner": job.bounded_context if job.origin == "dbt" else job.source,
        "owners": list(owners_of(job)),
        "dag": job.dag,
        "task": job.task,
        "last_run": last_run and run_json(last_run),
    }


def dataset_node(entry: Json) -> Json:
    """What the browser needs of one of the datasets of a check's document."""
    repaired = entry["repaired"]
    return {
        "kind": "dataset",
        **{name: entry[name] for name in _DATASET_FIELDS},
        **_labels(DatasetId(entry["namespace"], entry["name"])),
        "severity": severity_of(entry),
        "fix": fix_to_copy(entry),
        "findings": [{name: finding[name] for name in _FINDING_FIELDS} for finding in entry["findings"]],
        "repaired": repaired and {"namespace": repaired["namespace"], "name": repaired["name"]},
    }


def urgency(entry: Json) -> int:
    """Sorts errors first, then warnings, then what no catalog will validate."""
    link = entry["link"] or {}
    severities = {finding["severity"] for finding in entry["findings"]} | {link.get("severity")}
    return ["error" in severities, "warning" in severities, link.get("status") != "linked", True].index(True)


def severity_of(entry: Json) -> str | None:
    """The worst of a dataset's findings and its link verdict."""
    return {0: "error", 1: "warning"}.get(urgency(entry))


def unvalidated(dataset: DatasetId) -> Json:
    """The datasets of an impact or a diff have no verdict."""
    return listed_dataset(dataset) | _labels(dataset)


def describe(found: Inspection) -> Canvas:
    """The datasets and jobs, with the edges between them."""
    canvas, named = Canvas(), _columns_in(found)
    for node, checked in found.datasets.items():
        users = found.users[node]
        described = canvas.nodes[node_id(node)] = dataset_node(dataset_entry(checked)) | {
            "aliases": [str(each) for each in found.names[node] if each != dataset_id(checked)],
            "owners": sorted(names_at(found.details[node], "facets", "ownership", "owners")),
            "places": users[:MAX_LOCATIONS],
            "dags": sorted({each["dag"] for each in users if each["dag"]}),
            "more_places": max(len(users) - MAX_LOCATIONS, 0),
            "degree": {side: found.degrees[node, side] for side in DIRECTIONS},
        }
        add_columns(described, [*declared_columns(found.details[node]), *map(Column, named[node])])
    for job in found.jobs.values():
        canvas.nodes[node_id(job.id)] = _job_node(job, found.last_runs.get(job.id))
        for edge in edges_of(job):
            ends = [found.nodes[end] if isinstance(end, DatasetId) else end for end in edge]
            if any(end in found.datasets for end in ends):
                canvas.graph.connect(*map(node_id, ends))
    return canvas


def add_columns(node: Json, columns: Iterable[Column]) -> None:
    """Producers disagree on case, so a column that the node has in any case is not added again."""
    known = {each["name"].lower(): each for each in node["columns"]}
    for column in columns:
        entry = known.setdefault(column.name.lower(), {"name": column.name, "type": None})
        entry["type"] = entry["type"] or column.type
    node["columns"] = list(known.values())


def declared_columns(details: Iterable[DatasetDetails]) -> Iterator[Column]:
    """The columns of a table's schema, and the attributes of a topic's messages."""
    for said in details:
        for field in list_at(said.facets, "schema", "fields"):
            if name := text_at(field, "name"):
                yield Column(name, text_at(field, "type") or None)
        for event_type in said.event_types:
            yield from _attributes(event_type.name, event_type.attributes)


def _labels(dataset: DatasetId) -> Json:
    """To fit a node: the last part of the name, and below it the kind of store and the parts before."""
    store = store_for(dataset.namespace)
    if store is None:
        return {"title": dataset.name, "subtitle": dataset.namespace}
    is_dotted = store.layout == "table" and "/" not in dataset.name
    parents, _, title = dataset.name.rstrip("/").rpartition("." if is_dotted else "/")
    return {
        "title": title or dataset.name,
        "subtitle": " · ".join(filter(None, [store.key, parents.strip("/")])),
    }


def _title(job: Job) -> str | None:
    """A dbt model's full name, or the one that the loader makes up for a row, is too long for a node."""
    if is_model(job):
        return job.name.removesuffix(".snapshot").rpartition(".")[2]
    if not _MADE_UP.fullmatch(job.name) or not (job.inputs and job.outputs):
        return None
    return " → ".join(_labels(side[0])["title"] for side in (job.inputs, job.outputs))


def _job_node(job: Job, last_run: Run | None) -> Json:
    return listed_job(job, last_run) | {
        "display_name": job.display_name,
        "description": job.description,
        "sql": job.sql,
        "known_by": list(job.known_by),
        "gaps": list(map(gap_json, job.gaps)),
        "input_sql": job_json(job).get("input_sql", []) if job.input_sql else [],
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


def _attributes(parent: str, attributes: Iterable[Attribute]) -> Iterator[Column]:
    for attribute in attributes:
        yield Column(f"{parent}.{attribute.name}", attribute.type)
        yield from _attributes(f"{parent}.{attribute.name}", attribute.attributes)
