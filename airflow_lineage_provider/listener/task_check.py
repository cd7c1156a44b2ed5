"""The listener's work for one try of one task, from before its START event to its last."""

import gc
import logging
import operator
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NoReturn

from airflow_lineage_provider.budget import Budget, OutOfTimeError
from airflow_lineage_provider.compat import AirflowFailException
from airflow_lineage_provider.compat.features import openlineage_is_off
from airflow_lineage_provider.compat.tasks import airflows_dataset
from airflow_lineage_provider.events.facet_writer import findings_facet
from airflow_lineage_provider.extraction import Context, Reported, extract
from airflow_lineage_provider.extraction.exemptions import exemption
from airflow_lineage_provider.extraction.merge import DatasetSet, event_sides, merge
from airflow_lineage_provider.extraction.options import MODE_PARAM
from airflow_lineage_provider.extraction.sql_operators import is_sql_task, reports_lineage
from airflow_lineage_provider.faults import contained
from airflow_lineage_provider.listener.hook_points import extractor_failure, parsed_call, runtime_outputs
from airflow_lineage_provider.listener.leaks import LeakSearch, redact_event
from airflow_lineage_provider.listener.reporter import Reporter
from airflow_lineage_provider.listener.task_datasets import TaskDatasets
from airflow_lineage_provider.model import SIDES, Finding, TaskLineage
from airflow_lineage_provider.model.tree import dataset_id, text_at, with_fields
from airflow_lineage_provider.producer import FINDINGS_FACET
from airflow_lineage_provider.report.terminal import printable
from airflow_lineage_provider.validation import BAD_OPTION, strip_credentials
from airflow_lineage_provider.validation.rules.columns import EXTRACTION_ERROR, EXTRACTION_FACET

if TYPE_CHECKING:
    from airflow_lineage_provider.listener.capturing import Capturing

log = logging.getLogger(__name__)

Sides = dict[str, list[Any]]


