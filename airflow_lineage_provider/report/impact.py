"""What a table or a column affects, as text, JSON or CSV."""

import csv
import io
from collections.abc import Iterator

from rich.text import Text

from airflow_lineage_provider.graph.impact import Impact, Reach
from airflow_lineage_provider.model import DatasetId, Job, Json
from airflow_lineage_provider.model.json import dataset_json
from airflow_lineage_provider.report.terminal import count, line, printable

NO_OWNER = "(no owner)"

_HEADER = "kind,depth,namespace,name,columns,origin,owners,direction,of,of_column\n"


def document(impact: Impact) -> Json:
    return {
        "dataset": dataset_json(impact.dataset),
        "column": impact.column,
        "direction": impact.direction,
        "datasets": [
            dataset_json(dataset) | {"depth": reach.depth, "columns": _columns(reach), "rows": reach.rows}
            for dataset, reach in _datasets(impact)
        ],
        "jobs": [
            {"name": job.name, "origin": job.origin, "owners": list(owners_of(job)), "depth": depth}
            for job, depth in impact.jobs
        ],
        "unseen_tasks": impact.unseen_tasks,
        "warnings": list(warnings(impact)),
    }


def lines(impact: Impact) -> Iterator[Text]:
    subject = f"{impact.dataset}, column {impact.column}" if impact.column else str(impact.dataset)
    yield line((f"{impact.direction.capitalize()} of {subject}", "bold"))
    if impact.datasets:
        yield from (line(), line(("Depth  Dataset", "dim")))
    for dataset, reach in _datasets(impact):
        yield line(f"{reach.depth:>5}  {dataset}", (f"  {_extent(reach)}" if impact.column else "", "cyan"))
    if impact.jobs:
        yield from (line(), line(("Depth  Job", "dim")))
    for job, depth in impact.jobs:
        yield line(
            f"{depth:>5}  {job.name}", (f"  {job.origin}; {', '.join(owners_of(job)) or 'no owner'}", "dim")
        )
    yield line()
    yield from (line((warning, "yellow")) for warning in warnings(impact))
    owners = sorted({owner for job, _ in impact.jobs for owner in owners_of(job)})
    told = f" Owners: {', '.join(owners)}." if owners else ""
    yield line(f"{count(len(impact.datasets), 'dataset')} and {count(len(impact.jobs), 'job')}.{told}")


def csv_text(impact: Impact, owner: str = "") -> str:
    """A line for each dataset, and then for each job, or each of one owner. Each says what it is about."""
    subject = impact.direction, impact.dataset, impact.column or ""
    rows = [
        *(
            ("dataset", reach.depth, *dataset, _extent(reach) if impact.column else "", "", "")
            for dataset, reach in _datasets(impact)
        ),
        *(
            ("job", depth, job.namespace or "", job.name, "", job.origin, ", ".join(owners_of(job)))
            for job, depth in impact.jobs
            if not owner or owner in (owners_of(job) or [NO_OWNER])
        ),
    ]
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerows([_as_text(str(cell)) for cell in (*row, *subject)] for row in rows)
    return _HEADER + text.getvalue()


def owners_of(job: Job) -> tuple[str, ...]:
    """A received process names a team in place of owners."""
    return job.owners or ((job.team,) if job.team else ())


def _datasets(impact: Impact) -> list[tuple[DatasetId, Reach]]:
    return sorted(impact.datasets.items(), key=lambda each: (each[1].depth, each[0]))


def _columns(reach: Reach) -> list[str] | None:
    return None if reach.table_level else sorted(reach.columns.values())


def _extent(reach: Reach) -> str:
    if reach.table_level:
        return "any column: only table lineage is known"
    return ", ".join([*sorted(reach.columns.values()), *["which rows it has"] * reach.rows])


def warnings(impact: Impact) -> Iterator[str]:
    if not impact.is_column_known:
        advice = f"Did you mean {impact.close_column!r}?" if impact.close_column else "Check its spelling."
        yield f"No job's column lineage names {impact.column!r} in this dataset. {advice}"
    if impact.unseen_tasks:
        yield (
            f"{count(impact.unseen_tasks, 'task')} could not be looked into, or only in part, so more may be "
            "affected. `airflow-lineage coverage --tasks` lists each."
        )
    yield from impact.unknown


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    cell = printable(cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
