"""`airflow-lineage catalog lineage`: what is upstream and downstream of a dataset."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from airflow_lineage_provider import api
from airflow_lineage_provider.cli.arguments import add_catalog, keywords
from airflow_lineage_provider.cli.output import Printer, add_format
from airflow_lineage_provider.graph import DIRECTIONS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "dataset", metavar="DATASET", help="NAMESPACE/NAME, or the name, or its last parts if they are unique"
    )
    parser.add_argument("--direction", choices=DIRECTIONS, help="only this side (default: both)")
    parser.add_argument("--depth", type=_positive, metavar="N", help="follow at most N jobs in a row")
    parser.add_argument(
        "--limit",
        type=_positive,
        default=200,
        metavar="N",
        help="show at most N datasets and jobs on each side (default: 200)",
    )
    add_catalog(parser, "a SQLite file, a PostgreSQL URL or an export (default: the configured catalog)")
    add_format(parser, "mermaid")


def run(args: Namespace, output: Printer) -> int:
    return output.show(api.lineage(**keywords(args)), args.format)


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 1_000_000:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1 to 1000000")
    return int(text)
