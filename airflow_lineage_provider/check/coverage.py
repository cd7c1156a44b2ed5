"""Says, for every task, whether its lineage links, and if not what to do next."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Literal

from more_itertools import map_reduce
from msgspec import Struct
from msgspec.structs import replace

from airflow_lineage_provider import gaps
from airflow_lineage_provider.graph.completion import completed
from airflow_lineage_provider.graph.definitions import created
from airflow_lineage_provider.linking import Link, Linker
from airflow_lineage_provider.model import (
    SIDES,
    DatasetId,
    Finding,
    FindingRecord,
    Gap,
    Job,
    StandIn,
    TaskLineage,
    UnreadFile,
)
from airflow_lineage_provider.model.json import dataset_json
from airflow_lineage_provider.model.tree import dataset_id
from airflow_lineage_provider.validation import Policy
from airflow_lineage_provider.validation.engine.declared import DROPPED_BY_AIRFLOW
from airflow_lineage_provider.validation.rules.columns import SQL_NOT_REPORTED
from airflow_lineage_provider.validation.rules.links import LINK_RULES

CoverageStatus = Literal["linked", "unverified", "broken", "missing", "exempt"]
STATUSES: tuple[CoverageStatus, ...] = ("broken", "missing", "unverified", "linked", "exempt")


class TaskCoverage(Struct, frozen=True):
    task: TaskLineage
    status: CoverageStatus
    reason: str | None = None
    next_step: str | None = None
    is_unknown_operator: bool = False
    """Whether all that is wrong is that nothing knows its operator."""

    @property
    def is_covered(self) -> bool:
        return self.status in ("linked", "unverified")


@dataclass(frozen=True)
class Coverage:
    tasks: Sequence[TaskCoverage]
    unread: Sequence[UnreadFile] = ()
    """Their tasks are in no figure."""
    stand_ins: Mapping[StandIn, int] = field(default_factory=dict)
    """Each with the number of files that need it."""

    def count(self, *statuses: CoverageStatus) -> int:
        return sum(each.status in statuses for each in self.tasks)

    @property
    def covered(self) -> int:
        return self.count("linked", "unverified")

    @property
    def complete(self) -> int:
        return sum(each.is_covered and not each.task.job.gaps for each in self.tasks)

    @property
    def counted(self) -> int:
        return len(self.tasks) - self.count("exempt")

    @property
    def share(self) -> float | None:
        """The percentage of the tasks that are covered, exempt ones aside. None if there are no others."""
        return 100 * self.covered / self.counted if self.counted else None

    def reaches(self, percent: float) -> bool:
        """Whether it is known to be at least this. It is not where a DAG file could not be read."""
        return not self.unread and bool(self.tasks) and (self.share is None or self.share >= percent)

    def by(self, keys: Callable[[Job], Iterable[str]]) -> dict[str, "Coverage"]:
        """The coverage of each DAG, owner or operator, in the order of their names."""
        pairs = ((key, each) for each in self.tasks for key in keys(each.task.job))
        return dict(sorted(map_reduce(pairs, itemgetter(0), itemgetter(1), Coverage).items()))


def with_runs(
    in_files: Sequence[TaskLineage] | None,
    recorded: Sequence[Job],
    findings: Iterable[tuple[Job, FindingRecord]],
) -> list[TaskLineage]:
    """The tasks of the files, each completed by its runs where the file cannot tell.

    With None, the recorded ones.
    """
    found = map_reduce(findings, lambda each: each[0].id, lambda each: each[1].finding)
    ran = {
        (job.dag, job.task): TaskLineage(job, job, problems=tuple(found.get(job.id, ())), has_run=True)
        for job in recorded
    }
    if in_files is None:
        return list(ran.values())
    return [_completed(task, ran.get((task.job.dag, task.job.task))) for task in in_files]


def _completed(task: TaskLineage, ran: TaskLineage | None) -> TaskLineage:
    """The findings of a run count only where its datasets do."""
    whole = completed(task, ran.job if ran else None)
    if not ran or not whole.has_run or not ran.job.datasets:
        return whole
    own = (
        each
        for each in task.findings
        if each.code != SQL_NOT_REPORTED.code or "capture" not in ran.job.known_by
    )
    return replace(whole, datasets=(), problems=(*own, *ran.problems))


def validate_tasks(tasks: Sequence[TaskLineage], linker: Linker | None, policy: Policy) -> list[TaskCoverage]:
    """With no linker, no dataset can be verified."""
    verdicts: dict[tuple[DatasetId, str], Link] = {}
    made = created(tasks)

    def links(task: TaskLineage, linker: Linker) -> dict[DatasetId, Link]:
        facets = {dataset_id(said): said.facets for said in task.job.dataset_facets}
        found = {}
        for dataset in task.job.datasets:
            if (key := (dataset, repr(facets.get(dataset)))) not in verdicts:
                verdicts[key] = linker.link(dataset_json(dataset) | {"facets": facets.get(dataset, {})})
            found[dataset] = link = verdicts[key]
            if dataset in made and link.reason == "no_asset" and linker.has_place_for(dataset):
                found[dataset] = Link(
                    status="out_of_scope", source_type=link.source_type, message="a task creates it"
                )
        templates = (each.name for each in task.datasets if each.gap)
        return found | {name: misplaced for name in templates if (misplaced := linker.link_template(name))}

    return [
        TaskCoverage(task, "exempt", task.job.exempt)
        if task.job.exempt
        else _with_repairs(_validate(task, links(task, linker) if linker else {}, policy))
        for task in sorted(tasks, key=lambda task: task.job.name)
    ]


def _with_repairs(validated: TaskCoverage) -> TaskCoverage:
    """`check` validates a file as it is written, so say why a task that it fails is covered."""
    errors = sorted(
        {each.code for each in validated.task.findings if each.repaired and each.severity == "error"}
    )
    if validated.status == "broken" or not errors:
        return validated
    step = f"mend {', '.join(errors)} in the DAG, which only the listener's mode repairs for now"
    return replace(validated, next_step="; ".join(filter(None, (validated.next_step, step))))


def _validate(task: TaskLineage, links: dict[DatasetId, Link], policy: Policy) -> TaskCoverage:
    for finding in task.findings:
        if (
            not finding.repaired
            and finding.code not in task.job.silenced
            and (finding.severity == "error" or finding.code == DROPPED_BY_AIRFLOW.code)
        ):
            return TaskCoverage(task, "broken", f"{finding.code}: {finding.message}", finding.fix)
    for dataset, link in links.items():
        if link.code and link.code not in task.job.silenced and policy.finding(LINK_RULES[link.code], "", ""):
            hint = f" ({link.near_misses[0]})" if link.near_misses else ""
            return TaskCoverage(task, "broken", f"{link.code}: {dataset}: {link.message}{hint}", link.fix)

    # A gap that hides only a table's server comes last.
    hiding = (gap for gap in task.job.gaps if gap.hides_datasets)
    open_gaps = sorted(hiding, key=lambda gap: gap.code == gaps.UNRESOLVED_CONNECTION.code)
    if not any(map(task.names, SIDES)):
        gap = next(iter(open_gaps), gaps.UNKNOWN_OPERATOR.gap("it declares no dataset"))
        if task.has_run and all(gap.code == gaps.UNKNOWN_OPERATOR.code for gap in open_gaps):
            return TaskCoverage(task, "missing", "no successful run has shown any lineage", gap.fix, True)
        return TaskCoverage(task, "missing", gap.message, gap.fix, gap.code == gaps.UNKNOWN_OPERATOR.code)
    unreported = (each for each in task.problems if each.code == SQL_NOT_REPORTED.code and not each.repaired)
    whys: list[Gap | Finding] = [*open_gaps, *unreported]
    if whys:
        return TaskCoverage(task, "unverified", whys[0].message, whys[0].fix)
    if not links:
        return TaskCoverage(
            task, "unverified", "there are no crawled assets to link to", "run `airflow-lineage catalog sync`"
        )
    for dataset, link in links.items():
        if link.status != "linked" or any(each.outcome == "unknown" for each in link.comparisons):
            step = link.fix or "sync its connection into the catalog"
            return TaskCoverage(task, "unverified", f"{dataset}: {link.message}", step)
    return TaskCoverage(task, "linked")
