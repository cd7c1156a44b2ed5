"""`airflow-lineage impact`."""

import logging
from argparse import ArgumentParser, Namespace

from rich.text import Text

from airflow_lineage_provider import team
from airflow_lineage_provider.cli.arguments import add_catalog, add_html
from airflow_lineage_provider.cli.output import Output, add_format
from airflow_lineage_provider.connections.catalog import named_catalog
from airflow_lineage_provider.graph import DIRECTIONS
from airflow_lineage_provider.report import impact as report

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "dataset", metavar="DATASET", help="NAMESPACE/NAME, or the name, or its last parts if they are unique"
    )
    parser.add_argument("--column", help="follow only this column")
    parser.add_argument("--direction", choices=DIRECTIONS, default="downstream", help="default: downstream")
    parser.add_argument("--dags", metavar="FOLDER", help="also read these DAG files; none is run")
    add_catalog(parser, "a SQLite file, a PostgreSQL URL or a catalog file (default: the configured one)")
    add_html(parser)
    add_format(parser, "csv")


def run(args: Namespace, output: Output) -> int:
    catalog = named_catalog(args.catalog, args.catalog_conn_id)
    found = team.impact(
        args.dataset, column=args.column, direction=args.direction, dags=args.dags, catalog=catalog
    )
    if args.html:
        from airflow_lineage_provider.report.html import write_impact_page

        write_impact_page(args.html, found)
        log.info("Wrote the report to %s.", args.html)
    if args.format == "json":
        output.json(report.document(found))
    elif args.format == "csv":
        output.lines(map(Text, report.csv_text(found).splitlines()))
    else:
        output.lines(report.lines(found))
    return 0
