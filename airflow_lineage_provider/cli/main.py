"""Parses the command line, runs one command, and turns its errors into an exit code."""

import atexit
import gc
import io
import logging
import os
import sys
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from functools import partial
from importlib import import_module
from inspect import signature
from signal import SIGTERM, signal
from typing import Any, NoReturn

from airflow_lineage_provider import api
from airflow_lineage_provider.cli import catalog, loading, spark, team
from airflow_lineage_provider.cli.arguments import Command, argument
from airflow_lineage_provider.cli.output import Printer
from airflow_lineage_provider.cli.progress import progress_display
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.producer import VERSION
from airflow_lineage_provider.redaction import mask_secrets
from airflow_lineage_provider.report.terminal import printable

_PROCESS_CONTEXT = "_AIRFLOW_PROCESS_CONTEXT"

COMMANDS = {
    "init": team.INIT,
    "check": team.CHECK,
    "coverage": team.COVERAGE,
    "impact": team.IMPACT,
    "diff": team.DIFF,
    "fix": team.FIX,
    "findings": team.FINDINGS,
    "sql": team.SQL,
    "load": loading.LOAD,
    "template": loading.TEMPLATE,
    "receive": loading.RECEIVE,
    "catalog": Command("Fill, browse, export or tidy the catalog.", choices=catalog.ACTIONS),
    "spark": spark.SPARK,
    "demo": Command(
        "Run the example DAGs in a scratch Airflow home.",
        [
            argument(
                "--home",
                "FOLDER",
                "a new or empty folder for the demo's Airflow home and reports (default: a temporary folder)",
            )
        ],
    ),
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # A connection string without quotes arrives as stray arguments, which the message repeats.
        super().error(mask_secrets(message))


def build_parser() -> ArgumentParser:
    parser = _Parser(
        prog="airflow-lineage",
        description="Make OpenLineage events link in your backend.",
        epilog="Exit codes: 0 fine, 1 it ran and found something wrong, 2 it could not run.",
    )
    parser.add_argument("--version", action="version", version=VERSION)
    _add_commands(parser, COMMANDS, ("COMMAND", "ACTION", "SOURCE"))
    return parser


def _add_commands(parser: ArgumentParser, commands: Mapping[str, Command], levels: Sequence[str]) -> None:
    subparsers = parser.add_subparsers(metavar=levels[0], required=True)
    for name, command in commands.items():
        # An argument that is not given is not passed on, so each default stands only in `api`.
        own = subparsers.add_parser(
            name,
            help=command.summary,
            description=command.summary,
            epilog=command.epilog,
            argument_default=SUPPRESS,
        )
        if command.choices:
            _add_commands(own, command.choices, levels[1:])
            continue
        for add in command.arguments:
            add(own)
        default, *others = command.formats
        formats = list(dict.fromkeys([default, "json", *others]))
        own.add_argument(
            "--format", choices=formats, default=default, help=f"how to print the result (default: {default})"
        )
        own.set_defaults(run=command.run or partial(_answer, command.function or name))


def _answer(name: str, output: Printer, /, format: str, **options: Any) -> int:
    if reads_dags := name in ("init", "diff") or isinstance(options.get("dags"), str):
        from airflow_lineage_provider.dagbag import start_reader

        start_reader()
    function = getattr(import_module(f"{api.__name__}.commands.{name}"), name)
    with ExitStack() as stack:
        if "progress" in signature(function).parameters:
            options["progress"] = stack.enter_context(progress_display(logs=not reads_dags))
        answer = function(**options)
    return output.show(answer, format)


def main(argv: Sequence[str] | None = None) -> int:
    options = vars(build_parser().parse_args(argv))
    # Commands make millions of short-lived tuples and hardly a cycle, so the usual pace only wastes time.
    gc.set_threshold(50_000)
    # A command closes what it opens, and Python's last search for cycles takes a fifth of a second.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    output = Printer(sys.stdout)
    logging.basicConfig(stream=sys.stderr, format="%(message)s")
    logging.getLogger("airflow_lineage_provider").setLevel(logging.INFO)
    # Older clients warn at their import that numpy is missing, though they do not need it.
    logging.getLogger("openlineage.client.serde").setLevel(logging.ERROR)
    try:
        # Airflow logs to standard output, and so may a DAG file.
        with redirect_stdout(sys.stderr), _own_process():
            code: int = options.pop("run")(output, **options)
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
def _own_process() -> Iterator[None]:
    with ExitStack() as stack:
        # A CI job that is cancelled must leave no scratch folder.
        with suppress(ValueError):
            stack.callback(signal, SIGTERM, signal(SIGTERM, lambda *_: sys.exit(128 + SIGTERM)))
        # From 3.1, hooks see Airflow's database only in a process that asks, as `airflow connections` does.
        if _PROCESS_CONTEXT not in os.environ:
            os.environ[_PROCESS_CONTEXT] = "server"
            stack.callback(os.environ.pop, _PROCESS_CONTEXT, None)
        yield
