"""`airflow-lineage receive`"""

from argparse import ArgumentParser, Namespace

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.cli.arguments import add_atlan, add_catalog, add_delivery
from airflow_lineage_provider.cli.output import Output, add_format
from airflow_lineage_provider.cli.progress import progress_display
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.connections.receive import begin_receiving
from airflow_lineage_provider.connections.targets import open_targets
from airflow_lineage_provider.ingest.process_events import (
    DEFAULT_NAMESPACE,
    DEFAULT_RECEIVER_ID,
    Batch,
    receive,
    receiver_source,
)
from airflow_lineage_provider.report import atlan
from airflow_lineage_provider.report import load as report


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
        help="the owner of the records in the catalog (default: %(default)s)",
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


def run(args: Namespace, output: Output) -> int:
    source = receiver_source(args.receiver_id, args.job_namespace or settings.job_namespace())
    location = catalog_location(args.catalog, args.catalog_conn_id)
    batch = Batch(args.input_namespace, args.topic_namespace, replace_flows=args.replace_flows)
    shown = args.files[0] if len(args.files) == 1 else f"{len(args.files)} files"
    with progress_display() as progress:
        for file in args.files:
            batch.add_file(file, progress)
        with (
            open_targets(args.events, args.backend_conn_id, args.atlan_conn_id) as targets,
            Catalog(location, create=True, policy=settings.policy()) as catalog,
            catalog.lock(source.name),
        ):
            source, in_atlan = begin_receiving(catalog, source, targets, args.connection)
            result = receive(
                catalog, source, batch, targets, file=shown, resend=args.resend, progress=progress
            )
    if args.format == "json":
        output.json(report.document(result) | atlan.document(in_atlan))
    else:
        output.lines([*report.lines(result, "event"), *atlan.lines(in_atlan)])
    return int(result.failed)
