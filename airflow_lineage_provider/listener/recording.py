"""Records a task's lineage in the catalog, after its last event has been sent."""

import logging
import tempfile
import threading
import time
from datetime import UTC, datetime
from typing import Any

import msgspec

from airflow_lineage_provider import settings
from airflow_lineage_provider.compat import Stats
from airflow_lineage_provider.compat.tasks import dag_run_start
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.graph import union
from airflow_lineage_provider.ingest.openlineage.events import (
    event_state,
    read_job,
    with_lineage,
)
from airflow_lineage_provider.listener.faults import contained
from airflow_lineage_provider.listener.task_check import TaskCheck
from airflow_lineage_provider.model import Finding, Job, Observation, Run, RunState
from airflow_lineage_provider.validation import Policy
from airflow_lineage_provider.validation.carried import read_findings

log = logging.getLogger(__name__)

_Emitted = tuple[Job, RunState, tuple[Finding, ...]]


class TaskRecording:
    """One try of one task."""

    def __init__(self, task_instance: Any, check: TaskCheck) -> None:
        self._task_instance, self._check = task_instance, check
        # OpenLineage builds and sends each event in a forked child, which leaves what it sent in this file.
        self._emitted = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115

    def note(self, event: Any) -> None:
        """Remember an event that has been sent: the task's own, or that of a query that it ran."""
        emitted = read_job(event), event_state(event), tuple(read_findings(event))
        self._emitted.write(msgspec.json.encode(emitted) + b"\n")

    def record(self, state: RunState) -> None:
        """Waits for the catalog no longer than `[lineage_provider] record_timeout`."""
        try:
            with self._emitted:
                seconds = settings.number("record_timeout")
                deadline = time.monotonic() + seconds
                # Only this thread may ask Airflow for a connection.
                arguments = catalog_location(), self._observation(state), self._check.policy, seconds
        except LineageError as error:
            _give_up(str(error))
            return
        writer = threading.Thread(target=_write, args=arguments, name="lineage-recording", daemon=True)
        writer.start()
        writer.join(deadline - time.monotonic())
        if writer.is_alive():
            _give_up(f"The catalog did not answer within {seconds:g} s.")

    def _observation(self, state: RunState) -> Observation:
        task_instance, task = self._task_instance, self._check.task
        job = Job(
            f"{task.dag_id}.{task.task_id}",
            (),
            (),
            owners=_owners(task.dag),
            origin="task",
            namespace=settings.job_namespace(),
            dag=task.dag_id,
            task=task.task_id,
        )
        self._emitted.seek(0)
        # A child that was killed may have left half a line.
        events = [msgspec.json.decode(line, type=_Emitted) for line in self._emitted.read().split(b"\n")[:-1]]
        has_ended = any(each.name == job.name and state != "running" for each, state, _ in events)
        if has_ended:
            events = [event for event in events if event[1] != "running"]
        else:
            events.append(
                (with_lineage(job, *self._check.declared_sides()), state, self._check.declared_findings)
            )
        # Airflow reports a hook's queries as jobs of their own. The task's own SQL and description come last.
        events.sort(key=lambda event: event[0].name == job.name)
        lineage = union([*(each for each, _, _ in events), job])

        map_index = -1 if task_instance.map_index is None else task_instance.map_index
        context = task_instance.get_template_context() if map_index >= 0 else {}
        run = Run(
            task_instance.run_id,
            state,
            datetime.now(UTC),
            started_at=dag_run_start(task_instance),
            try_number=task_instance.try_number,
            map_index=map_index,
            map_length=context.get("expanded_ti_count"),
            is_whole=True,
            # If the last event was lost, so was what an extractor would have found.
            is_checked=self._check.is_on and (has_ended or len(events) == 1),
        )
        return Observation(lineage, run, tuple(finding for _, _, findings in events for finding in findings))


def _owners(dag: Any) -> tuple[str, ...]:
    """Airflow's default owner counts only where a DAG names no other."""
    owners = {name.strip() for name in str(dag.owner).split(",")} - {""}
    return tuple(sorted(owners - {"airflow"} or owners))


def _write(location: str, seen: Observation, policy: Policy, seconds: float) -> None:
    with contained("record the task's lineage"):
        try:
            from airflow_lineage_provider.catalog import Catalog
            from airflow_lineage_provider.catalog.file import is_catalog_file

            if not is_catalog_file(location):
                with Catalog(location, create=True, policy=policy, wait=seconds) as catalog:
                    catalog.observed.record([seen], settings.retention())
        except (LineageError, OSError) as error:
            _give_up(str(error))


def _give_up(reason: str) -> None:
    log.warning("The task's lineage was not recorded. The task and its events are not affected. %s", reason)
    Stats.incr("lineage_provider.not_recorded")
