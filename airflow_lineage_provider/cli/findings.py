"""`airflow-lineage findings`."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from airflow_lineage_provider import api
from airflow_lineage_provider.cli.arguments import add_catalog, keywords
from airflow_lineage_provider.cli.output import Printer, add_format

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--since",
        type=_moment,
        metavar="WHEN",
        help="only those seen in the last 30m, 24h or 7d, or since a date",
    )
    parser.add_argument(
        "--dag", metavar="ID", action="append", help="only those of this DAG; may be repeated"
    )
    parser.add_argument("--owner", metavar="NAME", help="only those of this owner")
    parser.add_argument("--closed", action="store_true", help="also those that a later run was free of")
    add_catalog(parser, "a SQLite file, a PostgreSQL URL or an export (default: the configured catalog)")
    add_format(parser)
    parser.epilog = "The exit code is 1 if an open error is listed."


def run(args: Namespace, output: Printer) -> int:
    return output.show(api.findings(**keywords(args)), args.format)


def _moment(text: str) -> datetime:
    with suppress(ValueError, OverflowError):
        if span := re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?([smhdw])", text.strip().lower()):
            return datetime.now(UTC) - timedelta(**{_UNITS[span[2]]: float(span[1])})
        moment = datetime.fromisoformat(text)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    raise ArgumentTypeError(f"{text!r} is not a span such as 24h or 7d, or a date such as 2025-03-01")
