"""`airflow-lineage coverage`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress

from airflow_lineage_provider import api
from airflow_lineage_provider.cli.arguments import add_catalog, add_html, keywords
from airflow_lineage_provider.cli.output import Printer, add_format
from airflow_lineage_provider.cli.progress import progress_display


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--dags", metavar="FOLDER", help="the DAG files (default: the tasks that have run)")
    parser.add_argument(
        "--fail-under", metavar="PERCENT", type=_percent, help="exit with 1 below this coverage"
    )
    parser.add_argument("--tasks", action="store_true", help="also list each task, with its next step")
    add_catalog(parser, "a SQLite file, a PostgreSQL URL or a catalog file (default: the configured one)")
    add_html(parser)
    add_format(parser)


def run(args: Namespace, output: Printer) -> int:
    with progress_display() as progress:
        answer = api.coverage(**keywords(args), progress=progress)
    return output.show(answer, args.format)


def _percent(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (number := float(text.removesuffix("%"))) <= 100:
            return number
    raise ArgumentTypeError(f"{text!r} is not a number from 0 to 100")
