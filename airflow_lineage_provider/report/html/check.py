"""The view of a check, from its JSON document."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from airflow_lineage_provider.check.collector import MAX_LOCATIONS
from airflow_lineage_provider.check.inspection import LIMIT
from airflow_lineage_provider.graph import DIRECTIONS
from airflow_lineage_provider.model import DatasetId, Json
from airflow_lineage_provider.report.html.canvas import Canvas
from airflow_lineage_provider.report.html.fix import fix_to_copy
from airflow_lineage_provider.report.html.labels import labels
from airflow_lineage_provider.report.terminal import count

_DATASET_FIELDS = ("namespace", "name", "places", "columns", "builder_call", "link")
_FINDING_FIELDS = ("code", "severity", "message", "fix")
_JOB_FIELDS = ("namespace", "name", "dag", "task", "sql")


def check_view(document: Mapping[str, Any]) -> Json:
    summary, entries = document["summary"], document["datasets"]
    kept = sorted(range(len(entries)), key=lambda index: urgency(entries[index]))[:LIMIT]
    canvas = Canvas()
    canvas.nodes |= {f"d{index}": dataset_node(entries[index]) for index in kept}
    rows = list(canvas.nodes)
    ranks = {index: rank for rank, index in enumerate(kept)}
    jobs = sorted(document["jobs"], key=lambda job: min([LIMIT, *(ranks.get(i, LIMIT) for i in _uses(job))]))
    _add_jobs(canvas, jobs)
    _name_tasks(canvas, jobs)

    problems = sorted(document["problems"], key=lambda problem: problem["severity"] != "error")
    return {
        "summary": summary,
        "verdict": {"good": summary["passed"], "text": "Passed" if summary["passed"] else "Failed"},
        "notes": left_out(
            "It keeps those with faults first. The counts are of what it keeps.",
            (summary["datasets"] - len(rows), "dataset", None),
            (len(jobs) - LIMIT, "process", "processes"),
            (len(problems) - LIMIT, "problem", None),
        ),
        "problems": problems[:LIMIT],
        "nodes": canvas.nodes,
        "rows": rows,
        **canvas.drawings(rows),
    }


def dataset_node(entry: Mapping[str, Any]) -> Json:
    """What the browser needs of one of the document's datasets."""
    repaired = entry["repaired"]
    return {
        "kind": "dataset",
        **{name: entry[name] for name in _DATASET_FIELDS},
        **labels(DatasetId(entry["namespace"], entry["name"])),
        "severity": severity_of(entry),
        "fix": fix_to_copy(entry),
        "findings": [{name: finding[name] for name in _FINDING_FIELDS} for finding in entry["findings"]],
        "repaired": repaired and {"namespace": repaired["namespace"], "name": repaired["name"]},
    }


def urgency(entry: Mapping[str, Any]) -> int:
    """Sorts errors first, then warnings, then what no catalog will validate."""
    link = entry["link"] or {}
    severities = {finding["severity"] for finding in entry["findings"]} | {link.get("severity")}
    return ["error" in severities, "warning" in severities, link.get("status") != "linked", True].index(True)


def severity_of(entry: Mapping[str, Any]) -> str | None:
    """The worst of a dataset's findings and its link verdict."""
    return {0: "error", 1: "warning"}.get(urgency(entry))


def fault_counts(document: Mapping[str, Any]) -> Json:
    """How many of the document's datasets and problems have each severity, which is what a page lists."""
    severities = Counter(map(severity_of, document["datasets"]))
    is_cut = bool(document["summary"].get("omitted")) and not severities[None]
    severities.update(problem["severity"] for problem in document["problems"])
    return {"error": severities["error"], "warning": severities["warning"], "is_cut": is_cut}


def left_out(explanation: str, *counts: tuple[int, str, str | None]) -> list[str]:
    """A note, if any of the counts is above zero."""
    parts = [count(*each) for each in counts if each[0] > 0]
    return [f"This page leaves out {' and '.join(parts)}. {explanation}"] if parts else []


def _uses(job: Json) -> list[int]:
    return [*job["inputs"], *job["outputs"]]


def _add_jobs(canvas: Canvas, jobs: Sequence[Json]) -> None:
    """Every node's degree also counts the neighbours that the graph has no room for."""
    degrees: Counter[tuple[str, str]] = Counter()
    for number, job in enumerate(jobs):
        key = f"p{number}"
        if number < LIMIT:
            canvas.nodes[key] = {"kind": "process", **{name: job[name] for name in _JOB_FIELDS}}
        reads = [(f"d{index}", key) for index in job["inputs"]]
        for source, target in reads + [(key, f"d{index}") for index in job["outputs"]]:
            degrees.update([(source, "downstream"), (target, "upstream")])
            if source in canvas.nodes and target in canvas.nodes:
                canvas.graph.connect(source, target)
    for key, node in canvas.nodes.items():
        node["degree"] = {side: degrees[key, side] for side in DIRECTIONS}


def _name_tasks(canvas: Canvas, jobs: Sequence[Json]) -> None:
    """A place in a file of events is only a line, so its dataset is shown with the jobs that use it."""
    users = defaultdict(list)
    for job in jobs:
        for index in _uses(job):
            users[f"d{index}"].append({"dag": job["dag"], "task": job["task"] or job["name"]})
    for key, node in canvas.nodes.items():
        if key in users and not any(location["task"] for location in node["places"]):
            node["lines"] = [f"{location['file']}:{location['line']}" for location in node["places"]]
            node["places"] = users[key][:MAX_LOCATIONS]
