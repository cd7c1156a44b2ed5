"""`airflow-lineage check`."""

import logging
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.file import open_for_reading
from airflow_lineage_provider.check import DatasetCollector, read_events
from airflow_lineage_provider.check.baseline import read_baseline, without_known, write_baseline
from airflow_lineage_provider.check.fix import fixed_file
from airflow_lineage_provider.cli.arguments import add_catalog, add_html
from airflow_lineage_provider.cli.output import Output, add_format
from airflow_lineage_provider.cli.progress import progress_display
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.report.check import document
from airflow_lineage_provider.report.check_text import github_lines, lines
from airflow_lineage_provider.report.terminal import count
from airflow_lineage_provider.validation import BACKENDS

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        metavar="FILE",
        nargs="*",
        help="events or bare datasets, as one JSON object, an array or JSON Lines; - is standard input",
    )
    parser.add_argument("--dags", metavar="FOLDER", help="check the tasks of these DAG files; none is run")
    add_catalog(parser, "a SQLite file, a PostgreSQL URL or a catalog file (default: only validate)")
    parser.add_argument(
        "--fix", metavar="OUT", type=Path, help="write the repaired events here, as JSON Lines"
    )
    add_html(parser)
    parser.add_argument(
        "--backend",
        type=str.lower,
        choices=BACKENDS,
        help="also apply this backend's own rules, and show the name that each dataset will have there",
    )
    baseline = parser.add_mutually_exclusive_group()
    baseline.add_argument(
        "--baseline", metavar="FILE", help="fail only on problems that this file does not list"
    )
    baseline.add_argument(
        "--write-baseline", metavar="FILE", help="list today's problems in this file, and pass"
    )
    add_format(parser, "github")


def run(args: Namespace, output: Output) -> int:
    if not args.files and args.dags is None:
        raise LineageError("There is nothing to check. Give a FILE of events, or --dags FOLDER.")
    if args.fix and not args.files:
        raise LineageError(
            "--fix repairs events, so it needs a FILE. For DAG files, run `airflow-lineage fix`."
        )
    known = read_baseline(args.baseline) if args.baseline else None
    collector = DatasetCollector(settings.policy(args.backend))
    with ExitStack() as stack:
        catalog: Catalog | None = None
        if args.catalog is not None or args.catalog_conn_id:
            catalog = stack.enter_context(
                open_for_reading(catalog_location(args.catalog, args.catalog_conn_id))
            )
        if args.dags is not None:
            # It imports Airflow, which takes seconds.
            from airflow_lineage_provider.dags.collect import add_dag_folder

            add_dag_folder(collector, args.dags, catalog)
        _add_files(collector, args.files, args.fix)
        result = collector.result(catalog)
    if args.write_baseline:
        known = write_baseline(args.write_baseline, result)
        print(f"Wrote {count(len(known), 'known problem')} to {args.write_baseline}.", file=sys.stderr)
    if known is not None:
        result = without_known(result, known)
    if args.html:
        from airflow_lineage_provider.report.html import write_check_page

        write_check_page(args.html, document(result))
        log.info("Wrote the report to %s.", args.html)
    if args.format == "json":
        output.json(document(result))
    else:
        output.lines(github_lines(result) if args.format == "github" else lines(result))
    return 0 if result.passed else 1


def _add_files(collector: DatasetCollector, files: list[str], fix: Path | None) -> None:
    with ExitStack() as stack:
        keep = stack.enter_context(fixed_file(fix, files, collector.policy)) if fix else None
        left_out = read_events(collector, files, keep, stack.enter_context(progress_display()))
    if fix:
        note = f", without the {left_out:,} that could not be read" if left_out else ""
        log.info("Wrote the repaired events to %s%s.", fix, note)
