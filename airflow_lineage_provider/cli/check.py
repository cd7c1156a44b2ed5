"""`airflow-lineage check`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from airflow_lineage_provider import api
from airflow_lineage_provider.cli.arguments import add_catalog, add_html, keywords
from airflow_lineage_provider.cli.output import Printer, add_format
from airflow_lineage_provider.cli.progress import progress_display
from airflow_lineage_provider.validation import BACKENDS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        metavar="FILE",
        nargs="*",
        help="events or bare datasets, as one JSON object, an array or JSON Lines; - is standard input",
    )
    parser.add_argument("--dags", metavar="FOLDER", help="check the tasks of these DAG files; none is run")
    add_catalog(parser, "a SQLite file, a PostgreSQL URL or a catalog file (default: only validate)")
    parser.add_argument(
        "--fix", metavar="OUT", type=Path, help="write the repaired events here, as JSON Lines"
    )
    add_html(parser)
    parser.add_argument(
        "--backend",
        type=str.lower,
        choices=BACKENDS,
        help="also apply this backend's own rules, and show the name that each dataset will have there",
    )
    baseline = parser.add_mutually_exclusive_group()
    baseline.add_argument(
        "--baseline", metavar="FILE", help="fail only on problems that this file does not list"
    )
    baseline.add_argument(
        "--write-baseline", metavar="FILE", help="list today's problems in this file, and pass"
    )
    add_format(parser, "github")


def run(args: Namespace, output: Printer) -> int:
    with progress_display() as progress:
        answer = api.check(**keywords(args), progress=progress)
    return output.show(answer, args.format)
