"""How dialects differ in what a name means. sqlglot knows how they differ in syntax."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import sqlglot

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.naming import stores

_OTHER_NAMES = {
    "ansi": "",
    "generic": "",
    "standard": "",
    "sparksql": "spark",
    "athena": "trino",
    "mariadb": "mysql",
    "greenplum": "postgres",
    "impala": "hive",
    "postgresql": "postgres",
}
_HIVE = {"hive", "spark", "spark2", "databricks"}
_TRINO = {"trino", "presto"}
_MYSQL = {"mysql", "doris", "starrocks", "singlestore"}
_TSQL = {"tsql", "fabric"}
_PSEUDO_COLUMNS = (
    "default sysdate systimestamp current_user session_user system_user current_role "
    "current_schema current_catalog current_date current_time current_timestamp localtime localtimestamp "
    "utc_timestamp utc_date connect_by_isleaf connect_by_iscycle"
)
_OWN_PSEUDO_COLUMNS = {
    **dict.fromkeys(("", "exasol"), "rownum rowid"),
    **dict.fromkeys(("duckdb", "sqlite"), "rowid"),
    "bigquery": "_table_suffix _partitiontime _partitiondate _file_name current_datetime",
    "oracle": "user uid rownum rowid ora_rowscn sessiontimezone dbtimezone sqlcode sqlerrm",
    "postgres": "user ctid tableoid",
    "redshift": "user current_user_id $path $size",
    "snowflake": "metadata$action metadata$isupdate metadata$row_id metadata$filename",
    "teradata": "user date time",
    "trino": "$path $partition $bucket $file_size $file_modified_time",
    "tsql": "user $action",
    **dict.fromkeys(_HIVE, "input__file__name _metadata grouping__id"),
}


@dataclass(frozen=True)
class Dialect:
    name: str
    syntax: Any
    tokenizer: Any
    fold: Callable[[str], str]
    """From an unquoted name to the one that the database stores."""
    has_two_part_names: bool
    needs_schema: bool
    """Whether a database and a table, with no schema between them, are no name."""
    has_structs: bool
    has_lateral_aliases: bool
    """Whether a SELECT's own alias can be used later in its list, and in its WHERE."""
    has_row_values: bool
    """Whether a table's alias can stand for its whole row."""
    pseudo_columns: frozenset[str]
    """Parsers read these as columns, and a table with no schema would be given them."""
    is_tsql: bool
    is_hive: bool


@cache
def dialect_named(given: str | None) -> Dialect:
    name = (given or "").strip().lower()
    of_stores = {key: each.sql_dialect for each in stores() for key in (each.key, each.scheme, *each.aliases)}
    name = of_stores.get(name) or name
    name = _OTHER_NAMES.get(name, name)
    try:
        syntax = sqlglot.Dialect.get_or_raise(name)
    except ValueError:
        known = ", ".join(sorted(each.value for each in sqlglot.Dialects if each.value))
        raise LineageError(f"There is no SQL dialect {given!r}. Use one of {known}.") from None
    fold: Callable[[str], str] = str
    if name in {"snowflake", "oracle", "exasol"}:
        fold = str.upper
    elif name in {"postgres", "redshift", "materialize", "risingwave", *_HIVE, *_TRINO}:
        fold = str.lower
    # Athena's DDL is Hive's, and SQL of no stated dialect may be anyone's.
    quotes = [*syntax.tokenizer_class.IDENTIFIERS, *["`"] * (name in ("", "trino"))]
    return Dialect(
        name,
        syntax,
        # sqlglot would take all that follows a word such as BEGIN or REPLACE for one string.
        type("Tokenizer", (syntax.tokenizer_class,), {"COMMANDS": set(), "IDENTIFIERS": quotes}),
        fold,
        has_two_part_names=name in {"hive", "teradata", "clickhouse", "sqlite", *_MYSQL},
        needs_schema=name in {"postgres", "redshift", "snowflake", "bigquery", *_TSQL, *_TRINO},
        has_structs=name in {"bigquery", "duckdb", "clickhouse", *_HIVE, *_TRINO},
        has_lateral_aliases=name
        in {"snowflake", "redshift", "spark", "databricks", "duckdb", "clickhouse", "teradata"},
        has_row_values=name in {"postgres", "bigquery", "duckdb"},
        pseudo_columns=word_set(f"{_PSEUDO_COLUMNS} {_OWN_PSEUDO_COLUMNS.get(name, '')}"),
        is_tsql=name in _TSQL,
        is_hive=name in _HIVE,
    )


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())
