"""Takes out of a task's lineage what a stand-in may have decided, and whatever shows a secret."""

from typing import Any

from msgspec.structs import replace

from airflow_lineage_provider import gaps
from airflow_lineage_provider.extraction.lookups import Lookups
from airflow_lineage_provider.extraction.sql_operators import operator_class
from airflow_lineage_provider.model import Gap, StandIn, TaskLineage

_LINEAGE = ("inputs", "outputs", "columns", "dataset_facets", "known_by", "writes", "reads")


def withheld(task: Any, lineage: TaskLineage, branched_on: StandIn | None, lookups: Lookups) -> TaskLineage:
    """`branched_on` is a stand-in that decided something in the task's file."""
    lineage, show = _without_guesses(task, lineage, branched_on, lookups), lookups.shown
    job = lineage.job
    names = {
        key: show(text)
        for key in ("name", "dag", "task", "description", "exempt")
        if (text := getattr(job, key))
    }
    job, declared = (
        replace(each, **names, owners=tuple(map(show, job.owners))) for each in (job, lineage.declared)
    )
    return replace(lineage, job=job, declared=declared)


def _without_guesses(
    task: Any, lineage: TaskLineage, branched_on: StandIn | None, lookups: Lookups
) -> TaskLineage:
    if branched_on and (lineage.datasets or lineage.problems):
        return _without_lineage(lineage, gaps.unknown_gap("which branch its file takes", branched_on))
    if lookups.has_secrets and (holder := lookups.secret_in(_texts(lineage))):
        message = f"a name holds a secret of {holder!r}, so it is not shown"
        return _without_lineage(lineage, gaps.RUN_ONLY.gap(message, fix="leave the secret out of the name"))
    if stand_in := getattr(operator_class(task), "stand_in", None):
        gap = gaps.unknown_gap("its operator", stand_in)
        own = (each for each in lineage.job.gaps if each.code != gaps.UNKNOWN_OPERATOR.code)
        found = () if lineage.job.exempt else (gap, *own)
        return replace(
            lineage, job=replace(lineage.job, gaps=found), declared=replace(lineage.declared, gaps=found)
        )
    return lineage


def _texts(lineage: TaskLineage) -> str:
    """All that it says of datasets, less the credentials that are found by their form."""
    findings = [(each.message, each.fix) for each in lineage.findings]
    job, names = lineage.declared, [each.name for each in lineage.datasets]
    return repr((names, job.columns, job.writes, job.reads, job.gaps, findings))


def _without_lineage(lineage: TaskLineage, gap: Gap) -> TaskLineage:
    nothing: dict[str, Any] = dict.fromkeys(_LINEAGE, ())
    job = replace(lineage.job, gaps=(gap,), **nothing)
    return TaskLineage(job, job)
