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
_RELATIVES = {
    "fabric": "tsql",
    "presto": "trino",
    "spark2": "spark",
    "databricks": "spark",
    "starrocks": "doris",
    "singlestore": "doris",
    "risingwave": "materialize",
}
"""These have a syntax of their own, and another's entry."""
_PSEUDO_COLUMNS = (
    "default sysdate systimestamp current_user session_user system_user current_role "
    "current_schema current_catalog current_date current_time current_timestamp localtime localtimestamp "
    "utc_timestamp utc_date connect_by_isleaf connect_by_iscycle"
)


@dataclass(frozen=True)
class Dialect:
    name: str
    syntax: Any
    tokenizer: Any
    pseudo_columns: frozenset[str]  # parsers read these as columns, which a table with no schema would get
    fold: Callable[[str], str] = str  # from an unquoted name to the one that the database stores
    values_column: str = ""  # with a number, it names a column of VALUES
    client: str = ""  # the command-line client whose own commands its scripts may hold
    system_tables: str = ""  # a pattern for the whole of a name, beside the information schema's
    folds_quoted: bool = False  # quotes do not keep a name's case
    is_tsql: bool = False  # its scripts have batches, @variables and no semicolons
    is_hive: bool = False  # it has Hive's partitions, file paths and column patterns
    has_two_part_names: bool = False  # a database is all the schema there is
    needs_schema: bool = False  # a database and a table, with no schema between, are no name
    has_structs: bool = False  # a dot may lead to a column's field
    has_lateral_aliases: bool = False  # a SELECT's alias works later in its list and in its WHERE
    has_global_aliases: bool = False  # an alias works anywhere in its SELECT
    allows_namesakes: bool = False  # where two columns have one name, it may choose one or rename the other
    has_row_values: bool = False  # a table's alias can stand for its whole row
    has_plain_units: bool = False  # a date function takes no bare word for a unit
    has_paths: bool = False  # FROM can name an array inside another item
    prefers_paths: bool = False  # it does so even where a JOIN has a condition
    spreads_structs: bool = False  # UNNEST gives a struct's fields as columns
    has_decorators: bool = False  # `orders$20200101` is a partition of `orders`
    has_links: bool = False  # `orders@other` is in another database
    is_plsql: bool = False  # a slash ends a block, a bare name calls, and a routine declares
    declares_blocks: bool = False  # one DECLARE covers all up to BEGIN
    prefers_variables: bool = False  # in a block, a variable's name never means a column
    has_routine_schemas: bool = False  # a routine looks tables up in its own schema, and not its caller's
    has_bare_functions: bool = False  # a function with no schema may be a user's, and use tables
    has_numbered_columns: bool = False  # `$1` is a column, not a parameter
    uses_databases: bool = False  # USE and CREATE DATABASE lead to its schema PUBLIC
    uses_schemas: bool = False  # a bare USE names a schema
    flattens: bool = False  # sqlglot's `explode` is its FLATTEN
    has_methods: bool = False  # `name.upper()` is a call on a column
    reads_files: bool = False  # a file's path is a table
    names_values: bool = False  # a cast of a column keeps its name
    is_postgres: bool = False  # it names a result after its function, and has pg_temp
    has_value_functions: bool = False  # a table function's alias is also its column
    always_recurs: bool = False  # a CTE can read itself without RECURSIVE
    writes_to_ctes: bool = False  # the target of a statement can be a CTE
    has_own_target: bool = False  # the target of UPDATE is never an item of its FROM
    has_mysql_writes: bool = False  # UPDATE sets several tables in order, and CREATE matches by name
    has_common_update: bool = False  # sqlglot's parser for it knows no join in an UPDATE
    names_partitions: bool = False  # PARTITION (...) names partitions, not columns
    selects_into_tables: bool = False  # SELECT INTO makes a table, except in a block
    allows_short_rows: bool = False  # an INSERT with no list may leave out the last columns
    copies_structure: bool = False  # CREATE TABLE a AS b copies no rows, and a list renames nothing
    renames_across_schemas: bool = False  # a new name with one part is in the current schema
    qualifies_temporaries: bool = False  # a temporary table belongs to a schema
    unpivots_values_first: bool = False  # UNPIVOT puts its label last
    takes_backticks: bool = False  # Athena's DDL is Hive's, and standard SQL may be anyone's


_OF_POSTGRES = (
    r"pg_(catalog\..+|(stat|class|attr|namespace|table|view|matview|index|inherit|proc|type|con|dep|desc"
    r"|role|database|user|auth|lock|setting|seq|trigger|enum|ext|partition|rep|pub|sub|time|foreign"
    r"|available|backend|cast|coll|cursors|db_|default|event_tr|file_|group|hba|ident|init|lang|large|param"
    r"|prepared|range|rules|secl|sh(adow|de|mem|sec)|transform|ts_|wait|rewrite|op(class|erator|family))\w*"
    r"|am(op|proc)?|aggregate|polic(y|ies))"
)
_OF_ORACLE = (
    r"sys\..+|g?v\$\w+|(all|dba|user)_((tab|ind|cons|mview|part)_\w+|tables|tablespaces|indexes|constraints"
    r"|views|mviews|objects|segments|sequences|synonyms|source|triggers|procedures|dependencies|errors)"
)


def _entry(quirks: str, **values: Any) -> dict[str, Any]:
    return dict.fromkeys(quirks.split(), True) | values


