"""`airflow-lineage catalog ingest`."""

from argparse import ArgumentParser, Namespace

from airflow_lineage_provider import api
from airflow_lineage_provider.cli.arguments import add_catalog, keywords
from airflow_lineage_provider.cli.output import Printer, add_format
from airflow_lineage_provider.cli.progress import progress_display


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "events",
        metavar="EVENTS",
        nargs="+",
        help="files of OpenLineage events, or folders of them; - is standard input",
    )
    add_catalog(parser)
    add_format(parser)


def run(args: Namespace, output: Printer) -> int:
    with progress_display() as progress:
        answer = api.ingest(**keywords(args), progress=progress)
    return output.show(answer, args.format)
