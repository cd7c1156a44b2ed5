"""Records a task's lineage in the catalog, after its last event has been sent."""

import logging
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
from msgspec.structs import replace

from airflow_lineage_provider import settings
from airflow_lineage_provider.compat import Stats, redact
from airflow_lineage_provider.compat.tasks import dag_run_of
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.events.findings_facet import read_findings
from airflow_lineage_provider.events.reader import (
    TEST_RUN,
    due_time,
    event_state,
    read_job,
    with_lineage,
)
from airflow_lineage_provider.extraction.fingerprint import with_fingerprint
from airflow_lineage_provider.extraction.jobs import dag_owners, task_job
from airflow_lineage_provider.faults import contained
from airflow_lineage_provider.graph import union
from airflow_lineage_provider.listener.pending import PendingRecords
from airflow_lineage_provider.listener.task_check import TaskCheck
from airflow_lineage_provider.model import Finding, Job, Observation, Run, RunState
from airflow_lineage_provider.validation import Policy

if TYPE_CHECKING:
    from airflow_lineage_provider.catalog import Recorder

log = logging.getLogger(__name__)


class _Emitted(NamedTuple):
    job: Job
    state: RunState
    findings: tuple[Finding, ...]
    is_checked: bool = True
    is_extracted: bool = False
    """Whether the job is the one that `extract` gave, and so has more than an event can say."""


class TaskRecording:
    """One try of one task."""

    def __init__(self, task_instance: Any, check: TaskCheck) -> None:
        self._task_instance, self._check = task_instance, check
        # Given the date of a real DAG run, `airflow tasks test` uses that run's ID.
        self._is_test = task_instance.run_id.startswith(TEST_RUN) or sys.argv[1:3] == ["tasks", "test"]
        self._written = Job("", (), ())
        """With the task's fingerprint, which is taken before its body can change an argument."""
        with contained("take the task's fingerprint"), check.budget:
            self._written = with_fingerprint(self._written, check.task, is_running=True)
        # OpenLineage builds and sends each event in a forked child, which leaves what it sent in this file.
        self._emitted = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115

    def note(self, event: Any) -> None:
        """Remember an event that has been sent: the task's own, or that of a query that it ran."""
        job, lineage = read_job(event), self._check.latest
        job = _as_found(job, lineage.job) if lineage else job
        findings = tuple(read_findings(event))
        emitted = _Emitted(job, event_state(event), findings, self._check.is_checked, bool(lineage))
        self._emitted.write(msgspec.json.encode(emitted) + b"\n")

    def record(self, state: RunState) -> None:
        """Write this task's record and then those that are waiting, for at most `record_timeout`."""
        with self._emitted:
            seen = self._observation(state)
        budget, pending, written = self._check.budget, PendingRecords(), list[Observation]()
        dag, run = self._check.task.dag, seen.run
        # A DAG run that was cleared may run an old version of its DAG.
        is_current = not (
            run.is_provisional or getattr(dag_run_of(self._task_instance), "clear_number", None)
        )

        def write(catalog: "Recorder") -> None:
            catalog.observed.record([seen], settings.retention())
            written.append(seen)
            pending.write(lambda waiting: catalog.observed.record([waiting], settings.retention()))
            if is_current and run.started_at:
                catalog.gone.update({dag.dag_id: dag.task_dict}, settings.job_namespace(), run.started_at)

        try:
            # Only this thread may ask Airflow for a connection.
            location, policy, seconds = catalog_location(), _policy(), budget.record_seconds
            budget.wait(lambda: _with_catalog(location, policy, seconds, write), seconds)
        except Exception as error:  # noqa: BLE001 - a secrets backend or a driver can raise anything
            if not written:
                _keep(pending, seen, error)

    def _observation(self, state: RunState) -> Observation:
        task_instance, task = self._task_instance, self._check.task
        job = task_job(task, settings.job_namespace(), dag_owners(task.dag))
        self._emitted.seek(0)
        # A child that was killed may have left half a line.
        events = [msgspec.json.decode(line, type=_Emitted) for line in self._emitted.read().split(b"\n")[:-1]]
        has_ended = any(each.job.name == job.name and each.state != "running" for each in events)
        if has_ended:
            events = _settled(events)
        else:
            found = self._check.without_event() if self._check.is_on else None
            declared = with_lineage(job, *self._check.unchecked_sides()) if not found else found.job
            if not found and declared.datasets:
                declared = replace(declared, known_by=("declared",))
            events.append(_Emitted(declared, state, self._check.declared_findings, is_extracted=True))
        # Airflow reports a hook's queries as jobs of their own. The task's own SQL and description come last.
        events.sort(key=lambda each: each.job.name == job.name)
        own = [each.job for each in events if each.is_extracted and each.job.name == job.name]
        lineage = union([*(each.job for each in events), own[-1] if own else job])
        lineage = replace(
            lineage, fingerprint=self._written.fingerprint, fingerprint_parts=self._written.fingerprint_parts
        )
        # If the last event was lost, so was what an extractor would have found.
        is_seen = (has_ended or len(events) == 1) and all(each.is_checked for each in events)

        map_index = -1 if task_instance.map_index is None else task_instance.map_index
        context = task_instance.get_template_context() if map_index >= 0 else {}
        dag_run = dag_run_of(task_instance)
        started = getattr(dag_run, "start_date", None)
        run = Run(
            task_instance.run_id,
            state,
            datetime.now(UTC),
            started_at=started and datetime.fromtimestamp(started.timestamp(), UTC),
            due_at=due_time(dag_run),
            is_provisional=self._is_test,
            try_number=task_instance.try_number,
            map_index=map_index,
            map_length=context.get("expanded_ti_count"),
            is_whole=True,
            is_checked=self._check.is_on and is_seen,
        )
        return Observation(lineage, run, tuple(finding for each in events for finding in each.findings))


