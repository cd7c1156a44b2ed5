"""`airflow-lineage catalog ingest`."""

from argparse import ArgumentParser, Namespace

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.cli.arguments import add_catalog
from airflow_lineage_provider.cli.output import Output, add_format
from airflow_lineage_provider.cli.progress import progress_display
from airflow_lineage_provider.connections.catalog import catalog_location


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        metavar="EVENTS",
        nargs="+",
        help="files of OpenLineage events, or folders of them; - is standard input",
    )
    add_catalog(parser)
    add_format(parser)


def run(args: Namespace, output: Output) -> int:
    # These import the OpenLineage client, which the other actions of `catalog` can do without.
    from airflow_lineage_provider.ingest.openlineage.files import event_files, ingest_events
    from airflow_lineage_provider.report import ingest as report

    files, policy, retention = event_files(args.files), settings.policy(), settings.retention()
    with (
        Catalog(catalog_location(args.catalog, args.catalog_conn_id), create=True, policy=policy) as catalog,
        progress_display() as progress,
    ):
        result = ingest_events(catalog, files, policy, retention, progress)
    if args.format == "json":
        output.json(report.document(result))
    else:
        output.lines(report.lines(result))
    return int(bool(result.error_count))
