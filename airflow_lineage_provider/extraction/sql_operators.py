"""Which operators run SQL, and which of their arguments say where."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from airflow_lineage_provider.extraction.arguments import Arguments, argument_sets, is_airflows
from airflow_lineage_provider.extraction.arguments import operator_class as operator_class
from airflow_lineage_provider.extraction.operator_rules import provider_rule, team_rule
from airflow_lineage_provider.extraction.unknown import UNKNOWN_VALUE

_FROM_A_TASK = object()
_MAY_BE_MADE = ("sql", "query", "statement", "procedure", "configuration", "conn_id")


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
    hook_schema: Any = None
    """What `hook_params` call the schema. Hooks differ in what they take it for."""
    operator_database: Any = None
    """The common operator's `database`. It sets the `schema` of every hook but PostgreSQL's."""
    namespace: str | None = None
    dialect: str | None = None
    """These two are known only where Airflow's own SQL parser was given them."""

    @property
    def scripts(self) -> list[Any]:
        return list(self.sql) if isinstance(self.sql, list | tuple) else [self.sql]


class _Operator(NamedTuple):
    """The arguments that give each part of a call. The first that is set counts. A dot leads into one."""

    sql: str
    conn_id: str
    default_conn_id: str | None = None
    database: str = ""
    schema: str = ""
    store: str | None = None
    address: str = ""
    destination: str = ""
    has_hook_params: bool = False


_COMMON = _Operator("sql", "", schema="schema", has_hook_params=True)
_BIGQUERY = _Operator("sql", "gcp_conn_id", "google_cloud_default", store="bigquery")
_AWS = _Operator("sql", "aws_conn_id", "aws_default", "database")
# The operators of Snowflake, Databricks, Trino and the other databases are subclasses of the first.
_OPERATORS = {
    "BaseSQLOperator": _COMMON,
    "AthenaOperator": _AWS._replace(
        sql="query",
        database="catalog",
        schema="database query_execution_context.Database",
        store="athena",
        address="region_name",
    ),
    "BigQueryInsertJobOperator": _BIGQUERY._replace(
        sql="configuration.query.query",
        database="configuration.query.defaultDataset.projectId project_id",
        schema="configuration.query.defaultDataset.datasetId",
        destination="configuration.query.destinationTable",
    ),
    "BigQueryExecuteQueryOperator": _BIGQUERY._replace(destination="destination_dataset_table"),
    "BigQueryOperator": _BIGQUERY._replace(destination="destination_dataset_table"),
    "DatabricksSQLStatementsOperator": _Operator(
        "statement", "databricks_conn_id", "databricks_default", "catalog", "schema"
    ),
    "OracleStoredProcedureOperator": _Operator("procedure", "oracle_conn_id", "oracle_default"),
    "RedshiftDataOperator": _AWS._replace(store="redshift", address="cluster_identifier workgroup_name"),
    "TeradataStoredProcedureOperator": _Operator("procedure", "teradata_conn_id", "teradata_default"),
}
# A stand-in has no base. Its provider may also have dropped the operator.
_STAND_INS = {"SQLExecuteQueryOperator": _COMMON} | {
    f"{name}Operator": _COMMON._replace(conn_id=f"{key}_conn_id conn_id", default_conn_id=f"{key}_default")
    for name in ("MsSql", "MySql", "Postgres", "Snowflake")
    for key in [name.lower()]
}


def is_sql_task(task: Any) -> bool:
    return _operator(task) is not None


def is_own_sql_task(task: Any) -> bool:
    """Whether it calls a procedure, or is a team's own operator with a templated `sql` and one connection."""
    if operator := _airflows_operator(task):
        return operator.sql == "procedure" and not reports_lineage(task)
    return _own_operator(task) is not None


def reports_lineage(task: Any) -> bool:
    """Whether the installed operator gives OpenLineage anything."""
    kind = operator_class(task)
    return any(hasattr(kind, f"get_openlineage_facets_on_{event}") for event in ("start", "complete"))


