"""`airflow-lineage impact`."""

from argparse import ArgumentParser, Namespace

from airflow_lineage_provider import api
from airflow_lineage_provider.cli.arguments import add_catalog, add_html, keywords
from airflow_lineage_provider.cli.output import Printer, add_format
from airflow_lineage_provider.cli.progress import progress_display
from airflow_lineage_provider.graph import DIRECTIONS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "dataset", metavar="DATASET", help="NAMESPACE/NAME, or the name, or its last parts if they are unique"
    )
    parser.add_argument("--column", help="follow only this column")
    parser.add_argument(
        "--direction",
        choices=DIRECTIONS,
        default="downstream",
        help="which way to look (default: downstream)",
    )
    parser.add_argument("--dags", metavar="FOLDER", help="also read these DAG files; none is run")
    add_catalog(parser, "a SQLite file, a PostgreSQL URL or a catalog file (default: the configured one)")
    add_html(parser)
    add_format(parser, "csv")


def run(args: Namespace, output: Printer) -> int:
    with progress_display() as progress:
        answer = api.impact(**keywords(args), progress=progress)
    return output.show(answer, args.format)
