"""Says whether an event has SQL. Only a task that has some pays for importing the parser."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from airflow_lineage_provider.dags.options import Options
from airflow_lineage_provider.dags.sql_operators import SqlCall, is_sql_task, reports_lineage, sql_calls
from airflow_lineage_provider.dags.validator import TaskDataset
from airflow_lineage_provider.jinja import has_jinja
from airflow_lineage_provider.listener.budget import Budget
from airflow_lineage_provider.listener.faults import contained
from airflow_lineage_provider.listener.hook_points import parsed_call
from airflow_lineage_provider.model.tree import dataset_id, get, text_at
from airflow_lineage_provider.validation.columns import SQL_COLUMNS_MISSING, SQL_COLUMNS_WRONG

if TYPE_CHECKING:
    from airflow_lineage_provider.listener.sql_reading import EventSqlReader
    from airflow_lineage_provider.listener.sql_review import SqlReview

_CODES = frozenset({SQL_COLUMNS_MISSING.code, SQL_COLUMNS_WRONG.code})


class TaskSqlCheck:
    def __init__(self, options: Options) -> None:
        self._options = options
        self.has_run = False
        self._reader: EventSqlReader | None = None

    def review(
        self,
        task: Any,
        job_facets: Any,
        inputs: list[Any],
        outputs: list[Any],
        declared: Sequence[TaskDataset],
        budget: Budget,
    ) -> "SqlReview | None":
        """None if there is no SQL, or nothing says where it runs. Raises OutOfTimeError."""
        query = text_at(job_facets, "sql", "query")
        call = parsed_call(query) or _own_call(task, query)
        if not (call or (query and outputs)) or _CODES.issubset(self._options.policy.ignore):
            return None
        budget.check()
        from airflow_lineage_provider.listener.sql_reading import EventSqlReader
        from airflow_lineage_provider.listener.sql_review import SqlReviewer

        policy, reading = self._options.policy, None
        self._reader = self._reader or EventSqlReader(policy)
        with contained("read the task's SQL"):
            reading = self._reader.read(call or SqlCall(query, None), [*inputs, *outputs], budget)
        budget.check()
        if reading is None:
            return None
        described = {
            dataset_id(each.emitted) for each in declared if get(each.emitted, "facets", "columnLineage")
        }
        with contained("check the task's SQL"):
            reviewer = SqlReviewer(
                reading, policy, repairs=self._options.repairs, is_whole_job=bool(call), has_run=self.has_run
            )
            return reviewer.review(inputs, outputs, described)
        return None


def _own_call(task: Any, query: str) -> SqlCall | None:
    """A task that failed before it started may still hold Jinja, or what another task was to give."""
    # Some operators report only when they end.
    if task is None or not is_sql_task(task) or (not query and reports_lineage(task)):
        return None
    for call in sql_calls(task):
        scripts = call.sql if isinstance(call.sql, list | tuple) else [call.sql]
        texts = (*scripts, *call.destination, *filter(None, (call.database, call.schema, call.address)))
        if all(isinstance(text, str) and not has_jinja(text) for text in texts):
            return call
    return None
