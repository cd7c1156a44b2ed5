"""Which operators run SQL, and which of their arguments say where."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from airflow_lineage_provider.extraction.arguments import Arguments, argument_sets, is_airflows
from airflow_lineage_provider.extraction.arguments import operator_class as operator_class
from airflow_lineage_provider.extraction.operator_rules import provider_rule, team_rule
from airflow_lineage_provider.extraction.unknown import UNKNOWN_VALUE
from airflow_lineage_provider.naming import store_for

if TYPE_CHECKING:
    from airflow_lineage_provider.sql.context import SqlContext

Argument = Callable[[str], Any]
Reader = Callable[[Argument, type], "SqlCall"]

_FROM_A_TASK = object()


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


def is_sql_task(task: Any) -> bool:
    return _reader(task) is not None


def is_own_sql_task(task: Any) -> bool:
    """Whether it calls a procedure, or is a team's own operator with a templated `sql` and one connection."""
    if reader := _airflows_reader(task):
        return getattr(reader, "func", None) is _procedure and not reports_lineage(task)
    return _own_reader(task) is not None


def reports_lineage(task: Any) -> bool:
    """Whether the installed operator gives OpenLineage anything."""
    return any(
        hasattr(operator_class(task), f"get_openlineage_facets_on_{event}") for event in ("start", "complete")
    )


def sql_calls(task: Any) -> list[SqlCall]:
    """One for a plain task, and one for each set of arguments of a mapped one. None for other operators."""
    if (reader := _reader(task)) is None:
        return []
    calls = (reader(partial(_argument, each), operator_class(task)) for each in argument_sets(task))
    # Most mapped tasks differ only in their parameters.
    return list({repr(call): call for call in calls if call.sql}.values())


def with_defaults(sql_context: "SqlContext", call: SqlCall) -> "SqlContext":
    """With the database and the schema that a rendered call names."""
    store = store_for(sql_context.namespace or "")
    spell = str.upper if store and store.upper_case else str
    key, database, schema = store.key if store else "", call.database, call.schema
    if key in ("databricks", "snowflake"):
        schema = call.operator_database or schema or call.hook_schema
    elif key in ("oracle", "postgres", "redshift", "trino"):  # these hooks make no use of a `schema`
        database = call.operator_database or database
    else:
        database = call.operator_database or call.hook_schema or database
    database, schema = (name and spell(name) for name in (database, schema))
    # Where a name has two parts, an operator's database is the first of them.
    if store and max(store.part_counts) == 2:
        schema = schema or database
    return replace(
        sql_context,
        default_database=database or sql_context.default_database,
        default_schema=schema or sql_context.default_schema,
    )


def _common(argument: Argument, kind: type) -> SqlCall:
    from airflow_lineage_provider.connections.databases import search_path

    hook = argument("hook_params") or {}
    # The operators of these two providers give their hooks a database and a schema of their own.
    is_common = not any(
        re.search(r"snowflake|databricks", each.__name__, re.IGNORECASE) for each in kind.__mro__
    )
    return SqlCall(
        argument("sql"),
        argument(getattr(kind, "conn_id_field", "conn_id")),
        argument("catalog")
        or (None if is_common else argument("database"))
        or _at(hook, "database")
        or _at(hook, "catalog"),
        argument("schema") or search_path(_at(hook, "options")),
        params=argument("params"),
        hook_schema=_at(hook, "schema"),
        operator_database=argument("database") if is_common else None,
    )


def _bigquery(argument: Argument, _: type) -> SqlCall:
    job = argument("configuration")
    query = None if _at(job, "dryRun") is True else _at(job, "query")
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


