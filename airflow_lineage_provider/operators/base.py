"""What the operators that use the catalog share."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace
from rich.text import Text

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.compat import AirflowException, BaseOperator, Context
from airflow_lineage_provider.compat.features import HAS_PLUGIN_PAGES
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model.history import Activity, TaskRun
from airflow_lineage_provider.operators.links import LineagePageLink
from airflow_lineage_provider.redaction import redact

XCOM_LIMIT = 100
"""The most entries of a list in a task's summary."""

_REASON_LENGTH = 2000
_FAILURE_WAIT = 60


class CatalogOperator(BaseOperator):
    """
    :param catalog: A SQLite file or a PostgreSQL URL. Airflow shows it in the UI, so for a database with a
        password use `catalog_conn_id`. The default is the `[lineage_provider]` configuration.
    :param catalog_conn_id: An Airflow connection that names the catalog.
    """

    template_fields: Sequence[str] = ("catalog", "catalog_conn_id")
    operator_extra_links = (LineagePageLink(),) if HAS_PLUGIN_PAGES else ()
    ui_color = "#d8f0e8"

    _kind: str
    """What the Lineage page keeps its result, or its failure, as."""
    _recorded: Activity | None = None

    def __init__(
        self, *, catalog: str | None = None, catalog_conn_id: str | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.catalog = catalog
        self.catalog_conn_id = catalog_conn_id

    def execute(self, context: Context) -> dict[str, Any]:
        self._recorded = None
        try:
            return self._run(context)
        except BaseException as error:
            self._record_failure(context, error)
            if not isinstance(error, LineageError):
                raise
            # The message says it all, and some releases of Airflow print each frame's variables, URLs too.
            raise error.with_traceback(None) from None

    def _run(self, context: Context) -> dict[str, Any]:
        """Do the task's work, and return its summary."""
        raise NotImplementedError

    def _keep(self, names: Iterable[str], arguments: Mapping[str, Any]) -> None:
        """Keep the arguments that are only passed on to a command, as attributes that Airflow can render."""
        for name in names:
            setattr(self, name, arguments[name])

    def _catalog_location(self) -> str:
        return catalog_location(self.catalog, self.catalog_conn_id)

    def _log_lines(self, lines: Iterable[Text]) -> None:
        for line in lines:
            self.log.info("%s", line.plain)

    def _record(self, context: Context, result: dict[str, Any], catalog: Catalog | None = None) -> None:
        """Keep the result for the Lineage page."""
        activity = Activity(self._kind, self._task_run(context), datetime.now(UTC), result)
        with nullcontext(catalog) if catalog else Catalog(self._catalog_location()) as opened:
            opened.history.record(activity, settings.number("history_limit"))
        self._recorded = activity

    def _record_failure(self, context: Context, error: BaseException) -> None:
        """Without it, the page would go on showing the last success."""
        if (recorded := self._recorded) and recorded.state == "failed":
            return
        # Any other error's text is for the log alone, where Airflow masks secrets.
        is_ours = isinstance(error, LineageError | AirflowException | OSError)
        reason = redact(str(error)) if is_ours else f"{type(error).__name__}. The task's log has the details."
        reason = reason[:_REASON_LENGTH].encode(errors="replace").decode()
        # The task's own catalog may be what is missing.
        for locate in (self._catalog_location, catalog_location):
            try:
                with Catalog(locate(), wait=_FAILURE_WAIT) as catalog:
                    if recorded:
                        catalog.history.amend(replace(recorded, error=reason))
                    else:
                        failure = Activity(self._kind, self._task_run(context), datetime.now(UTC), {}, reason)
                        catalog.history.record(failure, settings.number("history_limit"))
                return
            except Exception as problem:  # noqa: BLE001 - it must not hide the error that failed the task
                self.log.debug("The failure could not be kept in the catalog: %s", problem)

    def _task_run(self, context: Context) -> TaskRun:
        index, tries = (getattr(context["ti"], name, None) for name in ("map_index", "try_number"))
        return TaskRun(
            self.dag_id, self.task_id, context["run_id"], -1 if index is None else index, tries or 0
        )
