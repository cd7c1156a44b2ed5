"""The task that reports coverage and new findings on a schedule."""

import os
from collections.abc import Sequence
from copy import copy
from datetime import UTC, datetime
from typing import Any

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.compat import AirflowException, Context
from airflow_lineage_provider.model import FindingRecord, Job, keys
from airflow_lineage_provider.operators.base import XCOM_LIMIT, CatalogOperator


class LineageCoverageOperator(CatalogOperator):
    """Reports the team's coverage, and the findings that are new since this task last ran.

    It returns a summary whose `text` is ready for a chat or a mail.

    :param dags: A folder of DAG files to count. By default, it counts the tasks that have run, and those
        of other reports. (templated)
    :param fail_under: Fail the task, once it has reported, if the coverage is below this percentage.
    :param notifiers: Airflow notifiers to call with the report. Their templates have it as `lineage`, as in
        `text="{{ lineage.text }}"`.
    """

    template_fields: Sequence[str] = (*CatalogOperator.template_fields, "dags")
    _kind = "coverage"

    def __init__(
        self,
        *,
        dags: str | os.PathLike[str] | None = None,
        fail_under: float | None = None,
        notifiers: Sequence[Any] = (),
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if fail_under is not None and not (isinstance(fail_under, int | float) and 0 <= fail_under <= 100):
            raise ValueError(f"fail_under is {fail_under!r}; use a number from 0 to 100.")
        self.dags = None if dags is None else os.fspath(dags)
        self.fail_under = fail_under
        self.notifiers = list(notifiers) if isinstance(notifiers, list | tuple) else [notifiers]

    def _run(self, context: Context) -> dict[str, Any]:
        from airflow_lineage_provider.api.commands import coverage
        from airflow_lineage_provider.api.known_tasks import store_report
        from airflow_lineage_provider.api.opening import optional_catalog, read_files
        from airflow_lineage_provider.connections.lookup import from_airflow
        from airflow_lineage_provider.report import coverage as report
        from airflow_lineage_provider.report import findings as findings_report

        location, began = self._catalog_location(), datetime.now(UTC)
        with optional_catalog(location, None) as opened:
            files = None if self.dags is None else read_files(self.dags, opened, supply=from_airflow)
            found = coverage.run(opened, files)
        self._log_lines(report.lines(found, with_tasks=True))
        with Catalog(location, policy=settings.policy()) as catalog:
            index = self._task_run(context).map_index
            reporter = f"{self.dag_id}.{self.task_id}" + (f"[{index}]" if index >= 0 else "")
            # First, so that the findings of a task that has gone are not reported.
            store_report(catalog, reporter, files, found, began)
            reported = self._reported(catalog)
            current = {_key(*each): each for each in catalog.findings.read()}
            new = [each for key, each in current.items() if key not in reported]
            document = report.document(found)
            result = {
                "text": report.notification(found, new),
                "summary": document["summary"] | {"new_findings": len(new)},
                "owners": document["owners"][:XCOM_LIMIT],
                "problems": document["problems"][:XCOM_LIMIT],
                "new_findings": findings_report.document(new[:XCOM_LIMIT])["findings"],
            }
            # Before the result is kept, so that a notifier's failure leaves the findings new for the retry.
            for notifier in self.notifiers:
                _notify(notifier, {**context, "lineage": result})
            self._record(context, result | {"open_findings": list(current)}, catalog)
        if self.fail_under is not None and not found.reaches(self.fail_under):
            raise AirflowException(report.shortfall(found, self.fail_under))
        return result

    def _reported(self, catalog: Catalog) -> set[int]:
        """The findings that were open at the last report. Times would miss one that was ingested late."""
        stored = catalog.history.reader().of_task(self.dag_id, self.task_id, settings.number("history_limit"))
        results = (each.result for each in stored.values() if each.result)
        return set(next(results, {}).get("open_findings", ()))


def _key(job: Job, record: FindingRecord) -> int:
    return keys.key(repr((job.id, record.finding.code, record.finding.dataset)))


def _notify(notifier: Any, context: dict[str, Any]) -> None:
    """Calling a notifier would swallow its failure, and rendering it changes it, so a copy is driven here."""
    own = copy(notifier)
    own.render_template_fields(context)
    own.notify(context)
