"""Derives column lineage from the SQL in a row."""

import re
from collections.abc import Sequence
from typing import Any

from airflow_lineage_provider.model import ColumnEdge, DatasetId, Job
from airflow_lineage_provider.naming import store_for

MAX_TOKENS = 10_000
"""The parser recurses along a chain such as `a + b + c`, and a few times this would overflow its stack."""

_DIALECTS = {"tsql": "mssql"} | {
    name: name for name in ("bigquery", "hive", "mysql", "postgres", "redshift", "snowflake")
}
_TOKEN = re.compile(r"\w+|[^\w\s]")
_INSERT_COLUMNS = re.compile(
    r"\binsert\s+into\s+[^\s(]++\s*+\((?!\s*+(?:select|with)\b)([^()]*+)\)", re.IGNORECASE
)


def derive_columns(process: Job) -> tuple[set[ColumnEdge], str | None]:
    """The expression's column lineage between the process's datasets, and why any is left out."""
    from openlineage_sql import parse

    sql = process.sql or ""
    if len(sql) > MAX_TOKENS and len(_TOKEN.findall(sql)) > MAX_TOKENS:
        return set(), f"it has more than {MAX_TOKENS:,} tokens"
    store = store_for(process.outputs[0].namespace)
    try:
        parsed = parse([sql], _DIALECTS.get((store and store.sql_dialect) or "", "generic"))
    except RuntimeError:
        parsed = None
    if parsed is None or parsed.errors:
        return set(), "it cannot be parsed"
    if len(parsed.out_tables) > 1:
        return set(), "it writes to more than one table"
    target = _dataset(parsed.out_tables[0] if parsed.out_tables else None, parsed.out_tables, process.outputs)
    if target is None:
        return set(), "it does not write to one of the process's targets"

    edges = {
        ColumnEdge(source, column.name, target, lineage.descendant.name)
        for lineage in parsed.column_lineage
        for column in lineage.lineage
        if (source := _dataset(column.origin, parsed.in_tables, process.inputs))
    }
    # The parser takes a target column's name from the SELECT, even where INSERT lists other names.
    if listed := _INSERT_COLUMNS.search(sql):
        names = {name.strip(' \n\t"`[]').lower() for name in listed[1].split(",")}
        kept = {edge for edge in edges if edge.target_column.lower() in names}
        if kept != edges:
            return kept, "its SELECT does not name each column as its INSERT does"
    return edges, None


def _dataset(table: Any, tables: Sequence[Any], refs: Sequence[DatasetId]) -> DatasetId | None:
    """The dataset that a table of the SQL stands for. With one of each, their names need not agree."""
    if len(refs) == 1 and len(tables) <= 1:
        return refs[0]
    if table is None:
        return None
    name = f".{table.qualified_name.lower()}"
    dotted = {ref: f".{ref.name.lower().replace('/', '.')}" for ref in refs}
    matches = [ref for ref, own in dotted.items() if own.endswith(name) or name.endswith(own)]
    return matches[0] if len(matches) == 1 else None
