"""`airflow-lineage sql`."""

import io
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

import msgspec

from airflow_lineage_provider.cli.arguments import add_catalog
from airflow_lineage_provider.cli.output import Output, add_format
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.documents import read_documents
from airflow_lineage_provider.files.text import open_text
from airflow_lineage_provider.model import Column
from airflow_lineage_provider.report import sql as report
from airflow_lineage_provider.sql import MAX_CHARACTERS, sql_lineage

_MAX_BYTES = 4 * (MAX_CHARACTERS + 2)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", metavar="FILE", nargs="+", help="SQL files, read as one session; - is standard input"
    )
    parser.add_argument(
        "--dialect",
        metavar="D",
        help="the SQL dialect, such as postgres or snowflake (default: standard SQL)",
    )
    parser.add_argument("--default-database", metavar="DB", help="the database of a name that has none")
    parser.add_argument("--default-schema", metavar="S", help="the schema of a name that has none")
    group = parser.add_mutually_exclusive_group()
    group.add_argument(
        "--schemas",
        metavar="FILE",
        help='a JSON or YAML file of table columns, such as {"shop.public.orders": ["id", "total"]}',
    )
    group.add_argument(
        "--connection",
        metavar="NAME",
        help="take the columns, dialect and defaults from this connection of the catalog",
    )
    parser.add_argument(
        "--strict",
        action="store_true",
        help="never take the columns of an INSERT from the names in its SELECT, "
        "and do not read the body of a procedure that is only being defined",
    )
    add_catalog(parser)
    add_format(parser)
    parser.epilog = "The exit code is 1 if a statement could not be read."


def run(args: Namespace, output: Output) -> int:
    texts = {file: _read(file) for file in args.files}
    dialect, database, schema = args.dialect, args.default_database, args.default_schema
    with ExitStack() as stack:
        find = None
        if args.connection:
            from airflow_lineage_provider.catalog.file import open_for_reading
            from airflow_lineage_provider.catalog.warehouses import Warehouses
            from airflow_lineage_provider.connections.catalog import catalog_location

            catalog = stack.enter_context(
                open_for_reading(catalog_location(args.catalog, args.catalog_conn_id))
            )
            warehouse = Warehouses(catalog.mirror).named(args.connection)
            find, dialect = warehouse.find, dialect or warehouse.dialect
            database, schema = database or warehouse.default_database, schema or warehouse.default_schema
        lineage = sql_lineage(
            texts,
            dialect,
            default_database=database,
            default_schema=schema,
            schemas=_schemas(args.schemas) if args.schemas else find,
            strict=args.strict,
        )
    if args.format == "json":
        output.json(lineage.to_json())
    else:
        output.lines(report.lines(lineage))
    return int(any(warning.code in ("sql-not-parsed", "sql-too-large") for warning in lineage.warnings))


def _read(file: str) -> str:
    with ExitStack() as stack:
        stream = sys.stdin.buffer if file == "-" else stack.enter_context(Path(file).expanduser().open("rb"))
        try:
            return open_text(io.BytesIO(stream.read(_MAX_BYTES))).read(MAX_CHARACTERS + 1)
        except UnicodeError:
            raise LineageError(f"{file} is not text. Save it as UTF-8.") from None


def _schemas(file: str) -> dict[str, list[str]]:
    try:
        documents = msgspec.convert(
            read_documents(file, of_names=True),
            list[dict[str, list[str | Column] | dict[str, object]]],
        )
    except msgspec.ValidationError as error:
        raise LineageError(f"{file} must map each table's name to a list of its columns ({error}).") from None
    return {
        table: [each if isinstance(each, str) else each.name for each in columns]
        for document in documents
        for table, columns in document.items()
    }
