"""`airflow-lineage template`."""

from argparse import ArgumentParser, Namespace

from airflow_lineage_provider import api
from airflow_lineage_provider.cli.arguments import add_catalog, keywords
from airflow_lineage_provider.cli.output import Printer, add_format


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("out", metavar="OUT.xlsx", help="the workbook to write: a path or a URI")
    parser.add_argument("--instance-id", metavar="ID", help="fill it with this instance's current rows")
    parser.add_argument("--storage-conn-id", metavar="ID", help="the Airflow connection that writes a URI")
    add_catalog(parser)
    add_format(parser)


def run(args: Namespace, output: Printer) -> int:
    return output.show(api.template(**keywords(args)), args.format)
