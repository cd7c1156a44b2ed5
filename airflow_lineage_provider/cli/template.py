"""`airflow-lineage template`."""

from argparse import ArgumentParser, Namespace

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog, MissingCatalogError
from airflow_lineage_provider.cli.arguments import add_catalog
from airflow_lineage_provider.cli.output import Output, add_format
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.connections.files import create_file, workbook_name
from airflow_lineage_provider.ingest.csv.template import write_template
from airflow_lineage_provider.report.terminal import count, line


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("out", metavar="OUT.xlsx", help="the workbook to write: a path or a URI")
    parser.add_argument("--instance-id", metavar="ID", help="fill it with this instance's current rows")
    parser.add_argument("--storage-conn-id", metavar="ID", help="the Airflow connection that writes a URI")
    add_catalog(parser)
    add_format(parser)


def run(args: Namespace, output: Output) -> int:
    name, policy = workbook_name(args.out), settings.policy()
    try:
        catalog = Catalog(catalog_location(args.catalog, args.catalog_conn_id), policy=policy)
    except MissingCatalogError:
        if args.catalog or args.catalog_conn_id or args.instance_id:
            raise
        catalog = Catalog.in_memory()
    with catalog, create_file(args.out, args.storage_conn_id) as file:
        rows = write_template(file, catalog, args.instance_id, policy)
        connections = len(catalog.mirror.connections())
    if args.format == "json":
        output.json({"file": name, "rows": rows, "connections": connections})
    else:
        summary = f": {count(rows, 'row')}, and {count(connections, 'connection')} to choose from"
        output.lines([line((name, "bold"), summary)])
    return 0
