"""The tables and columns that SQL reads and writes. sqlglot is imported at the first call."""

from airflow_lineage_provider.sql.lineage import MAX_CHARACTERS, MAX_SECONDS, sql_lineage
from airflow_lineage_provider.sql.result import UNKNOWN, SqlEdge, SqlLineage, SqlWarning, Table

__all__ = [
    "MAX_CHARACTERS",
    "MAX_SECONDS",
    "UNKNOWN",
    "SqlEdge",
    "SqlLineage",
    "SqlWarning",
    "Table",
    "sql_lineage",
]
