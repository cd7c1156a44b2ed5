"""`airflow-lineage diff`."""

from argparse import ArgumentParser, Namespace

from airflow_lineage_provider import api
from airflow_lineage_provider.cli.arguments import add_catalog, add_html, keywords
from airflow_lineage_provider.cli.output import Printer, add_format
from airflow_lineage_provider.cli.progress import progress_display


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "before", metavar="BEFORE", help="the DAG files before the change; with --base, those after it"
    )
    parser.add_argument("after", metavar="AFTER", nargs="?", help="the DAG files after the change")
    parser.add_argument("--base", metavar="GIT_REF", help="compare the folder with itself at this ref")
    parser.add_argument("--fail-on", choices=["breaking"], help="exit with 1 if the change breaks a reader")
    add_catalog(parser, "a SQLite file, a PostgreSQL URL or a catalog file (default: the configured one)")
    add_html(parser)
    add_format(parser, "markdown")


def run(args: Namespace, output: Printer) -> int:
    with progress_display() as progress:
        answer = api.diff(**keywords(args), progress=progress)
    return output.show(answer, args.format)
