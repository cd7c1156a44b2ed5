"""`airflow-lineage catalog sync`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from airflow_lineage_provider import api
from airflow_lineage_provider.cli.arguments import add_catalog, keywords
from airflow_lineage_provider.cli.output import Printer, add_format
from airflow_lineage_provider.cli.progress import progress_display
from airflow_lineage_provider.crawlers.source import KINDS


def _mapping(text: str) -> tuple[str, str]:
    name, _, namespace = text.partition("=")
    if not (name and namespace):
        raise ArgumentTypeError("write it as CONNECTION=NAMESPACE")
    return name, namespace


def _option(flag: str, metavar: str, help: str, **more: Any) -> tuple[str, dict[str, Any]]:
    return flag, {"metavar": metavar, "help": help, **more}


_OPTIONS = {
    "conn_id": _option("--conn-id", "ID", "the Airflow connection with the address and the credentials"),
    "connection": _option(
        "--connection", "NAME", "the name to store it under, which begins its assets' UIDs"
    ),
    "namespace": _option("--namespace", "NS", "the namespace of its datasets (default: derived)"),
    "connections": _option(
        "--connection", "PATTERN", "sync only these connections; may be repeated", action="append"
    ),
    "namespaces": _option(
        "--namespace",
        "CONNECTION=NS",
        "a connection's namespace; may be repeated",
        action="append",
        type=_mapping,
    ),
    "prefix": _option(
        "--prefix", "URI", "a folder to list, such as s3://lake/raw/; may be repeated", action="append"
    ),
    "region": _option(
        "--region", "REGION", "the AWS region (default: the connection's or the environment's)"
    ),
    "account_id": _option("--account-id", "ID", "the account that owns the catalog (default: the caller's)"),
    "iceberg_connection": _option(
        "--iceberg-connection", "NAME", "the connection for Iceberg tables (default: NAME-iceberg)"
    ),
    "iceberg_catalog": _option("--iceberg-catalog", "NAME", "its name in pyiceberg (default: the --conn-id)"),
}


def add_arguments(parser: ArgumentParser) -> None:
    sources = parser.add_subparsers(metavar="SOURCE", dest="source", required=True)
    for name, kind in KINDS.items():
        source = sources.add_parser(name, help=kind.summary, description=kind.summary)
        for option in (*kind.required, *kind.optional):
            flag, settings = _OPTIONS[option]
            source.add_argument(flag, dest=option, required=option in kind.required, **settings)
        for flag, verb in (("--include", "keep only"), ("--exclude", "leave out")):
            help = f"{verb} assets whose name matches, such as 'sales.*'; may be repeated"
            source.add_argument(flag, metavar="PATTERN", action="append", default=[], help=help)
        source.add_argument("--force", action="store_true", help="accept a crawl that suddenly finds nothing")
        add_catalog(source)
        add_format(source)


def run(args: Namespace, output: Printer) -> int:
    with progress_display() as progress:
        answer = api.sync(**keywords(args), progress=progress)
    return output.show(answer, args.format)