def sql_calls(task: Any) -> list[SqlCall]:
    """One for a plain task, and one for each set of arguments of a mapped one. None for other operators."""
    if (operator := _operator(task)) is None:
        return []
    calls = (_call(operator, operator_class(task), each) for each in argument_sets(task))
    # Most mapped tasks differ only in their parameters.
    return list({repr(call): call for call in calls if call.sql}.values())


def _call(operator: _Operator, kind: type, arguments: Arguments) -> SqlCall:
    given, params = partial(_given, arguments), arguments.get("params")
    sql, table = given(operator.sql), given(operator.destination)
    if operator.sql == "procedure" and isinstance(sql, str):
        sql = f"CALL {sql}()"
    if isinstance(table, Mapping):
        parts = [table.get(f"{part}Id") for part in ("project", "dataset", "table")]
    else:
        parts = [table.replace(":", ".") if isinstance(table, str) else table]
    call = SqlCall(
        None if given("configuration.dryRun") is True else sql,
        given(operator.conn_id or getattr(kind, "conn_id_field", "conn_id")) or operator.default_conn_id,
        given(operator.database) or ("AwsDataCatalog" if operator.store == "athena" else None),
        given(operator.schema),
        operator.store,
        given(operator.address),
        tuple(filter(None, parts)),
        _FROM_A_TASK if params is UNKNOWN_VALUE else params,
    )
    return _with_hook_params(call, kind, given) if operator.has_hook_params else call


def _with_hook_params(call: SqlCall, kind: type, given: Callable[[str], Any]) -> SqlCall:
    from airflow_lineage_provider.connections.databases import search_path

    # The operators of these two providers give their hooks a database and a schema of their own.
    has_own = any(re.search(r"(?i)snowflake|databricks", each.__name__) for each in kind.__mro__)
    return replace(
        call,
        database=given(f"catalog {'database' * has_own} hook_params.database hook_params.catalog"),
        schema=call.schema or search_path(given("hook_params.options")),
        hook_schema=given("hook_params.schema"),
        operator_database=None if has_own else given("database"),
    )


def _given(arguments: Arguments, paths: str) -> Any:
    for name, *keys in (path.split(".") for path in paths.split()):
        # Where another task makes the arguments, the SQL and its connection may be among them.
        value = arguments.given(name) if name in _MAY_BE_MADE else arguments.get(name)
        for key in keys:  # a mapping that another task makes stands for each of its values
            value = value.get(key) if isinstance(value, Mapping) else value
        if value is UNKNOWN_VALUE or value:
            return _FROM_A_TASK if value is UNKNOWN_VALUE else value
    return None


def _operator(task: Any) -> _Operator | None:
    found = _airflows_operator(task) or _own_operator(task)
    match = found and (team_rule(task) or provider_rule(task))
    return None if match and match.rule.sql else found


def _airflows_operator(task: Any) -> _Operator | None:
    for base in operator_class(task).__mro__:
        # A stand-in has only a name, which says what its arguments mean only if the operator is Airflow's.
        is_stand_in = "stand_in" in vars(base)
        known = _OPERATORS if not is_stand_in else _OPERATORS | _STAND_INS if is_airflows(base) else {}
        if base.__name__ in known:
            return known[base.__name__]
    return None


def _own_operator(task: Any) -> _Operator | None:
    kind = operator_class(task)
    if is_airflows(kind) or "sql" not in task.template_fields or provider_rule(task) or team_rule(task):
        return None
    arguments = next(argument_sets(task), Arguments())
    names = [name for name, value in arguments.items() if name.endswith("conn_id") and isinstance(value, str)]
    database = "database" if isinstance(arguments.get("database"), str) else ""
    return _Operator("sql", names[0], None, database) if len(set(map(arguments.get, names))) == 1 else None