class TaskCheck:
    """`sees_lineage` says whether `review_lineage` will be called. If not, `review_event` does its work."""

    def __init__(self, task_instance: Any, *, sees_lineage: bool) -> None:
        self.task = task = task_instance.task
        self._task_instance, self._sees_lineage = task_instance, sees_lineage
        self.budget = Budget()
        run = task_instance.get_template_context
        self._context = Context(task.dag, run=run, is_running=True, budget=self.budget)
        self._options = self._context.options(task)
        self.is_on = self._options.mode != "off"
        self._inlets, self._outlets = (TaskDatasets(task, side, self._context) for side in SIDES)
        self._reporter = Reporter(task.dag_id, task.task_id)
        self.declared: TaskLineage | None = None
        """What is known with no event. Each event is built in a child, so this is made before."""
        self._declared_sides = event_sides([])
        self.declared_findings: tuple[Finding, ...] = ()
        self._has_leaked, self._leaks = False, LeakSearch()
        self._has_run = self._is_reviewed = False
        self._capturing: Capturing | None = None
        self.is_checked = True
        """Whether there was time to check the latest event."""
        self.latest: TaskLineage | None = None
        """The lineage of the latest event that was checked."""
        for problem in self._options.problems:
            log.warning("%s", problem.message)

    def prepare_sql(self) -> None:
        """Import the SQL reader once, and not in the child of each event."""
        if self.is_on and not openlineage_is_off() and is_sql_task(self.task):
            from airflow_lineage_provider.sql import sql_lineage

            sql_lineage("INSERT INTO a SELECT b FROM c")
            # Its objects are then old, so that the task and each child need not walk them again.
            gc.collect(1)

    def start_capture(self) -> None:
        """A task that is exempt whatever it does is left alone."""
        if self._options.captures and not exemption(self.task, has_datasets=True):
            from airflow_lineage_provider.listener.capturing import Capturing

            self._capturing = Capturing(self._task_instance)

    def finish_capture(self, *, has_succeeded: bool) -> None:
        capturing, self._capturing = self._capturing, None
        if capturing:
            self._context.captured = capturing.finish(has_succeeded=has_succeeded)

    def drop_capture(self) -> None:
        """For a task that has no last event here, as when it is deferred."""
        capturing, self._capturing = self._capturing, None
        if capturing:
            capturing.close()

    def without_event(self) -> TaskLineage | None:
        with self.budget:
            return extract(self.task, self._context) if self._context.captured else self.declared

    def read_declared(self, *, has_succeeded: bool = False) -> None:
        """Call it before each of the task's events."""
        self._has_run = has_succeeded
        with self.budget:
            if self._inlets.refresh() | self._outlets.refresh():
                self.declared = lineage = extract(self.task, self._context)
                self._declared_sides = event_sides(lineage.datasets)
                self.declared_findings = tuple(self._report(lineage))
                self._leaks.look_ahead(chain(*self._declared_sides.values()))
        self.budget.start_event()

    def unchecked_sides(self) -> tuple[list[Any], list[Any]]:
        """The inputs and outputs that an event would have under `off`, if nothing else reported any."""
        lists = self._inlets.swapped(self.task.inlets), self._outlets.swapped(self.task.outlets)
        inlets, outlets = (list(filter(None, map(airflows_dataset, each))) for each in lists)
        return inlets, outlets

    def block_on_errors(self) -> None:
        """A listener that raises does not stop a task on Airflow 3, so the task's body is replaced."""
        datasets = self.declared.datasets if self.declared else ()
        found = (item for each in datasets if each.known_by == "declared" for item in each.reported())
        errors = [item for item in found if item.severity == "error" and not item.repaired]
        if self._options.mode != "block" or not errors:
            return
        summary = f'Declared datasets have errors. Mend them, or set params={{"{MODE_PARAM}": "repair"}}.'
        message = "\n".join([summary, *map(self._reporter.describe, errors)])

        def refuse(*_: object, **__: object) -> NoReturn:
            self._reporter.count("blocked")
            raise AirflowFailException(message)

        self.task.execute = refuse

    def review_lineage(self, lineage: Any) -> Any:
        """Join what the extractor or the hooks found with what the task declares."""
        facets, sides = self._review_own(lineage, lineage.job_facets, lineage.run_facets)
        self._is_reviewed = True
        return with_fields(lineage, run_facets=facets, **sides)

    def review_event(self, event: Any) -> Any:
        """Check an event that passed no extractor, such as that of a hook's query, and clean every event."""
        is_own = event.job.name == f"{self.task.dag_id}.{self.task.task_id}"
        is_reviewed, self._is_reviewed = self._is_reviewed and is_own, False
        with contained("check the datasets of an event"):
            facets, sides = event.run.facets, Sides()
            if is_own and not self._sees_lineage:
                facets, sides = self._review_own(event, event.job.facets, facets)
            elif not is_own and self._is_captured(event):
                self.latest, sides = None, {side: [] for side in SIDES}
            elif self.is_on and not is_reviewed:
                with self.budget:
                    found = list(event.inputs or ()), list(event.outputs or ())
                    facets, sides = self._review(*found, event.job.facets, facets, is_own=False)
            if sides:
                event = with_fields(event, run=with_fields(event.run, facets=facets), **sides)
        # Redaction can spoil harmless SQL, so it is kept for the tasks that are known to hold a credential.
        return redact_event(event) if self.is_on and (self._has_leaked or self._leaks.finds(event)) else event

    def _is_captured(self, event: Any) -> bool:
        if not self._context.captured:
            return False
        from airflow_lineage_provider.extraction.extractors.capture import speaks_for_query

        return speaks_for_query(self._context.captured, event)

    def _review_own(self, given: Any, job_facets: Any, run_facets: Any) -> tuple[Any, Sides]:
        inputs, outputs = list(given.inputs or ()), list(given.outputs or ())
        if not self.is_on:
            return run_facets, {
                "inputs": self._inlets.swapped(inputs),
                "outputs": self._outlets.swapped(outputs),
            }
        with self.budget:
            if self._options.keep_declared:
                with contained("read the Assets of an alias"):
                    if added := runtime_outputs(self._task_instance):
                        listed = DatasetSet(outputs)
                        outputs += [each for each in added if each not in listed]
            found = self._inlets.others(inputs), self._outlets.others(outputs)
            # Stock Airflow turns to the declared datasets only when nothing else is reported.
            is_alone = 0 < len(found[0]) + len(found[1]) == len(inputs) + len(outputs)
            inputs, outputs = map(self._uncaptured, found)
            return self._review(inputs, outputs, job_facets, run_facets, is_alone=is_alone)

    def _uncaptured(self, reported: list[Any]) -> list[Any]:
        """Hooks report scratch files and Airflow's own, and each file of a folder."""
        captured = self._context.captured
        if not captured or reports_lineage(self.task):
            return reported
        return [each for each in reported if not captured.has_seen(dataset_id(each))]

    def _review(
        self,
        inputs: list[Any],
        outputs: list[Any],
        job_facets: Any,
        run_facets: Any,
        *,
        is_own: bool = True,
        is_alone: bool = False,
    ) -> tuple[Any, Sides]:
        """The run facets and the datasets to emit."""
        self.latest, self.is_checked = None, True
        call = parsed_call(text_at(job_facets, "sql", "query"))
        found = inputs, outputs, job_facets, run_facets, self.budget, call, self._has_run, is_own, is_alone
        # Until a task has succeeded, its lineage method may well lack what it needs.
        failure = extractor_failure() if is_own and self._has_run else None
        try:
            self.latest = extract(self.task, self._context, Reported(*found, failure=failure))
        except OutOfTimeError:
            is_kept = is_own and (self._options.keep_declared or not is_alone)
            sides = self._unchecked(self._declared_sides if is_kept else event_sides([]), inputs, outputs)
            return self._with_findings(run_facets, self.declared_findings if is_own else ()), sides
        findings = self._report(self.latest)
        for gap in self.latest.job.gaps if is_own and self._context.captured else ():
            log.info("The lineage of %s has a gap: %s.", self.latest.job.name, printable(gap.message))
        if any(each.code == EXTRACTION_ERROR.code and each.repaired for each in findings):
            run_facets = {key: facet for key, facet in run_facets.items() if key != EXTRACTION_FACET}
        return self._with_findings(run_facets, findings), event_sides(self.latest.datasets)

    def _unchecked(self, declared: Sides, inputs: list[Any], outputs: list[Any]) -> Sides:
        self.is_checked = False
        self._reporter.out_of_time(self.budget.seconds)
        sides: Sides = {}
        for side, found in zip(SIDES, (inputs, outputs), strict=True):
            cleaned = list(map(strip_credentials, found))
            self._has_leaked |= any(map(operator.is_not, cleaned, found))
            sides[side] = merge([*declared[side], *cleaned])
        return sides

    def _report(self, lineage: TaskLineage) -> list[Finding]:
        # With the checks off, all that is worth saying is that a placeholder is lost.
        datasets = [each for each in lineage.datasets if self.is_on or each.emitted is None]
        self._has_leaked |= any(each.has_credentials for each in datasets)
        findings = [finding for each in datasets for finding in each.reported()]
        findings += (each for each in lineage.problems if each.code != BAD_OPTION.code)
        self._reporter.report(findings)
        return findings

    def _with_findings(self, facets: dict[str, Any] | None, findings: Sequence[Finding]) -> Any:
        if not findings:
            return facets
        return {**(facets or {}), FINDINGS_FACET: findings_facet(self._options.mode, findings)}
