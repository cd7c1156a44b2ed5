"""Validates runs, which no one event shows whole: their first and last events, and whose runs they are."""

import re
from collections.abc import Iterator
from functools import lru_cache

from airflow_lineage_provider.model import Finding, Json, Location
from airflow_lineage_provider.model.tree import get, list_at, text_at
from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.validation.backends import backend_of
from airflow_lineage_provider.validation.engine.policy import Policy
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.steps import quoted, shown

_FINAL = ("COMPLETE", "FAIL", "ABORT")
# A UUID, or the ID of a Trino query.
_ID = re.compile(r"(?i)[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}|20[0-9]{6}_[0-9]{6}_[0-9]{5}_\w{5}")
_DATE = re.compile(r"(?i)(?<![0-9])20[0-9]{2}[-_]?[01][0-9][-_]?[0-3][0-9](?:[T_ -]?[0-9:_]{4,8})?(?![0-9])")

_Job = tuple[str, str]
"""A namespace and a name. The namespace is empty where it is not known."""


RUN_WITHOUT_START = rule(
    "run-without-start",
    "warning",
    "A run in an events file has no START event.",
    bad="COMPLETE alone",
    good="START, then COMPLETE",
)
RUN_WITHOUT_END = rule(
    "run-without-end",
    "warning",
    "A run in an events file has no COMPLETE, FAIL or ABORT event.",
    bad="START alone",
    good="START, then COMPLETE",
)
RUN_ID_SHARED = rule(
    "run-id-shared",
    "warning",
    "The events of one run ID name two jobs.",
    bad="`eu.load` and `us.load` with one run ID",
    good="a new run ID for each run",
)
PARENT_JOB_MISMATCH = rule(
    "parent-job-mismatch",
    "warning",
    "A parent facet names another job than that run's own events do.",
    bad="parent `etl` `orders.load`, for a run of `default` `orders.load`",
    good="the namespace and name of the parent's own events",
)
JOB_NAME_VARIES = rule(
    "job-name-varies",
    "warning",
    "Two jobs' names differ only in a date or a UUID, so each run makes a new job.",
    bad="`load_2025-03-01`, then `load_2025-03-02`",
    good="`load` in both",
)
STREAM_WITHOUT_OUTPUT = rule(
    "stream-without-output",
    "warning",
    "A batch of a stream names no output, so its lineage may end too early.",
    bad="Spark's `foreachBatch`, whose writes are other jobs with no input",
    good="a sink of the stream itself",
)


@lru_cache(maxsize=4096)
def steady_name(name: str) -> str:
    """A job's name with its dates and IDs blanked out."""
    return _DATE.sub("\0", _ID.sub("\0", name))