_ENTRIES = {
    "standard": _entry(
        "has_plain_units names_values selects_into_tables allows_short_rows takes_backticks "
        "has_bare_functions",
        pseudo_columns="rownum rowid",
        system_tables=_OF_POSTGRES,
    ),
    "bigquery": _entry(
        "needs_schema has_structs has_row_values has_paths prefers_paths spreads_structs has_decorators "
        "has_own_target unpivots_values_first",
        pseudo_columns="_table_suffix _partitiontime _partitiondate _file_name current_datetime",
        system_tables=r".+\.__tables__",
    ),
    "clickhouse": _entry(
        "has_two_part_names has_structs has_lateral_aliases has_global_aliases copies_structure "
        "renames_across_schemas allows_namesakes",
        system_tables=r"system\..+",
    ),
    "doris": _entry("has_two_part_names"),
    "duckdb": _entry(
        "has_structs has_lateral_aliases has_row_values has_plain_units has_methods reads_files "
        "has_value_functions has_own_target allows_namesakes",
        pseudo_columns="rowid",
    ),
    "exasol": _entry("", fold=str.upper, pseudo_columns="rownum rowid"),
    "hive": _entry(
        "is_hive folds_quoted has_two_part_names has_structs uses_schemas names_values",
        fold=str.lower,
        pseudo_columns="input__file__name _metadata grouping__id",
    ),
    "materialize": _entry("", fold=str.lower),
    "mysql": _entry(
        "has_two_part_names has_mysql_writes names_partitions renames_across_schemas qualifies_temporaries "
        "prefers_variables has_routine_schemas has_bare_functions",
        system_tables=r"(mysql|performance_schema|sys)\..+",
    ),
    "oracle": _entry(
        "has_links is_plsql declares_blocks always_recurs writes_to_ctes names_partitions "
        "has_routine_schemas has_bare_functions",
        fold=str.upper,
        pseudo_columns="user uid rownum rowid ora_rowscn sessiontimezone dbtimezone sqlcode sqlerrm",
        client="sqlplus",
        system_tables=_OF_ORACLE,
    ),
    "postgres": _entry(
        "needs_schema has_row_values has_plain_units declares_blocks names_values is_postgres "
        "has_value_functions has_own_target selects_into_tables allows_short_rows prefers_variables "
        "has_bare_functions",
        fold=str.lower,
        pseudo_columns="user ctid tableoid",
        values_column="column",
        client="psql",
        system_tables=_OF_POSTGRES,
    ),
    "redshift": _entry(
        "needs_schema has_lateral_aliases has_paths declares_blocks names_values selects_into_tables "
        "allows_short_rows prefers_variables folds_quoted",
        fold=str.lower,
        pseudo_columns="user current_user_id $path $size",
        system_tables=rf"{_OF_POSTGRES}|(st[lv]|sv[lv]|svcs|sys_query|sys_load)_\w+",
        client="psql",
    ),
    "snowflake": _entry(
        "needs_schema has_lateral_aliases declares_blocks has_numbered_columns uses_databases flattens "
        "always_recurs has_own_target renames_across_schemas qualifies_temporaries has_routine_schemas "
        "has_bare_functions",
        fold=str.upper,
        pseudo_columns="metadata$action metadata$isupdate metadata$row_id metadata$filename",
        values_column="COLUMN",
        client="snowsql",
        system_tables=r"snowflake\..+\..+",
    ),
    "spark": _entry(
        "is_hive folds_quoted has_structs has_lateral_aliases uses_schemas names_values has_bare_functions",
        fold=str.lower,
        pseudo_columns="input__file__name _metadata grouping__id",
        values_column="col",
        system_tables=r"system\..+\..+",
    ),
    "sqlite": _entry(
        "allows_namesakes has_two_part_names always_recurs has_own_target",
        pseudo_columns="rowid",
        values_column="column",
        system_tables=r"sqlite_\w+",
    ),
    "teradata": _entry(
        "has_two_part_names has_lateral_aliases has_common_update has_routine_schemas",
        pseudo_columns="user date time",
        client="bteq",
        system_tables=r"dbc\..+",
    ),
    "trino": _entry(
        "needs_schema has_structs has_plain_units uses_schemas takes_backticks folds_quoted",
        fold=str.lower,
        pseudo_columns="$path $partition $bucket $file_size $file_modified_time",
        system_tables=r"system\..+\..+",
    ),
    "tsql": _entry(
        "is_tsql needs_schema always_recurs writes_to_ctes unpivots_values_first has_routine_schemas",
        pseudo_columns="user $action",
        client="sqlcmd",
        system_tables=r"(.+\.)?(sys\..+|sys(objects|columns|indexes|databases|processes))",
    ),
}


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
    entry = dict(_ENTRIES.get(_RELATIVES.get(name, name or "standard"), {}))
    pseudo_columns = word_set(f"{_PSEUDO_COLUMNS} {entry.pop('pseudo_columns', '')}")
    quotes = [*syntax.tokenizer_class.IDENTIFIERS, *["`"] * ("takes_backticks" in entry)]
    # sqlglot would take all that follows a word such as BEGIN or REPLACE for one string.
    tokenizer = type("Tokenizer", (syntax.tokenizer_class,), {"COMMANDS": set(), "IDENTIFIERS": quotes})
    return Dialect(name, syntax, tokenizer, pseudo_columns, **entry)


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())
