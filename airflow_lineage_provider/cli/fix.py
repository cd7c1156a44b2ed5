"""`airflow-lineage fix`."""

from argparse import ArgumentParser, Namespace

from airflow_lineage_provider import api
from airflow_lineage_provider.cli.arguments import keywords
from airflow_lineage_provider.cli.output import Printer, add_format


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dags", metavar="DAGS", nargs="+", help="Python files, or folders of them")
    parser.add_argument("--diff", action="store_true", help="show the changes, and write nothing")
    add_format(parser)
    parser.epilog = "The exit code is 1 if an error is left, or if --diff has a change to show."


def run(args: Namespace, output: Printer) -> int:
    return output.show(api.fix(**keywords(args)), args.format)