class JobFaults:
    """Notices jobs whose lineage a backend cannot follow. Each event of such a job has the finding."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.names: dict[_Job, str] = {}
        """The first name of the jobs that have a date or an ID in theirs, by namespace and steady name."""

    def saw(self, event: Json) -> Iterator[Finding]:
        namespace, name = _job(event)
        steady = steady_name(name)
        if steady != name and (first := self.names.setdefault((namespace, steady), name)) != name:
            message = f"the job {quoted(first)} and others differ only in a date or an ID"
            yield from self._policy.finding(JOB_NAME_VARIES, message, "keep one name for every run of a job")
        only_reads = event.get("inputs") and not event.get("outputs")
        if only_reads and event.get("eventType") == "COMPLETE" and _is_stream(event):
            message = (
                f"the stream {quoted(name)} names no output, "
                "so its inputs may feed what other jobs of its application write"
            )
            fix = "write with a sink of the stream, or declare both ends on the task that starts it"
            yield from self._policy.finding(STREAM_WITHOUT_OUTPUT, message, fix)


class Runs:
    """Notices run IDs and job names that disagree, and runs that lack a START or a final event.

    A backend links a run's datasets only with both. Events may come in any order, and from several files.
    """

    def __init__(self, policy: Policy) -> None:
        self._policy, self._backend = policy, backend_of(policy)
        self._jobs: dict[_Job, _Job] = {}
        self._job_of_run: dict[int, _Job] = {}
        self._also_in: set[tuple[int, _Job]] = set()
        self._parents: dict[tuple[int, _Job], Location] = {}
        self._faults = JobFaults(policy)
        self._with_datasets: set[tuple[int, str]] = set()
        self._open: dict[str, tuple[Location, str, bool, bool]] = {}
        """Where each run that is not yet whole was first seen, its job, and whether it started and ended."""
        # Spark repeats COMPLETE, so a whole run must be remembered. Its hash is the least that will do.
        self._whole: set[int] = set()

    def saw(self, event: Json, location: Location) -> Iterator[Finding]:
        """What this event shows, with those before it."""
        run_id, job = text_at(event, "run", "runId"), _job(event)
        if run_id and hash(run_id) not in self._whole:
            self._note_ends(run_id, job[1], event, location)
        if not run_id or not job[1]:
            return
        yield from self._faults.saw(event)
        run, job = hash(run_id), self._jobs.setdefault(job, job)
        if (first := self._job_of_run.setdefault(run, job)) != job and (run, job) not in self._also_in:
            self._also_in.add((run, job))
            message = f"the run {quoted(run_id)} belongs to both {shown(first)} and {shown(job)}"
            fix = "give each run its own ID, and keep the job's name for all of a run's events"
            yield from self._policy.finding(RUN_ID_SHARED, message, fix)
        parent = get(event, "run", "facets", "parent")
        if (parent_id := text_at(parent, "run", "runId")) and all(claimed := _job(parent)):
            self._parents.setdefault((hash(parent_id), claimed), location)
        if self._backend:
            yield from self._backend.check_ending(event, self._sides_left_out(run, event), self._policy)

    def findings(self) -> Iterator[tuple[Location, list[Finding]]]:
        """What only the end of the input shows, since a parent's events may come last."""
        finding = self._policy.finding
        for run_id, (location, job, started, ended) in self._open.items():
            subject = f"the run {redact(run_id)} of {redact(job)!r} has no"
            fix = "with the same run ID, or add the file that holds it"
            if not started:
                yield location, finding(RUN_WITHOUT_START, f"{subject} START event", f"emit START {fix}")
            if not ended:
                message = f"{subject} COMPLETE, FAIL or ABORT event"
                yield location, finding(RUN_WITHOUT_END, message, f"emit one {fix}")
        for (run, claimed), location in self._parents.items():
            own = self._job_of_run.get(run, claimed)
            if own != claimed and (run, claimed) not in self._also_in:
                message = f"the parent facet names {shown(claimed)}, but that run is one of {shown(own)}"
                fix = "give the parent's own namespace and name, or a backend makes a second job for it"
                yield location, finding(PARENT_JOB_MISMATCH, message, fix)

    def _note_ends(self, run_id: str, job: str, event: Json, location: Location) -> None:
        kind = event.get("eventType")
        location, job, started, ended = self._open.get(run_id) or (location, job, False, False)
        # A stream need not end.
        started, ended = started or kind == "START", ended or kind in _FINAL or _is_stream(event)
        self._open[run_id] = location, job, started, ended
        if started and ended:
            del self._open[run_id]
            self._whole.add(hash(run_id))

    def _sides_left_out(self, run: int, event: Json) -> list[str]:
        """For a COMPLETE event, the sides that it lacks and an earlier event of its run had."""
        given = {(run, side): bool(list_at(event, side)) for side in ("inputs", "outputs")}
        if event.get("eventType") not in _FINAL:
            self._with_datasets.update(key for key, has in given.items() if has)
            return []
        left_out = [key[1] for key, has in given.items() if not has and key in self._with_datasets]
        self._with_datasets.difference_update(given)
        return left_out if event["eventType"] == "COMPLETE" else []


def _is_stream(event: Json) -> bool:
    return text_at(event, "job", "facets", "jobType", "processingType") == "STREAMING"


def _job(holder: object) -> _Job:
    return text_at(holder, "job", "namespace"), text_at(holder, "job", "name")