def _as_found(sent: Job, found: Job) -> Job:
    """All that was found for an event. Under `warn` the event may lack tables, and have wrong edges."""
    # The event's texts come first, since Airflow has masked the secrets that it knows in them.
    texts = {
        name: getattr(sent, name) or (getattr(found, name) and redact(getattr(found, name)))
        for name in ("description", "sql")
    }
    facets = {(each.namespace, each.name): each for each in (*found.dataset_facets, *sent.dataset_facets)}
    return replace(found, name=sent.name, dataset_facets=tuple(facets.values()), **texts)


def _settled(events: list[_Emitted]) -> list[_Emitted]:
    """The last events, and of each START only the datasets that they lack.

    At START, the columns of a table that the task creates are not known yet.
    """
    ended = [each for each in events if each.state != "running"]
    said = {dataset for each in ended for dataset in each.job.datasets}
    written = {dataset for each in ended for dataset in each.job.outputs}
    started = [
        _Emitted(
            replace(job, columns=tuple(edge for edge in job.columns if edge.target not in written), gaps=()),
            state,
            tuple(finding for finding in findings if finding.dataset not in said),
        )
        for job, state, findings, *_ in events
        if state == "running"
    ]
    return [*started, *ended]


def _policy() -> Policy:
    """Not the task's: what one task silences must not change which names are one dataset."""
    try:
        return settings.policy()
    except LineageError:
        return Policy()


def _with_catalog(location: str, policy: Policy, seconds: float, write: Callable[[Any], None]) -> None:
    from airflow_lineage_provider.catalog import Recorder, is_catalog_file

    if not is_catalog_file(location):
        with closing(Recorder(location, policy, seconds)) as catalog:
            write(catalog)


def _keep(pending: PendingRecords, seen: Observation, error: Exception) -> None:
    # Any other message may quote a credential.
    reason = error if isinstance(error, LineageError | OSError) else f"{type(error).__name__} was raised."
    try:
        pending.keep(seen)
        outcome = f"yet. It waits in {pending.folder} for a later task."
        Stats.incr("lineage_provider.record_postponed")
    except (LineageError, OSError) as failure:
        outcome = f"and cannot be kept ({failure})."
        Stats.incr("lineage_provider.not_recorded")
    log.warning(
        "The task's lineage was not recorded %s The task and its events are not affected. %s", outcome, reason
    )
