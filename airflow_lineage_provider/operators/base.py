"""What the operators that use the catalog share."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from rich.text import Text

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.compat import BaseOperator, Context
from airflow_lineage_provider.compat.features import HAS_PLUGIN_PAGES
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model.history import Activity, TaskRun
from airflow_lineage_provider.operators.links import LineagePageLink

XCOM_LIMIT = 100
"""The most entries of a list in a task's summary."""


class CatalogOperator(BaseOperator):
    """
    :param catalog: A SQLite file or a PostgreSQL URL. Airflow shows it in the UI, so for a database with a
        password use `catalog_conn_id`. The default is the `[lineage_provider]` configuration.
    :param catalog_conn_id: An Airflow connection that names the catalog.
    """

    template_fields: Sequence[str] = ("catalog", "catalog_conn_id")
    operator_extra_links = (LineagePageLink(),) if HAS_PLUGIN_PAGES else ()
    ui_color = "#d8f0e8"

    def __init__(
        self, *, catalog: str | None = None, catalog_conn_id: str | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.catalog = catalog
        self.catalog_conn_id = catalog_conn_id

    def execute(self, context: Context) -> dict[str, Any]:
        try:
            return self._run(context)
        except LineageError as error:
            # The message says it all, and some releases of Airflow print each frame's variables, URLs too.
            raise error.with_traceback(None) from None

    def _run(self, context: Context) -> dict[str, Any]:
        """Do the task's work, and return its summary."""
        raise NotImplementedError

    def _catalog_location(self) -> str:
        return catalog_location(self.catalog, self.catalog_conn_id)

    def _log_lines(self, lines: Iterable[Text]) -> None:
        for line in lines:
            self.log.info("%s", line.plain)

    def _record(self, catalog: Catalog, context: Context, kind: str, result: dict[str, Any]) -> None:
        """Keep the result for the Lineage page."""
        map_index = getattr(context["ti"], "map_index", None)
        task = TaskRun(self.dag_id, self.task_id, context["run_id"], -1 if map_index is None else map_index)
        catalog.history.record(
            Activity(kind, task, datetime.now(UTC), result), settings.number("history_limit")
        )
