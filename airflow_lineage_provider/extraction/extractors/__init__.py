"""One module for each source of a task's lineage. Each has a function that adds to a `TaskReading`.

Each task runs in a new process, so an extractor is imported only for a task that it may know something of.
"""

from collections.abc import Callable
from importlib import import_module

from airflow_lineage_provider.extraction.arguments import module_of, operator_class
from airflow_lineage_provider.extraction.operator_rules import provider_rule, team_rule
from airflow_lineage_provider.extraction.reading import TaskReading
from airflow_lineage_provider.extraction.sql_operators import is_own_sql_task, is_sql_task
from airflow_lineage_provider.model.tree import get


def _has_class(reading: TaskReading, *parts: str) -> bool:
    names = (f"{module_of(kind)}.{kind.__name__}" for kind in operator_class(reading.task).__mro__)
    return any(part in name for name in names for part in parts)


_MAY_KNOW: dict[str, Callable[[TaskReading], object]] = {
    "declared": lambda reading: True,
    "rules": lambda reading: team_rule(task := reading.task) or provider_rule(task) or is_own_sql_task(task),
    "dbt": lambda reading: _has_class(reading, "cosmos"),
    "shell": lambda reading: _has_class(reading, "BashOperator", "PodOperator"),
    "methods": lambda reading: not reading.context.run,
    "sql": lambda reading: is_sql_task(reading.task) or get(reading.reported, "job_facets", "sql"),
    "reported": lambda reading: reading.context.is_running or reading.reported,
    "capture": lambda reading: reading.context.captured,
}
"""In the order in which they run. The module `name` has the function `add_name`."""


def add_lineage(reading: TaskReading) -> None:
    for name, may_know in _MAY_KNOW.items():
        if may_know(reading):
            getattr(import_module(f"{__name__}.{name}"), f"add_{name}")(reading)


def import_extractors() -> None:
    """For a process whose forks read many tasks."""
    import_module("airflow_lineage_provider.extraction.templates")
    for name in _MAY_KNOW:
        import_module(f"{__name__}.{name}")
