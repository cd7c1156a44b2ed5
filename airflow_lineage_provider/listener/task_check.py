"""The listener's work for one try of one task, from before its START event to its last."""

import logging
from collections.abc import Iterable
from typing import Any, NoReturn

from airflow_lineage_provider.compat import AirflowFailException
from airflow_lineage_provider.compat.tasks import airflows_dataset
from airflow_lineage_provider.dags.declared import SIDES
from airflow_lineage_provider.dags.options import MODE_PARAM, options_for
from airflow_lineage_provider.dags.validator import TaskDataset, TaskValidator
from airflow_lineage_provider.listener.facet import findings_facet
from airflow_lineage_provider.listener.faults import contained
from airflow_lineage_provider.listener.hook_points import runtime_outputs
from airflow_lineage_provider.listener.leaks import holds_credentials, shows_credentials
from airflow_lineage_provider.listener.merge import merge
from airflow_lineage_provider.listener.reporter import Reporter
from airflow_lineage_provider.listener.task_datasets import TaskDatasets
from airflow_lineage_provider.model import Finding
from airflow_lineage_provider.model.tree import with_fields
from airflow_lineage_provider.producer import FINDINGS_FACET
from airflow_lineage_provider.redaction import redact_tree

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
        self.declared_findings: tuple[Finding, ...] = ()
        self._reviewed_outputs: list[Any] | None = None
        self._has_leaked = False
        for problem in self._options.problems:
            log.warning("%s", problem.message)

    def read_declared(self) -> None:
        changed = [side for side in (self._inlets, self._outlets) if side.read()]
        for side in changed:
            side.write(with_converted=self.is_on and not self._sees_lineage)
        if changed:
            self._declared = self._inlets.declared + self._outlets.declared
            # With the checks off, all that is worth saying is that a placeholder is lost.
            checked = [item for item in self._declared if self.is_on or item.emitted is None]
            self.declared_findings = tuple(self._report(checked))

    def declared_sides(self) -> tuple[list[Any], list[Any]]:
        """The inputs and outputs that an event would have if no extractor or hook reported any."""
        if not self.is_on:
            inlets, outlets = (
                list(filter(None, map(airflows_dataset, getattr(self.task, side)))) for side in SIDES
            )
            return inlets, outlets
        sides = _emitted(self._declared)
        return sides["inputs"], sides["outputs"]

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
        if self._options.keep_declared:
            with contained("read the Assets of an alias"):
                outputs += [each for each in runtime_outputs(self._task_instance) if each not in outputs]
        found = self._found(self._inlets.others(inputs), self._outlets.others(outputs))
        # Stock Airflow turns to the declared datasets only when nothing else is reported.
        is_replaced = 0 < len(found) == len(inputs) + len(outputs)
        sides = _emitted(found if is_replaced and not self._options.keep_declared else self._declared + found)
        self._reviewed_outputs = sides["outputs"]
        facets = self._with_findings(lineage.run_facets, [*self.declared_findings, *self._report(found)])
        return with_fields(lineage, run_facets=facets, **sides)

    def review_event(self, event: Any) -> Any:
        """Check an event that passed no extractor, such as that of a hook's query, and clean every event."""
        if not self.is_on:
            return event
        if self._sees_lineage and event.outputs is not self._reviewed_outputs:
            with contained("check the datasets of an event"):
                found = self._found(enumerate(event.inputs or ()), enumerate(event.outputs or ()))
                facets = self._with_findings(event.run.facets, self._report(found))
                event = with_fields(event, run=with_fields(event.run, facets=facets), **_emitted(found))
        # Redaction can spoil harmless SQL, so it is kept for the tasks that are known to hold a credential.
        return redact_tree(event) if self._has_leaked or shows_credentials(event) else event

    def _found(
        self, inputs: Iterable[tuple[int, Any]], outputs: Iterable[tuple[int, Any]]
    ) -> list[TaskDataset]:
        return [
            self._judge.found(dataset, f"{side}[{index}]")
            for side, datasets in (("inputs", inputs), ("outputs", outputs))
            for index, dataset in datasets
        ]

    def _report(self, items: list[TaskDataset]) -> list[Finding]:
        self._has_leaked |= any(holds_credentials(item, self.policy) for item in items)
        findings = [finding for item in items for finding in item.reported()]
        for finding in findings:
            self._reporter.report(finding)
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
