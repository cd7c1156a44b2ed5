"""Parses the command line, runs one command, and turns its errors into an exit code.

A command is a module with `add_arguments(parser)` and `run(args, output) -> exit code`. Only the chosen one
is imported.
"""

import gc
import io
import logging
import os
import sys
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from importlib import import_module
from typing import NoReturn

from airflow_lineage_provider.cli.output import Printer
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.producer import VERSION
from airflow_lineage_provider.redaction import mask_secrets
from airflow_lineage_provider.report.terminal import printable

_PROCESS_CONTEXT = "_AIRFLOW_PROCESS_CONTEXT"

COMMANDS = {
    "init": "Write a first airflow-lineage.toml, from what a repository holds.",
    "check": "Validate the datasets of event files or DAGs, and say whether they will link.",
    "coverage": "Say which tasks have lineage that links, and who must mend the rest.",
    "impact": "List all that lies downstream or upstream of a table or a column.",
    "diff": "Show what lineage a change to DAG files adds, removes and breaks.",
    "fix": "Repair the literal datasets in DAG files.",
    "findings": "List what was found in recorded runs: where, how often and whose it is.",
    "sql": "Show the tables and columns that SQL reads and writes.",
    "load": "Load lineage from a CSV file or a spreadsheet.",
    "template": "Write a spreadsheet to fill in, empty or with an instance's current rows.",
    "receive": "Take process events from files into the catalog.",
    "catalog": "Fill, browse, export or tidy the catalog.",
    "spark": "Work out the lineage configuration of a SparkApplication manifest.",
    "demo": "Run the example DAGs in a scratch Airflow home.",
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # A connection string without quotes arrives as stray arguments, which the message repeats.
        super().error(mask_secrets(message))


def build_parser(commands: Sequence[str]) -> ArgumentParser:
    """The parser, with the arguments of the given commands."""
    parser = _Parser(
        prog="airflow-lineage",
        description="Make OpenLineage events link in your backend.",
        epilog="Exit codes: 0 fine, 1 it ran and found something wrong, 2 it could not run.",
    )
    parser.add_argument("--version", action="version", version=VERSION)
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if name in commands:
            command = import_module(f"{__package__}.{name}")
            command.add_arguments(subparser)
            subparser.set_defaults(run=command.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    args = build_parser(argv[:1]).parse_args(argv)
    # Commands make millions of short-lived tuples and hardly a cycle, so the usual pace only wastes time.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    output = Printer(sys.stdout)
    logging.basicConfig(stream=sys.stderr, format="%(message)s")
    logging.getLogger("airflow_lineage_provider").setLevel(logging.INFO)
    try:
        # Airflow logs to standard output, and so may a DAG file.
        with redirect_stdout(sys.stderr), _stored_connections():
            code: int = args.run(args, output)
        output.stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), output.stream.fileno())
        return 141
    except (LineageError, OSError) as error:
        message = "\n".join(map(printable, mask_secrets(str(error)).split("\n")))
        print(f"airflow-lineage: {message}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return code


@contextmanager
def _stored_connections() -> Iterator[None]:
    """From 3.1, hooks see Airflow's database only in a process that asks, as `airflow connections` does."""
    with ExitStack() as stack:
        if _PROCESS_CONTEXT not in os.environ:
            os.environ[_PROCESS_CONTEXT] = "server"
            stack.callback(os.environ.pop, _PROCESS_CONTEXT, None)
        yield
