"""`airflow-lineage sql`."""

from argparse import ArgumentParser, Namespace

from airflow_lineage_provider import api
from airflow_lineage_provider.cli.arguments import add_catalog, keywords
from airflow_lineage_provider.cli.output import Printer, add_format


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


def run(args: Namespace, output: Printer) -> int:
    return output.show(api.sql(**keywords(args)), args.format)
