"""The listener's work for one try of one task, from before its START event to its last."""

import logging
import operator
from collections.abc import Sequence
from itertools import chain
from typing import Any, NoReturn

from airflow_lineage_provider.budget import Budget, OutOfTimeError
from airflow_lineage_provider.compat import AirflowFailException
from airflow_lineage_provider.compat.tasks import airflows_dataset
from airflow_lineage_provider.events.facet_writer import findings_facet
from airflow_lineage_provider.extraction import Context, Reported, extract
from airflow_lineage_provider.extraction.merge import DatasetSet, event_sides, merge
from airflow_lineage_provider.extraction.options import MODE_PARAM
from airflow_lineage_provider.extraction.sql_operators import is_sql_task
from airflow_lineage_provider.faults import contained
from airflow_lineage_provider.listener.hook_points import parsed_call, runtime_outputs
from airflow_lineage_provider.listener.leaks import LeakSearch
from airflow_lineage_provider.listener.reporter import Reporter
from airflow_lineage_provider.listener.task_datasets import TaskDatasets
from airflow_lineage_provider.model import SIDES, Finding, TaskLineage
from airflow_lineage_provider.model.tree import text_at, with_fields
from airflow_lineage_provider.producer import FINDINGS_FACET
from airflow_lineage_provider.redaction import redact_tree
from airflow_lineage_provider.validation import BAD_OPTION, strip_credentials
from airflow_lineage_provider.validation.rules.columns import EXTRACTION_ERROR, EXTRACTION_FACET

log = logging.getLogger(__name__)

Sides = dict[str, list[Any]]


class TaskCheck:
    """`sees_lineage` says whether `review_lineage` will be called. If not, the task's lists do its work."""

    def __init__(self, task_instance: Any, *, sees_lineage: bool) -> None:
        self.task = task = task_instance.task
        self._task_instance, self._sees_lineage = task_instance, sees_lineage
        self._context = Context(task.dag, run=task_instance.get_template_context, is_running=True)
        self._options = self._context.options(task)
        self.is_on = self._options.mode != "off"
        self._inlets, self._outlets = (TaskDatasets(task, side, self._context) for side in SIDES)
        self._reporter = Reporter(task.dag_id, task.task_id)
        # What an event has if nothing else is found. Each event is built in a child, so it is made once.
        self._declared: TaskLineage | None = None
        self._declared_ids: list[int] | None = None
        self._declared_sides = event_sides([])
        self._declared_facets: dict[str, Any] = {}
        self.declared_findings: tuple[Finding, ...] = ()
        self._reviewed_outputs: list[Any] | None = None
        self._has_leaked, self._leaks = False, LeakSearch()
        self._budget, self._has_run = Budget(), False
        self.is_checked = True
        """Whether there was time to check the latest event."""
        self.latest: TaskLineage | None = None
        """The lineage of the latest event that was checked."""
        for problem in self._options.problems:
            log.warning("%s", problem.message)

    def read_declared(self, *, has_succeeded: bool = False) -> None:
        """Call it before each of the task's events."""
        self._budget, self._has_run = Budget(), has_succeeded
        self._inlets.take_added()
        self._outlets.take_added()
        if self._listed_ids() == self._declared_ids:
            return
        self._declared = lineage = extract(self.task, self._context)
        self._declared_sides = event_sides(lineage.datasets)
        for side, datasets in zip(SIDES, (self._inlets, self._outlets), strict=True):
            datasets.write(self._declared_sides[side] if self.is_on and not self._sees_lineage else [])
        self._declared_ids = self._listed_ids()
        self.declared_findings = tuple(self._report(lineage))
        self._leaks.look_ahead(chain(*self._declared_sides.values()))
        self._declared_facets = self._with_findings({}, self.declared_findings)

    def declared_sides(self) -> tuple[list[Any], list[Any]]:
        """The inputs and outputs that an event would have if no extractor or hook reported any."""
        if not self.is_on:
            lists = self.task.inlets, self.task.outlets
            inlets, outlets = (list(filter(None, map(airflows_dataset, each))) for each in lists)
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
            is_alone = 0 < len(found[0]) + len(found[1]) == len(inputs) + len(outputs)
            facets, sides = self._review(*found, lineage.job_facets, lineage.run_facets, is_alone=is_alone)
        self._reviewed_outputs = sides["outputs"]
        return with_fields(lineage, run_facets=facets, **sides)

    def review_event(self, event: Any) -> Any:
        """Check an event that passed no extractor, such as that of a hook's query, and clean every event."""
        if not self.is_on:
            return event
        if self._sees_lineage and event.outputs is not self._reviewed_outputs:
            with contained("check the datasets of an event"), self._budget:
                found = list(event.inputs or ()), list(event.outputs or ())
                facets, sides = self._review(*found, event.job.facets, event.run.facets, is_own=False)
                event = with_fields(event, run=with_fields(event.run, facets=facets), **sides)
        # Redaction can spoil harmless SQL, so it is kept for the tasks that are known to hold a credential.
        return redact_tree(event) if self._has_leaked or self._leaks.finds(event) else event

    def _listed_ids(self) -> list[int]:
        lists = (each if isinstance(each, list) else [each] for each in (self.task.inlets, self.task.outlets))
        return [id(obj) for each in lists for obj in each]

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
        query, has_failed = text_at(job_facets, "sql", "query"), EXTRACTION_FACET in (run_facets or {})
        if (
            is_own
            and self._declared
            and not (inputs or outputs or query or has_failed or is_sql_task(self.task))
        ):
            self.latest = self._declared
            sides = {side: list(datasets) for side, datasets in self._declared_sides.items()}
            return {**(run_facets or {}), **self._declared_facets}, sides
        found = inputs, outputs, job_facets, run_facets, self._budget, parsed_call(query), self._has_run
        try:
            self.latest = extract(self.task, self._context, Reported(*found, is_own, is_alone))
        except OutOfTimeError:
            is_kept = is_own and (self._options.keep_declared or not is_alone)
            sides = self._unchecked(self._declared_sides if is_kept else event_sides([]), inputs, outputs)
            return self._with_findings(run_facets, self.declared_findings if is_own else ()), sides
        findings = self._report(self.latest)
        if any(each.code == EXTRACTION_ERROR.code and each.repaired for each in findings):
            run_facets = {key: facet for key, facet in run_facets.items() if key != EXTRACTION_FACET}
        return self._with_findings(run_facets, findings), event_sides(self.latest.datasets)

    def _unchecked(self, declared: Sides, inputs: list[Any], outputs: list[Any]) -> Sides:
        self.is_checked = False
        self._reporter.out_of_time(self._budget.seconds)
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