def _statements(argument: Argument, _: type) -> SqlCall:
    conn_id = argument("databricks_conn_id") or "databricks_default"
    return SqlCall(
        argument("statement"), conn_id, argument("catalog"), argument("schema"), params=argument("params")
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


def _bigquery_query(argument: Argument, _: type) -> SqlCall:
    table = argument("destination_dataset_table")
    return SqlCall(
        argument("sql"),
        argument("gcp_conn_id") or "google_cloud_default",
        store="bigquery",
        destination=(table.replace(":", ".") if isinstance(table, str) else table,) if table else (),
        params=argument("params"),
    )


def _procedure(argument: Argument, _: type, store: str) -> SqlCall:
    name, conn_id = argument("procedure"), argument(f"{store}_conn_id") or f"{store}_default"
    return SqlCall(f"CALL {name}()" if isinstance(name, str) else name, conn_id, params=argument("params"))


# The operators of Snowflake, Databricks, Trino and the other databases are subclasses of the first.
_READERS: dict[str, Reader] = {
    "BaseSQLOperator": _common,
    "AthenaOperator": _athena,
    "BigQueryInsertJobOperator": _bigquery,
    "BigQueryExecuteQueryOperator": _bigquery_query,
    "BigQueryOperator": _bigquery_query,
    "DatabricksSQLStatementsOperator": _statements,
    "OracleStoredProcedureOperator": partial(_procedure, store="oracle"),
    "RedshiftDataOperator": _redshift,
    "TeradataStoredProcedureOperator": partial(_procedure, store="teradata"),
}


def _own(argument: Argument, _: type, conn_id: str) -> SqlCall:
    database = argument("database")
    return SqlCall(
        argument("sql"),
        argument(conn_id),
        database if isinstance(database, str) else None,
        params=argument("params"),
    )


def _dropped(name: str) -> Reader:
    """For a stand-in of an operator that its provider no longer has."""

    def read(argument: Argument, kind: type) -> SqlCall:
        conn_id = argument(f"{name}_conn_id") or argument("conn_id") or f"{name}_default"
        return replace(_common(argument, kind), conn_id=conn_id)

    return read


_STAND_IN_READERS: dict[str, Reader] = {
    "SQLExecuteQueryOperator": _common,
    "MsSqlOperator": _dropped("mssql"),
    "MySqlOperator": _dropped("mysql"),
    "PostgresOperator": _dropped("postgres"),
    "SnowflakeOperator": _dropped("snowflake"),
}


def _reader(task: Any) -> Reader | None:
    found = _airflows_reader(task) or _own_reader(task)
    match = found and (team_rule(task) or provider_rule(task))
    return None if match and match.rule.sql else found


def _airflows_reader(task: Any) -> Reader | None:
    for base in operator_class(task).__mro__:
        # A stand-in has only a name, which says what its arguments mean only if the operator is Airflow's.
        is_stand_in = "stand_in" in vars(base)
        readers = _READERS if not is_stand_in else _READERS | _STAND_IN_READERS if is_airflows(base) else {}
        if base.__name__ in readers:
            return readers[base.__name__]
    return None


def _own_reader(task: Any) -> Reader | None:
    kind = operator_class(task)
    if is_airflows(kind) or "sql" not in task.template_fields or provider_rule(task) or team_rule(task):
        return None
    arguments = next(argument_sets(task), Arguments())
    names = [name for name, value in arguments.items() if name.endswith("conn_id") and isinstance(value, str)]
    return partial(_own, conn_id=names[0]) if len({arguments[name] for name in names}) == 1 else None


def _argument(arguments: Arguments, name: str) -> Any:
    """Where another task makes the arguments, the SQL and its connection may be among them."""
    is_open = arguments.is_open and name in (
        "sql",
        "query",
        "statement",
        "procedure",
        "configuration",
        "conn_id",
    )
    value = arguments[name] if is_open else arguments.get(name)
    return _FROM_A_TASK if value is UNKNOWN_VALUE else value


def _at(holder: Any, key: str) -> Any:
    """A holder that another task makes stands for each of its values."""
    return holder.get(key) if isinstance(holder, Mapping) else holder
