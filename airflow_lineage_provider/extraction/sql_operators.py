"""Which operators run SQL, and which of their arguments say where."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from airflow_lineage_provider.compat import MappedOperator
from airflow_lineage_provider.naming import store_for
from airflow_lineage_provider.sql.context import SqlContext

Argument = Callable[[str], Any]


@dataclass(frozen=True)
class SqlCall:
    """An operator's arguments as they are written. Each may hold Jinja, or come from another task."""

    sql: Any
    conn_id: Any
    database: Any = None
    schema: Any = None
    store: str | None = None
    """The naming table's key, for an operator that serves one store and whose connection is a login."""
    address: Any = None
    """What that store's namespace holds: a region or a cluster."""
    destination: tuple[Any, ...] = ()
    """The parts of a table that takes the query's result."""
    params: Any = None
    """A mapped task's own params."""
    namespace: str | None = None
    dialect: str | None = None
    """These two are known only where Airflow's own SQL parser was given them."""

    @property
    def scripts(self) -> list[Any]:
        return list(self.sql) if isinstance(self.sql, list | tuple) else [self.sql]


def is_sql_task(task: Any) -> bool:
    return _reader(task) is not None


def reports_lineage(task: Any) -> bool:
    """Whether the installed operator gives OpenLineage anything."""
    return any(
        hasattr(operator_class(task), f"get_openlineage_facets_on_{event}") for event in ("start", "complete")
    )


def sql_calls(task: Any) -> list[SqlCall]:
    """One for a plain task, and one for each set of arguments of a mapped one. None for other operators."""
    if (reader := _reader(task)) is None:
        return []
    calls = (reader(argument, operator_class(task)) for argument in _arguments(task))
    # Most mapped tasks differ only in their parameters.
    return list({repr(call): call for call in calls if call.sql}.values())


def with_defaults(sql_context: SqlContext, call: SqlCall) -> SqlContext:
    """With the database and the schema that a rendered call names."""
    store = store_for(sql_context.namespace or "")
    spell = str.upper if store and store.upper_case else str
    database, schema = (name and spell(name) for name in (call.database, call.schema))
    # Where a name has two parts, an operator's database is the first of them.
    if store and max(store.part_counts) == 2:
        schema = schema or database
    return replace(
        sql_context,
        default_database=database or sql_context.default_database,
        default_schema=schema or sql_context.default_schema,
    )


def _common(argument: Argument, kind: type) -> SqlCall:
    hook = argument("hook_params") or {}
    return SqlCall(
        argument("sql"),
        argument(getattr(kind, "conn_id_field", "conn_id")),
        argument("catalog") or argument("database") or _at(hook, "database") or _at(hook, "catalog"),
        argument("schema") or _at(hook, "schema"),
        params=argument("params"),
    )


def _bigquery(argument: Argument, _: type) -> SqlCall:
    query = _at(argument("configuration"), "query")
    dataset, table = _at(query, "defaultDataset"), _at(query, "destinationTable")
    return SqlCall(
        _at(query, "query"),
        argument("gcp_conn_id") or "google_cloud_default",
        _at(dataset, "projectId") or argument("project_id"),
        _at(dataset, "datasetId"),
        "bigquery",
        destination=tuple(
            filter(None, (_at(table, f"{part}Id") for part in ("project", "dataset", "table")))
        ),
        params=argument("params"),
    )


def _athena(argument: Argument, _: type) -> SqlCall:
    return SqlCall(
        argument("query"),
        argument("aws_conn_id") or "aws_default",
        argument("catalog") or "AwsDataCatalog",
        argument("database") or _at(argument("query_execution_context"), "Database"),
        "athena",
        argument("region_name"),
        params=argument("params"),
    )


def _redshift(argument: Argument, _: type) -> SqlCall:
    return SqlCall(
        argument("sql"),
        argument("aws_conn_id") or "aws_default",
        argument("database"),
        store="redshift",
        address=argument("cluster_identifier") or argument("workgroup_name"),
        params=argument("params"),
    )


# The operators of Snowflake, Databricks, Trino and the other databases are subclasses of the first.
_READERS = {
    "BaseSQLOperator": _common,
    "AthenaOperator": _athena,
    "BigQueryInsertJobOperator": _bigquery,
    "RedshiftDataOperator": _redshift,
}


def operator_class(task: Any) -> type:
    kind: type = task.operator_class if isinstance(task, MappedOperator) else type(task)
    return kind


def _reader(task: Any) -> Callable[[Argument, type], SqlCall] | None:
    # A stand-in has only the name of an operator, and says nothing of what its arguments mean.
    names = (base.__name__ for base in operator_class(task).__mro__ if "stand_in" not in vars(base))
    return next((_READERS[name] for name in names if name in _READERS), None)


def _at(holder: Any, key: str) -> Any:
    """A holder that another task makes stands for each of its values."""
    return holder.get(key) if isinstance(holder, Mapping) else holder


def _arguments(task: Any) -> Iterator[Argument]:
    if not isinstance(task, MappedOperator):
        # A property could reach the database.
        yield (vars(task) | {"params": None}).get
        return
    # An operator takes its own arguments from `default_args` only when it is expanded.
    of_dag, of_group = (getattr(holder, "default_args", {}) for holder in (task.dag, task.task_group))
    fixed = {**of_dag, **of_group, **task.partial_kwargs}
    given = task.expand_input.value
    if isinstance(given, Mapping):
        lists = (values if isinstance(values, list | tuple) else [values] for values in given.values())
        given = [dict(zip(given, values, strict=True)) for values in itertools.product(*lists)]
    for own in given if isinstance(given, list | tuple) else [given]:
        if isinstance(own, dict):
            yield (fixed | {"params": None} | own).get
        else:
            # Another task makes the arguments, and any that `partial` does not give may be among them.
            yield (
                dict.fromkeys(("sql", "query", "configuration", "conn_id"), own) | fixed | {"params": own}
            ).get
