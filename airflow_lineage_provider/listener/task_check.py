"""The listener's work for one try of one task, from before its START event to its last."""

import logging
import operator
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NoReturn

from airflow_lineage_provider.compat import AirflowFailException
from airflow_lineage_provider.compat.tasks import airflows_dataset
from airflow_lineage_provider.dags.declared import SIDES, column_findings
from airflow_lineage_provider.dags.options import MODE_PARAM, options_for
from airflow_lineage_provider.dags.validator import TaskDataset, TaskValidator, renamed_edges
from airflow_lineage_provider.listener.budget import Budget, OutOfTimeError
from airflow_lineage_provider.listener.facet import findings_facet
from airflow_lineage_provider.listener.faults import contained
from airflow_lineage_provider.listener.hook_points import runtime_outputs
from airflow_lineage_provider.listener.leaks import LeakSearch, holds_credentials
from airflow_lineage_provider.listener.merge import DatasetSet, merge
from airflow_lineage_provider.listener.reporter import Reporter
from airflow_lineage_provider.listener.task_datasets import TaskDatasets
from airflow_lineage_provider.listener.task_sql import TaskSqlCheck
from airflow_lineage_provider.model import ColumnEdge, DatasetId, Finding, Location
from airflow_lineage_provider.model.tree import with_fields
from airflow_lineage_provider.producer import FINDINGS_FACET
from airflow_lineage_provider.redaction import redact_tree
from airflow_lineage_provider.validation import strip_credentials
from airflow_lineage_provider.validation.columns import EXTRACTION_FACET, check_extraction

log = logging.getLogger(__name__)


