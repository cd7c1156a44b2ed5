"""`airflow-lineage fix`."""

from argparse import ArgumentParser, Namespace

from airflow_lineage_provider import team
from airflow_lineage_provider.cli.output import Output, add_format
from airflow_lineage_provider.report import fix as report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dags", metavar="DAGS", nargs="+", help="Python files, or folders of them")
    parser.add_argument("--diff", action="store_true", help="show the changes, and write nothing")
    add_format(parser)
    parser.epilog = "The exit code is 1 if an error is left, or if --diff has a change to show."


def run(args: Namespace, output: Output) -> int:
    rewrites = team.fix(args.dags, write=not args.diff)
    if args.format == "json":
        output.json(report.document(rewrites, written=not args.diff))
    else:
        output.lines(report.lines(rewrites, written=not args.diff))
    has_errors = any(finding.severity == "error" for each in rewrites for finding in each.left)
    return int(has_errors or (args.diff and any(each.fixed for each in rewrites)))
