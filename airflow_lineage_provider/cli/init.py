"""`airflow-lineage init`."""

from argparse import ArgumentParser, Namespace

from airflow_lineage_provider import api
from airflow_lineage_provider.cli.arguments import keywords
from airflow_lineage_provider.cli.output import Printer, add_format
from airflow_lineage_provider.cli.progress import progress_display


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--dags", metavar="FOLDER", help="the DAG files (default: the nearest folder that is called dags)"
    )
    add_format(parser)


def run(args: Namespace, output: Printer) -> int:
    with progress_display() as progress:
        answer = api.init(**keywords(args), progress=progress)
    return output.show(answer, args.format)
