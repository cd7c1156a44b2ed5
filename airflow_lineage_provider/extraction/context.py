"""Where a task is read: in a file, before its run by another task of that run, or while it runs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from airflow_lineage_provider.budget import Budget
from airflow_lineage_provider.extraction.jobs import dag_owners
from airflow_lineage_provider.extraction.lookups import Lookups
from airflow_lineage_provider.extraction.options import Options, options_for
from airflow_lineage_provider.extraction.sql_operators import SqlCall
from airflow_lineage_provider.model import Side, TaskDataset
from airflow_lineage_provider.validation import Policy

if TYPE_CHECKING:
    from airflow_lineage_provider.catalog import Catalog
    from airflow_lineage_provider.connections.tables import ConnectionTables
    from airflow_lineage_provider.extraction.captured import Captured
    from airflow_lineage_provider.extraction.sql_contexts import TaskSqlContexts
    from airflow_lineage_provider.extraction.templates import Templates


class Context(msgspec.Struct, dict=True):
    """It serves the tasks of one DAG, and remembers what they share."""

    dag: Any
    policy: Policy | None = None
    """By default, as `[lineage_provider]` says."""
    catalog: "Catalog | None" = None
    run: Callable[[], Mapping[str, Any]] | None = None
    """Gives Airflow's template context of a running task of the DAG. With None, a file is being read."""
    is_running: bool = False
    """Whether the task that is read is that running task, about to emit an event."""
    lookups: Lookups = msgspec.field(default_factory=Lookups)
    seen: dict[tuple[Side, int], tuple[object, TaskDataset]] = {}
    """What a running task declares, by each object's `id`. It is validated once for all events."""
    appended: dict[Side, list[object]] = {}
    """What a running task's body has added to a list other than the task's own."""
    captured: "Captured | None" = None
    """What the running task was seen to do, once it has ended."""
    has_catalog_failed: bool = False
    needs_fingerprint: bool = True
    budget: Budget | None = None
    """That of the running task. With None, each connection has one of its own."""
    _options: dict[str, Options] = {}
    _tables: dict[str, "ConnectionTables"] = {}

    def tables(self, conn_id: str) -> "ConnectionTables":
        """Only in a run. It waits for the database no longer than the budget allows."""
        from airflow_lineage_provider.connections.tables import ConnectionTables

        if conn_id not in self._tables:
            self._tables[conn_id] = ConnectionTables(conn_id, (self.budget or Budget()).wait)
        return self._tables[conn_id]

    def options(self, task: Any) -> Options:
        if task.task_id not in self._options:
            # Airflow has already written the run's conf into the params of a running task.
            dag_run = self.run().get("dag_run") if self.run and not self.is_running else None
            self._options[task.task_id] = options_for(task, self.policy, dag_run)
        return self._options[task.task_id]

    @cached_property
    def owners(self) -> tuple[str, ...]:
        return dag_owners(self.dag)

    @cached_property
    def templates(self) -> "Templates":
        from airflow_lineage_provider.extraction.templates import Templates

        return Templates(self.dag, self.run, self.lookups, is_running=self.is_running)

    @cached_property
    def sql_contexts(self) -> "TaskSqlContexts":
        from airflow_lineage_provider.extraction.sql_contexts import TaskSqlContexts

        return TaskSqlContexts(self.catalog, None if self.run else self.lookups, asks_airflow=bool(self.run))


@dataclass(frozen=True)
class Reported:
    """What Airflow's extractors and hooks gave for one event, less the datasets that the task declares."""

    inputs: list[Any]
    outputs: list[Any]
    job_facets: Any
    run_facets: Any
    budget: Budget
    call: SqlCall | None = None
    """What Airflow's own SQL parser was given."""
    has_run: bool = False
    is_own: bool = True
    """False for the event of a query that a hook ran, which is a job of its own."""
    replaces_declared: bool = False
    """Whether stock Airflow would leave the declared datasets out of this event."""
    failure: str | None = None
    """The type of the exception that Airflow's extractor raised, and that Airflow only logs."""
