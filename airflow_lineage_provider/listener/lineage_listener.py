"""The listener that the plugin registers."""

import logging
from typing import TYPE_CHECKING, Any

from airflow_lineage_provider.compat import hookimpl
from airflow_lineage_provider.compat.features import missing_features
from airflow_lineage_provider.compat.tasks import forget_hook_lineage, running_task
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.faults import contained, without_gc
from airflow_lineage_provider.listener.dag_events import clean_dag_events

if TYPE_CHECKING:
    from airflow_lineage_provider.listener.recording import TaskRecording
    from airflow_lineage_provider.listener.task_check import TaskCheck
    from airflow_lineage_provider.model import RunState

log = logging.getLogger(__name__)


class LineageListener:
    """Checks a task's datasets just before OpenLineage emits each event, and records them after the last.

    A hook declares only the argument that every version of Airflow passes.
    """

    def __init__(self) -> None:
        self._check: TaskCheck | None = None
        self._recording: TaskRecording | None = None
        self._sees_lineage: bool | None = None
        self._has_said_limits = False

    @hookimpl(tryfirst=True)
    def on_dag_run_success(self) -> None:
        clean_dag_events()

    @hookimpl(tryfirst=True)
    def on_dag_run_failed(self) -> None:
        clean_dag_events()

    @hookimpl(tryfirst=True)
    def on_dag_run_running(self) -> None:
        """The scheduler says what this Airflow is too old for, so that no task's log has to repeat it."""
        clean_dag_events()
        if not self._has_said_limits:
            self._has_said_limits = True
            with contained("list what this Airflow lacks"):
                for limit in missing_features():
                    log.info("A limit of airflow-lineage-provider on this Airflow: %s", limit)

    @hookimpl(tryfirst=True)
    def on_task_instance_running(self, task_instance: Any) -> None:
        self.before_stopping()
        if self._check:
            # Under `dags test`, tasks share a process, and each would get the lineage of those before it.
            with contained("forget the hooks' lineage of the task before"):
                forget_hook_lineage()
        self._check = self._recording = None
        with contained("check the declared datasets"), without_gc():
            if check := self._check_for(task_instance):
                check.read_declared()
                check.block_on_errors()
                check.prepare_sql()

    @hookimpl(trylast=True, specname="on_task_instance_running")
    def start_capture(self) -> None:
        """After the START event, whose queries are not the task's."""
        with contained("start capture"):
            if self._check:
                self._check.start_capture()

    @hookimpl
    def before_stopping(self) -> None:
        with contained("stop capture"):
            if self._check:
                self._check.drop_capture()

    @hookimpl(tryfirst=True)
    def on_task_instance_success(self, task_instance: Any) -> None:
        self._finish(task_instance, has_succeeded=True)

    @hookimpl(tryfirst=True)
    def on_task_instance_failed(self, task_instance: Any) -> None:
        self._finish(task_instance)

    @hookimpl(tryfirst=True, optionalhook=True)
    def on_task_instance_skipped(self, task_instance: Any) -> None:
        self._finish(task_instance)

    @hookimpl(trylast=True, specname="on_task_instance_success")
    def record_success(self) -> None:
        self._record("success")

    @hookimpl(trylast=True, specname="on_task_instance_failed")
    def record_failure(self) -> None:
        self._record("failed")

    @hookimpl(trylast=True, specname="on_task_instance_skipped", optionalhook=True)
    def record_skip(self) -> None:
        self._record("skipped")

    def _record(self, state: "RunState") -> None:
        recording, self._recording = self._recording, None
        with contained("record the task's lineage"), without_gc():
            if recording:
                recording.record(state)

    def _finish(self, task_instance: Any, *, has_succeeded: bool = False) -> None:
        with contained("read what was captured"):
            if self._check:
                self._check.finish_capture(has_succeeded=has_succeeded)
        with contained("check the declared datasets"):
            if check := self._check_for(task_instance):
                check.read_declared(has_succeeded=has_succeeded)
            else:
                clean_dag_events()

    def _check_for(self, task_instance: Any) -> "TaskCheck | None":
        """A task can also fail before it starts, as it does when a template of its own is wrong."""
        task = running_task(task_instance)
        if self._check and self._check.task is not task:
            self._check = self._recording = None
        if task is not None and self._check is None:
            # Airflow loads the plugin in every one of its processes; only those that run a task need these.
            from airflow_lineage_provider.listener import hook_points
            from airflow_lineage_provider.listener.task_check import TaskCheck

            if self._sees_lineage is None:
                self._sees_lineage = hook_points.attach(self._on_lineage, self._on_event, self._on_sent)
            self._check = TaskCheck(task_instance, sees_lineage=self._sees_lineage)
            self._recording = _recording(task_instance, self._check)
        return self._check

    def _on_lineage(self, lineage: Any) -> Any:
        return self._check.review_lineage(lineage) if self._check else lineage

    def _on_event(self, event: Any) -> Any:
        return self._check.review_event(event) if self._check else event

    def _on_sent(self, event: Any) -> None:
        if self._recording:
            self._recording.note(event)


def _recording(task_instance: Any, check: "TaskCheck") -> "TaskRecording | None":
    from airflow_lineage_provider import settings

    with contained("start recording the task's lineage"):
        try:
            if settings.records_tasks():
                from airflow_lineage_provider.listener.recording import TaskRecording

                return TaskRecording(task_instance, check)
        except LineageError as error:
            log.warning("%s The task's lineage is not recorded.", error)
    return None
