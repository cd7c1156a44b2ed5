"""`airflow-lineage coverage`."""

import logging
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress

from airflow_lineage_provider import team
from airflow_lineage_provider.cli.arguments import add_catalog, add_html
from airflow_lineage_provider.cli.output import Output, add_format
from airflow_lineage_provider.connections.catalog import named_catalog
from airflow_lineage_provider.report import coverage as report

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--dags", metavar="FOLDER", help="the DAG files (default: the tasks that have run)")
    parser.add_argument(
        "--fail-under", metavar="PERCENT", type=_percent, help="exit with 1 below this coverage"
    )
    add_catalog(parser, "a SQLite file, a PostgreSQL URL or a catalog file (default: the configured one)")
    add_html(parser)
    add_format(parser)


def run(args: Namespace, output: Output) -> int:
    found = team.coverage(args.dags, catalog=named_catalog(args.catalog, args.catalog_conn_id))
    if args.html:
        from airflow_lineage_provider.report.html import write_coverage_page

        write_coverage_page(args.html, found)
        log.info("Wrote the report to %s.", args.html)
    if args.format == "json":
        output.json(report.document(found))
    else:
        output.lines(report.lines(found))
    if args.fail_under is not None and not found.reaches(args.fail_under):
        print(report.shortfall(found, args.fail_under), file=sys.stderr)
        return 1
    return int(bool(found.problems))


def _percent(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (number := float(text.removesuffix("%"))) <= 100:
            return number
    raise ArgumentTypeError(f"{text!r} is not a number from 0 to 100")