class TaskCheck:
    """`sees_lineage` says whether `review_lineage` will be called. If not, the task's lists do its work."""

    def __init__(self, task_instance: Any, *, sees_lineage: bool) -> None:
        self.task = task = task_instance.task
        self._task_instance, self._sees_lineage = task_instance, sees_lineage
        self._options = options_for(task)
        self.is_on = self._options.mode != "off"
        self.policy = self._options.policy
        self._judge = TaskValidator(task, self._options, task_instance.get_template_context)
        self._inlets, self._outlets = (TaskDatasets(task, side, self._judge) for side in SIDES)
        self._reporter = Reporter(task.dag_id, task.task_id)
        self._declared: list[TaskDataset] = []
        # What an event has if nothing else is found. Each event is built in a child, so it is made once.
        self._declared_sides = _emitted([])
        self._declared_columns: list[Finding] = []
        self._declared_facets: dict[str, Any] = {}
        self.declared_findings: tuple[Finding, ...] = ()
        self._reviewed_outputs: list[Any] | None = None
        self._has_leaked, self._leaks = False, LeakSearch()
        self._sql = TaskSqlCheck(self._options)
        self._budget = Budget()
        self.is_checked = True
        """Whether there was time to check the latest event."""
        self.sql_edges: Mapping[DatasetId, Sequence[ColumnEdge]] = {}
        """For each output of the latest event's SQL, the edges that it truly has."""
        for problem in self._options.problems:
            log.warning("%s", problem.message)

    def read_declared(self, *, has_succeeded: bool = False) -> None:
        """Call it before each of the task's events."""
        self._budget, self._sql.has_run = Budget(), has_succeeded
        changed = [side for side in (self._inlets, self._outlets) if side.read()]
        for side in changed:
            side.write(with_converted=self.is_on and not self._sees_lineage)
        if changed:
            self._declared = self._inlets.declared + self._outlets.declared
            # With the checks off, all that is worth saying is that a placeholder is lost.
            checked = [item for item in self._declared if self.is_on or item.emitted is None]
            self.declared_findings = tuple(self._report(checked))
            self._declared_sides = _emitted(self._declared)
            self._leaks.look_ahead(chain(*self._declared_sides.values()))
            self._declared_columns = column_findings(**self._declared_sides, policy=self.policy)
            self._declared_facets = self._with_findings(
                {}, [*self.declared_findings, *self._declared_columns]
            )

    def declared_sides(self) -> tuple[list[Any], list[Any]]:
        """The inputs and outputs that an event would have if no extractor or hook reported any."""
        if not self.is_on:
            inlets, outlets = (
                list(filter(None, map(airflows_dataset, getattr(self.task, side)))) for side in SIDES
            )
            return inlets, outlets
        return self._declared_sides["inputs"], self._declared_sides["outputs"]

    def block_on_errors(self) -> None:
        """A listener that raises does not stop a task on Airflow 3, so the task's body is replaced."""
        errors = [item for item in self.declared_findings if item.severity == "error" and not item.repaired]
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
        inputs, outputs = list(lineage.inputs or ()), list(lineage.outputs or ())
        if not self.is_on:
            inputs, outputs = self._inlets.swapped(inputs), self._outlets.swapped(outputs)
            return with_fields(lineage, inputs=inputs, outputs=outputs)
        with self._budget:
            if self._options.keep_declared:
                with contained("read the Assets of an alias"):
                    if added := runtime_outputs(self._task_instance):
                        listed = DatasetSet(outputs)
                        outputs += [each for each in added if each not in listed]
            found = self._inlets.others(inputs), self._outlets.others(outputs)
            # Stock Airflow turns to the declared datasets only when nothing else is reported.
            is_replaced = 0 < len(found[0]) + len(found[1]) == len(inputs) + len(outputs)
            declared = [] if is_replaced and not self._options.keep_declared else self._declared
            facets, sides = self._review(declared, *found, lineage.job_facets, lineage.run_facets, self.task)
        self._reviewed_outputs = sides["outputs"]
        return with_fields(lineage, run_facets=facets, **sides)

    def review_event(self, event: Any) -> Any:
        """Check an event that passed no extractor, such as that of a hook's query, and clean every event."""
        if not self.is_on:
            return event
        if self._sees_lineage and event.outputs is not self._reviewed_outputs:
            with contained("check the datasets of an event"), self._budget:
                found = list(event.inputs or ()), list(event.outputs or ())
                facets, sides = self._review([], *found, event.job.facets, event.run.facets, None)
                event = with_fields(event, run=with_fields(event.run, facets=facets), **sides)
        # Redaction can spoil harmless SQL, so it is kept for the tasks that are known to hold a credential.
        return redact_tree(event) if self._has_leaked or self._leaks.finds(event) else event

    def _review(
        self,
        declared: list[TaskDataset],
        inputs: list[Any],
        outputs: list[Any],
        job_facets: Any,
        run_facets: Any,
        task: Any,
    ) -> tuple[Any, dict[str, list[Any]]]:
        """The run facets and the datasets to emit. `task` is None for an event that is not the task's own."""
        findings = list(self.declared_findings) if task else []
        self.sql_edges, self.is_checked = {}, True
        try:
            sql = self._sql.review(task, job_facets, inputs, outputs, declared, self._budget)
            found = self._found(sql.inputs, sql.outputs) if sql else self._found(inputs, outputs)
        except OutOfTimeError:
            return self._with_findings(run_facets, findings), self._unchecked(declared, inputs, outputs)
        has_failed = bool(run_facets) and EXTRACTION_FACET in run_facets
        if task and not (found or sql or has_failed):
            self._reporter.report(self._declared_columns)
            sides = {side: list(datasets) for side, datasets in self._declared_sides.items()}
            return {**(run_facets or {}), **self._declared_facets}, sides
        sides = _emitted(declared + found)
        others = [*(sql.findings if sql else ()), *column_findings(**sides, policy=self.policy)]
        if has_failed:
            is_mended = bool(sql and sql.has_all_tables)
            failures = check_extraction(run_facets, self.policy)
            others += (each.at(Location(position="sql"), repaired=is_mended) for each in failures)
            if failures and is_mended:
                run_facets = {key: facet for key, facet in run_facets.items() if key != EXTRACTION_FACET}
        if sql:
            self.sql_edges = renamed_edges(sql.edges, found)
        return self._with_findings(run_facets, [*findings, *self._report(found, others)]), sides

    def _unchecked(
        self, declared: list[TaskDataset], inputs: list[Any], outputs: list[Any]
    ) -> dict[str, list[Any]]:
        self.is_checked = False
        self._reporter.out_of_time(self._budget.seconds)
        sides = _emitted(declared)
        for side, found in (("inputs", inputs), ("outputs", outputs)):
            cleaned = list(map(strip_credentials, found))
            self._has_leaked |= any(map(operator.is_not, cleaned, found))
            sides[side] = merge([*sides[side], *cleaned])
        return sides

    def _found(self, inputs: list[Any], outputs: list[Any]) -> list[TaskDataset]:
        found = []
        for side, datasets in (("inputs", inputs), ("outputs", outputs)):
            for index, dataset in enumerate(datasets):
                self._budget.check()
                found.append(self._judge.found(dataset, f"{side}[{index}]"))
        return found

    def _report(self, items: list[TaskDataset], others: Sequence[Finding] = ()) -> list[Finding]:
        self._has_leaked |= any(holds_credentials(item, self.policy) for item in items)
        findings = [*(finding for item in items for finding in item.reported()), *others]
        self._reporter.report(findings)
        return findings

    def _with_findings(self, facets: dict[str, Any] | None, findings: list[Finding]) -> Any:
        if not findings:
            return facets
        facet = findings_facet(self._options.mode, findings)
        return {**(facets or {}), FINDINGS_FACET: facet}


def _emitted(items: list[TaskDataset]) -> dict[str, list[Any]]:
    return {
        side: merge(item.emitted for item in items if item.emitted and item.is_output == is_output)
        for side, is_output in (("inputs", False), ("outputs", True))
    }
