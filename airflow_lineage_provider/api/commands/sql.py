"""Read the lineage of SQL files."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path

import msgspec

from airflow_lineage_provider.api.answer import Answer, File, Files, paths
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.documents import read_documents
from airflow_lineage_provider.files.text import decoded
from airflow_lineage_provider.model import Column
from airflow_lineage_provider.report import sql as report
from airflow_lineage_provider.sql import MAX_CHARACTERS, sql_lineage
from airflow_lineage_provider.sql.context import SqlContext

_MAX_BYTES = 4 * (MAX_CHARACTERS + 2)
_Schemas = dict[str, list[str | Column] | dict[str, object]]


def sql(
    files: Files,
    *,
    dialect: str | None = None,
    default_database: str | None = None,
    default_schema: str | None = None,
    schemas: File | None = None,
    connection: str | None = None,
    strict: bool = False,
    assume_columns: bool = False,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
) -> Answer:
    """Give the tables and columns that SQL files read and write. For SQL in a string, use `sql_lineage`."""
    if schemas and connection:
        raise LineageError("Give `schemas` or `connection`, not both.")
    texts = {file: _read(file) for file in paths(files)}
    with ExitStack() as stack:
        known = SqlContext(None, None)
        if connection:
            from airflow_lineage_provider.catalog import open_for_reading
            from airflow_lineage_provider.catalog.queries.sql_contexts import SqlContexts
            from airflow_lineage_provider.connections.catalog import catalog_location

            opened = stack.enter_context(open_for_reading(catalog_location(catalog, catalog_conn_id)))
            known = SqlContexts(opened.inventory).named(connection)
        lineage = sql_lineage(
            texts,
            dialect or known.dialect,
            default_database=default_database or known.default_database,
            default_schema=default_schema or known.default_schema,
            schemas=_schemas(os.fspath(schemas)) if schemas else known.find,
            strict=strict,
            assume_columns=assume_columns,
            definitions=known.definitions,
        )
    failed = any(warning.code in ("sql-not-parsed", "sql-too-large") for warning in lineage.warnings)
    return Answer(lineage.to_json, failed, text=lambda: report.lines(lineage))


def _read(file: str) -> str:
    with ExitStack() as stack:
        stream = sys.stdin.buffer if file == "-" else stack.enter_context(Path(file).expanduser().open("rb"))
        return decoded(stream.read(_MAX_BYTES), file, MAX_CHARACTERS + 1)


def _schemas(file: str) -> dict[str, list[str]]:
    try:
        documents = msgspec.convert(read_documents(file, of_names=True), list[_Schemas])
    except msgspec.ValidationError as error:
        raise LineageError(f"{file} must map each table's name to a list of its columns ({error}).") from None
    return {
        table: [each if isinstance(each, str) else each.name for each in columns]
        for document in documents
        for table, columns in document.items()
    }
