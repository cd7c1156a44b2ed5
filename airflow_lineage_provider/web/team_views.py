"""The views for a whole team: the overview, and the lists of coverage and findings behind its figures."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache

import msgspec

from airflow_lineage_provider.api.known_tasks import known_tasks
from airflow_lineage_provider.catalog import Catalog, TaskRow, task_row
from airflow_lineage_provider.check.coverage import STATUSES, Coverage
from airflow_lineage_provider.model import Json
from airflow_lineage_provider.model.json import time_json
from airflow_lineage_provider.report import coverage as coverage_report
from airflow_lineage_provider.report import findings as findings_report
from airflow_lineage_provider.report.coverage import NO_OPERATOR, NO_OWNER
from airflow_lineage_provider.report.html.nodes import node_id
from airflow_lineage_provider.web.history_views import LOAD_KINDS
from airflow_lineage_provider.web.states import latest
from airflow_lineage_provider.web.views import Dags, Metadata, narrowed, page_of

NO_DAG = "(no DAG)"
VALIDATED_AT_ONCE = 1000
"""One request validates up to so many of the tasks that have run since the last report."""

_ROWS = 20
_TREND_DAYS = 30


def overview(catalog: Catalog, dags: Dags, airflow: Metadata, dag: str = "") -> Json:
    dags = narrowed(dags, dag)
    tasks, basis = _tasks(catalog, dags, airflow)
    totals: Counter[str] = Counter()
    groups = {name: defaultdict[str, Counter[str]](Counter) for name in ("dags", "owners", "operators")}

    def add(what: str, dag: str, owners: Sequence[str], number: int) -> None:
        for counts in (
            totals,
            groups["dags"][dag],
            *(groups["owners"][each] for each in set(owners) or [NO_OWNER]),
        ):
            counts[what] += number

    for (dag_id, status, owners), number in Counter(
        (row.dag_id, row.status, row.owners) for row in tasks
    ).items():
        add(status, dag_id, msgspec.json.decode(owners), number)
    for row in tasks:
        groups["operators"][row.operator or NO_OPERATOR][row.status] += 1
    for job, record in catalog.findings.read(dag_ids=dags):
        add(record.finding.severity, job.dag or NO_DAG, job.owners, 1)
    today, backlogs = datetime.now(UTC).date().isoformat(), catalog.backlogs(dags)
    trend = catalog.coverage.trend(dags, _TREND_DAYS)
    now = {
        "tasks": len(tasks),
        "exempt": totals["exempt"],
        "covered": totals["linked"] + totals["unverified"],
    }
    return {
        "basis": basis,
        "counts": totals,
        "trend": trend and [*(each for each in trend if each["day"] < today), {"day": today} | now],
        **{key: [{"name": name, "counts": own[name]} for name in sorted(own)] for key, own in groups.items()},
        "has_runs": catalog.findings.count_recorded_jobs(dags) > 0,
        "checks": Counter(own[0].state for own in latest(catalog, dags, airflow, ["check"])),
        "loads": Counter(own[0].state for own in latest(catalog, dags, airflow, LOAD_KINDS)),
        "deliveries": {"sources": len(backlogs), "pending": sum(each.by_target.total() for each in backlogs)},
    }


def coverage(
    catalog: Catalog,
    dags: Dags,
    airflow: Metadata,
    dag: str = "",
    owner: str = "",
    operator: str = "",
    status: str = "",
    offset: int = 0,
) -> Json:
    """The counts are of the owner's and the operator's tasks, whatever their status."""
    tasks, basis = _tasks(catalog, narrowed(dags, dag), airflow)
    is_own = cache(lambda owners: not owner or owner in (msgspec.json.decode(owners) or [NO_OWNER]))
    by_status: dict[str, list[TaskRow]] = {each: [] for each in STATUSES}
    for row in sorted(tasks):
        if is_own(row.owners) and operator in ("", row.operator or NO_OPERATOR):
            by_status[row.status].append(row)
    listed = [row for each, rows in by_status.items() if status in ("", each) for row in rows]
    shown = [msgspec.json.decode(row.body) for row in listed[offset : offset + _ROWS]]
    counts = {each: len(rows) for each, rows in by_status.items()}
    return page_of(shown, offset, _ROWS, len(listed)) | {"counts": counts, "basis": basis}


def findings(
    catalog: Catalog, dags: Dags, dag: str = "", owner: str = "", severity: str = "", offset: int = 0
) -> Json:
    """The counts are of the DAG's and the owner's findings, whatever their severity."""
    found = [
        (job, record)
        for job, record in catalog.findings.read(dag_ids=dags)
        if dag in ("", job.dag or NO_DAG) and (not owner or owner in (job.owners or [NO_OWNER]))
    ]
    listed = [each for each in found if severity in ("", each[1].finding.severity)]
    shown = listed[offset : offset + _ROWS]
    entries = findings_report.document(shown)["findings"]
    rows = [entry | {"node": node_id(job.id)} for entry, (job, _) in zip(entries, shown, strict=True)]
    return page_of(rows, offset, _ROWS, len(listed)) | {
        "counts": Counter(record.finding.severity for _, record in found),
        "has_runs": catalog.findings.count_recorded_jobs(dags) > 0,
    }


def _tasks(catalog: Catalog, dags: Dags, airflow: Metadata) -> tuple[list[TaskRow], Json]:
    """The tasks of the coverage figure, and what it rests on."""
    known = known_tasks(catalog, dags, VALIDATED_AT_ONCE)
    ran = map(task_row, coverage_report.document(Coverage(known.ran))["tasks"])
    return [*known.reported, *ran], {
        "kind": "report" if known.reported_at else "too_many" if known.left_out else "runs",
        "at": known.reported_at and time_json(known.reported_at),
        "left_out": known.left_out,
        "unread": _unread(catalog, dags, airflow),
    }


def _unread(catalog: Catalog, dags: Dags, airflow: Metadata) -> list[Json]:
    """The DAG files that Airflow cannot import, and those that the last reports could not read."""
    found = [{"where": file} for file in airflow.broken_files(dags)]
    # A report reads the files of any DAG.
    reader = catalog.history.reader(None if dags is None else ())
    gone = catalog.gone.tasks(airflow.dags)
    last = {(each.dag_id, each.task_id, each.map_index): each.id for each in reader.stored("coverage")[::-1]}
    reports = reader.results([key for task, key in last.items() if task[:2] not in gone]).values()
    return found + list(
        {each["where"]: each for report in reports for each in report.result.get("problems", ())}.values()
    )
