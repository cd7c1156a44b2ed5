"""The pre-flight check."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import islice
from typing import Any, Literal

from airflow_lineage_provider.api.commands.check import preflight
from airflow_lineage_provider.catalog import Catalog, MissingCatalogError, open_for_reading
from airflow_lineage_provider.compat import AirflowException, Context
from airflow_lineage_provider.operators.base import CatalogOperator
from airflow_lineage_provider.progress import logged_progress
from airflow_lineage_provider.report import check as report
from airflow_lineage_provider.report import check_text
from airflow_lineage_provider.report.terminal import line
from airflow_lineage_provider.validation import BACKENDS

_TEMPLATED = ("events_file", "acceldata_conn_id", "html")
_STORED_DATASETS = 500
_NAMED_FAILURES = 10
_FAILURE_LENGTH = 500


class CorrelationCheckOperator(CatalogOperator):
    """Checks that datasets are valid and will link, before the tasks that use them run.

    With neither `datasets` nor `events_file`, it checks its own DAG: every inlet and outlet, and the tables
    of every SQL task.

    :param datasets: Datasets to check. Jinja and `from_connection` work in them as they do in an outlet.
    :param events_file: A file of events or bare datasets to check. (templated)
    :param catalog: A SQLite file, a PostgreSQL URL or a catalog file. It must exist. (templated)
    :param acceldata_conn_id: Ask ADOC for these datasets, through this connection, and not the catalog.
        (templated)
    :param on_failure: `fail` the task on an error or a dataset that will not link, or only `warn`.
    :param kwargs: Airflow's own. An argument not described here is the flag of `airflow-lineage check`.
    """

    template_fields: Sequence[str] = (*CatalogOperator.template_fields, *_TEMPLATED)
    _kind = "check"

    def __init__(
        self,
        *,
        datasets: Sequence[object] | None = None,
        events_file: str | os.PathLike[str] | None = None,
        acceldata_conn_id: str | None = None,
        on_failure: Literal["fail", "warn"] = "fail",
        html: str | os.PathLike[str] | None = None,
        backend: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if on_failure not in ("fail", "warn"):
            raise ValueError(f"on_failure must be 'fail' or 'warn', not {on_failure!r}.")
        if backend is not None and backend not in BACKENDS:
            raise ValueError(f"backend is {backend!r}; use one of {', '.join(BACKENDS)}.")
        if datasets is not None and not isinstance(datasets, list | tuple):
            raise ValueError(
                f"datasets must be a list, not a {type(datasets).__name__}. "
                "To check what another task found, let it write a file, and give its path as events_file."
            )
        # Not a template field: Airflow would show the datasets in its UI, credentials and all.
        self.datasets = datasets
        self.events_file = events_file
        self.acceldata_conn_id = acceldata_conn_id
        self.on_failure = on_failure
        self.html = html
        self.backend = backend

    def _run(self, context: Context) -> dict[str, Any]:
        with ExitStack() as stack:
            own = self._open_own_catalog(stack)
            answer = preflight(self, context, own, logged_progress(self.log.info))
            self._log_lines([*answer.lines("text"), *map(line, answer.notes)])
            result = answer.result
            try:
                if own:
                    self._record(context, report.document(result, _STORED_DATASETS), own)
            except Exception as error:  # noqa: BLE001 - nothing that goes wrong here may change the verdict
                self.log.warning("The result could not be kept in the catalog: %s", error)
        failures = [text[:_FAILURE_LENGTH] for text in islice(check_text.failures(result), _NAMED_FAILURES)]
        if not result.passed:
            message = "\n".join([f"The lineage check failed. {check_text.totals(result)}", *failures])
            if self.on_failure == "fail":
                raise AirflowException(message)
            self.log.warning("%s", message)
        return report.summary(result) | {"failures": failures}

    def _open_own_catalog(self, stack: ExitStack) -> Catalog | None:
        """Where ADOC is asked, the catalog only names SQL's tables and keeps the result, so it may fail."""
        try:
            return stack.enter_context(open_for_reading(self._catalog_location()))
        except Exception as error:
            if self.acceldata_conn_id is None:
                raise
            if isinstance(error, MissingCatalogError):
                self.log.info("There is no catalog to keep the result in.")
            else:
                self.log.warning("The result could not be kept in the catalog: %s", error)
            return None
