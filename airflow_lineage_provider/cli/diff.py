"""`airflow-lineage diff`."""

import logging
from argparse import ArgumentParser, Namespace

from rich.text import Text

from airflow_lineage_provider import team
from airflow_lineage_provider.cli.arguments import add_catalog, add_html
from airflow_lineage_provider.cli.output import Output, add_format
from airflow_lineage_provider.connections.catalog import named_catalog
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.report import diff as report

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "before", metavar="BEFORE", help="the DAG files before the change; with --base, those after it"
    )
    parser.add_argument("after", metavar="AFTER", nargs="?", help="the DAG files after the change")
    parser.add_argument("--base", metavar="GIT_REF", help="compare the folder with itself at this ref")
    parser.add_argument("--fail-on", choices=["breaking"], help="exit with 1 if the change breaks a reader")
    add_catalog(parser, "a SQLite file, a PostgreSQL URL or a catalog file (default: the configured one)")
    add_html(parser)
    add_format(parser, "markdown")


def run(args: Namespace, output: Output) -> int:
    if (args.after is None) == (args.base is None):
        raise LineageError("Give two folders, or one folder and --base GIT_REF.")
    catalog = named_catalog(args.catalog, args.catalog_conn_id)
    if args.base is None:
        review = team.diff(args.before, args.after, catalog=catalog)
    else:
        review = team.diff_from(args.base, args.before, catalog=catalog)
    if args.html:
        from airflow_lineage_provider.report.html import write_diff_page

        write_diff_page(args.html, review)
        log.info("Wrote the report to %s.", args.html)
    if args.format == "json":
        output.json(report.document(review))
    else:
        output.lines(
            map(Text, report.markdown(review)) if args.format == "markdown" else report.lines(review)
        )
    return int(bool(args.fail_on and review.breaking))
