"""`airflow-lineage receive`"""

from argparse import ArgumentParser, Namespace

from airflow_lineage_provider import api
from airflow_lineage_provider.cli.arguments import add_atlan, add_catalog, add_delivery, keywords
from airflow_lineage_provider.cli.output import Printer, add_format
from airflow_lineage_provider.cli.progress import progress_display
from airflow_lineage_provider.ingest.process_events import (
    DEFAULT_NAMESPACE,
    DEFAULT_RECEIVER_ID,
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", metavar="FILE", nargs="+", help="one event, an array or JSON Lines; - is standard input"
    )
    for side, example in (("input", "postgres://db:5432"), ("topic", "kafka://broker:9092")):
        parser.add_argument(
            f"--{side}-namespace",
            metavar="NS",
            default=DEFAULT_NAMESPACE,
            help=f"the namespace of the {side}s, such as {example} (default: %(default)s)",
        )
    parser.add_argument(
        "--replace-flows", action="store_true", help="keep only the flows of each process's latest event"
    )
    parser.add_argument(
        "--receiver-id",
        metavar="ID",
        default=DEFAULT_RECEIVER_ID,
        help="the name under which the catalog keeps these processes (default: %(default)s)",
    )
    add_catalog(parser)
    add_delivery(parser)
    add_atlan(parser)
    parser.add_argument(
        "--connection",
        metavar="NAME",
        help="the qualified name of the Atlan connection that holds the processes (default: the last one)",
    )
    add_format(parser)


def run(args: Namespace, output: Printer) -> int:
    with progress_display() as progress:
        answer = api.receive(**keywords(args), progress=progress)
    return output.show(answer, args.format)
