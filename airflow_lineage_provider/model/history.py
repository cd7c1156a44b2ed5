"""What is remembered of the past: runs of jobs, results of operators, and rejected events."""

from datetime import date, datetime
from typing import Any, Literal

from msgspec import Struct

from airflow_lineage_provider.model.finding import Finding
from airflow_lineage_provider.model.job import Job
from airflow_lineage_provider.model.tree import get

RunState = Literal["running", "success", "failed", "skipped"]
ActivityState = Literal["failed", "partial", "success"]
"""A load is `partial` if it left rows out, or events unsent."""


class Run(Struct, frozen=True, omit_defaults=True):
    """One run of a job. For an Airflow task, it is one try of one map index."""

    id: str
    state: RunState
    at: datetime
    """When it ended, or when it was last heard of."""
    started_at: datetime | None = None
    """When its DAG run started."""
    try_number: int = 0
    map_index: int = -1
    map_length: int | None = None
    is_whole: bool = False
    """True where the listener saw it end. A run that is known from events may gain more of them."""
    is_continuous: bool = False
    """A streaming job never completes, so its lineage counts while it runs."""
    is_checked: bool = False
    """Only a run that was checked can close a finding."""
    finding_keys: tuple[int, ...] = ()
    """The findings that it has been counted for, so that its next event does not count again."""
    due_at: datetime | None = None
    """When its DAG run was due. It orders the runs of a task, since a Clear moves `started_at`."""
    parent: str = ""
    """The ID of the outermost run that it is a part of, unless it is a task's."""
    is_provisional: bool = False
    """A test, or a run that gave a time in the future. It counts as older than all others."""
    repeats_since: datetime | None = None
    """Where each run has a job name of its own, when the first job that did the same work ran."""
    started_by: str = ""
    """The name of the job whose run is `parent`."""

    @property
    def gives_lineage(self) -> bool:
        return self.state == "success" or self.is_continuous

    @property
    def is_statement(self) -> bool:
        """A manifest or a job event states lineage, and nothing ran. Its time stands in for an ID."""
        return self.id == self.at.isoformat()

    @property
    def order(self) -> tuple[bool, datetime, datetime, str]:
        began = min(self.due_at or self.started_at or self.at, self.at)
        return not self.is_provisional, began, self.at, self.id


class Observation(Struct, frozen=True):
    """What one run was seen to read and write."""

    job: Job
    run: Run
    findings: tuple[Finding, ...] = ()


class DayCoverage(Struct, frozen=True, forbid_unknown_fields=True):
    """How many of a DAG's tasks were covered on one day."""

    day: date
    dag: str
    tasks: int
    exempt: int
    covered: int


class FindingRecord(Struct, frozen=True):
    """A finding about a job, over all the runs that had it."""

    finding: Finding
    first_seen: datetime
    last_seen: datetime
    count: int = 1
    closed_at: datetime | None = None
    map_index: int = -1


class TaskRun(Struct, frozen=True):
    dag_id: str
    task_id: str
    run_id: str
    map_index: int = -1
    try_number: int = 0
    """0 where it was not noted."""


class Activity(Struct, frozen=True):
    """The result of one run of one of this provider's operators."""

    kind: str
    """`check`, `load`, `receive`, `sync` or `coverage`."""
    task: TaskRun
    at: datetime
    result: dict[str, Any]
    """Empty if the task failed before it had one."""
    error: str | None = None
    """Why the task failed, where the result does not say."""

    @property
    def state(self) -> ActivityState:
        result = self.result
        has_faults = (
            get(result, "summary", "passed") is False or result.get("errors") or result.get("refused")
        )
        if self.error or has_faults:
            return "failed"
        is_partial = result.get("skipped") or result.get("held") or get(result, "events", "pending")
        return "partial" if is_partial else "success"


class RejectedEvent(Struct, frozen=True):
    """A process event that was refused, kept so that it can be mended and sent again."""

    position: str
    payload: str
    code: str
    reason: str
    at: datetime
    dag_id: str | None = None
