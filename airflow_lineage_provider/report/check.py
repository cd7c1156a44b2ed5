"""The result of a check, as JSON."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import to_builtins

from airflow_lineage_provider.check import CheckResult, DatasetResult
from airflow_lineage_provider.linking import Link
from airflow_lineage_provider.model import Job, JobId, Location
from airflow_lineage_provider.model.json import finding_json

STATUSES = ("linked", "unlinked", "ambiguous", "out_of_scope")

_AFTER_REPAIR = ("status", "asset_uid", "reason", "message")
_WORST_FIRST = {"error": 0, "warning": 1, None: 2}


def document(result: CheckResult, limit: int | None = None) -> dict[str, Any]:
    """`limit` cuts each list to its worst entries. The summary still counts them all."""
    datasets = result.datasets
    kept = _worst([each.severity for each in datasets], limit)
    problems = [result.problems[at] for at in _worst([each.severity for each in result.problems], limit)]
    sides: defaultdict[tuple[JobId, str], list[int]] = defaultdict(list)
    for number, index in enumerate(kept):
        for side, users in (("inputs", datasets[index].readers), ("outputs", datasets[index].writers)):
            for job_id in users:
                sides[job_id, side].append(number)
    jobs = (_job(job, sides[job.id, "inputs"], sides[job.id, "outputs"]) for job in result.jobs)
    baseline = {"known": result.known, "mended": to_builtins(result.mended)}
    backend = {"name": result.backend, "datasets": to_builtins(result.appearances[:limit])}
    return {
        "summary": summary(result) | {"omitted": len(datasets) - len(kept)},
        "datasets": [dataset_entry(datasets[index]) for index in kept],
        "jobs": [job for job in jobs if job["inputs"] or job["outputs"]][:limit],
        "problems": [
            finding_json(problem)
            | {"where": str(problem.location), "place": (problem.location or Location())._asdict()}
            for problem in problems
        ],
        **({} if result.known is None else {"baseline": baseline}),
        **({"backend": backend} if result.backend else {}),
    }


def summary(result: CheckResult) -> dict[str, Any]:
    findings = Counter[str](finding.severity for each in result.datasets for finding in each.findings)
    severities = findings + result.problem_counts
    statuses = Counter[str](each.link.status for each in result.datasets if each.link)
    return {
        "passed": result.passed,
        "events": result.events,
        "datasets": len(result.datasets),
        "errors": severities["error"],
        "warnings": severities["warning"],
        "catalog": result.has_catalog,
        **{status: statuses[status] for status in STATUSES},
    }


def _worst(severities: Sequence[str | None], limit: int | None) -> list[int]:
    """The indexes to keep, in their first order."""
    return sorted(sorted(range(len(severities)), key=lambda index: _WORST_FIRST[severities[index]])[:limit])


def dataset_entry(checked: DatasetResult) -> dict[str, Any]:
    return {
        "namespace": checked.namespace,
        "name": checked.name,
        "where": _where(checked.locations),
        "places": [location._asdict() for location in checked.locations],
        "occurrences": checked.occurrences,
        "columns": [{"name": name, "type": kind} for name, kind in checked.columns],
        "findings": [
            finding_json(finding) | {"where": _where(locations)}
            for finding, locations in checked.findings.items()
        ],
        "repaired": checked.repaired,
        "builder_call": checked.builder_call,
        "link": checked.link and _link(checked.link, checked),
    }


def _link(link: Link, checked: DatasetResult) -> dict[str, Any]:
    after = checked.link_after_repair
    return vars(link) | {
        "comparisons": [dict(vars(comparison)) for comparison in link.comparisons],
        "near_misses": list(link.near_misses),
        "candidates": list(link.candidates),
        "severity": checked.link_severity,
        "after_repair": after and {key: getattr(after, key) for key in _AFTER_REPAIR},
    }


def _job(job: Job, inputs: list[int], outputs: list[int]) -> dict[str, Any]:
    """Its datasets are indexes into the document's."""
    about = {"namespace": job.namespace, "name": job.name, "dag": job.dag, "task": job.task, "sql": job.sql}
    return about | {"inputs": inputs, "outputs": outputs}


def _where(locations: Iterable[Location]) -> list[str]:
    return [str(location) for location in locations]
