"""The commands under `airflow-lineage catalog`."""

from argparse import ArgumentTypeError
from functools import partial
from operator import methodcaller
from typing import Any

from airflow_lineage_provider import api
from airflow_lineage_provider.cli.arguments import (
    DATASET,
    READ_CATALOG,
    Command,
    argument,
    catalog,
    repeated,
    switch,
)
from airflow_lineage_provider.cli.output import Printer
from airflow_lineage_provider.connections.sources import SOURCES, options_of
from airflow_lineage_provider.graph import DIRECTIONS


def _mapping(text: str) -> tuple[str, str]:
    name, _, namespace = text.partition("=")
    if not (name and namespace):
        raise ArgumentTypeError("write it as CONNECTION=NAMESPACE")
    return name, namespace


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 1_000_000:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1 to 1000000")
    return int(text)


def _export(printer: Printer, format: str, output: str = "-", **catalog: Any) -> int:
    api.export_catalog(printer.text if output == "-" else output, **catalog)
    return 0


_SOURCE_OPTIONS = {
    "conn_id": argument("--conn-id", "ID", "the Airflow connection with the address and the credentials"),
    "connection": argument(
        "--connection", "NAME", "the name to store it under, which begins its assets' UIDs"
    ),
    "namespace": argument("--namespace", "NS", "the namespace of its datasets (default: derived)"),
    "connections": repeated("--connection", "PATTERN", "sync only these connections"),
    "namespaces": repeated("--namespace", "CONNECTION=NS", "a connection's namespace", type=_mapping),
    "prefix": repeated("--prefix", "URI", "a folder to list, such as s3://lake/raw/"),
    "region": argument(
        "--region", "REGION", "the AWS region (default: the connection's or the environment's)"
    ),
    "account_id": argument("--account-id", "ID", "the account that owns the catalog (default: the caller's)"),
    "iceberg_connection": argument(
        "--iceberg-connection", "NAME", "the connection for Iceberg tables (default: NAME-iceberg)"
    ),
    "iceberg_catalog": argument(
        "--iceberg-catalog", "NAME", "its name in pyiceberg (default: the --conn-id)"
    ),
}
_SOURCES = {
    name: Command(
        str(source.__doc__),
        [
            methodcaller("set_defaults", source=name),
            *(
                partial(_SOURCE_OPTIONS[each], dest=each, required=is_required)
                for each, is_required in options_of(name).items()
            ),
            repeated("--include", "PATTERN", "keep only assets whose name matches, such as 'sales.*'"),
            repeated("--exclude", "PATTERN", "leave out assets whose name matches, such as 'sales.*'"),
            switch("--force", "accept a crawl that suddenly finds nothing"),
            catalog(),
        ],
        function="sync",
    )
    for name, source in SOURCES.items()
}
ACTIONS = {
    "import": Command(
        "Store the connections of a catalog file, or restore an export.",
        [argument("file", "FILE", "a catalog file or an export, in YAML or JSON"), catalog()],
        function="import_catalog",
    ),
    "export": Command(
        "Print everything in the catalog, as JSON.",
        [argument("--output", "FILE", "replace this file, once the export is whole"), catalog()],
        ["json"],
        run=_export,
    ),
    "sync": Command("Crawl a real system into the catalog.", choices=_SOURCES),
    "ingest": Command(
        "Record the OpenLineage events of any producer, or a dbt manifest.",
        [
            argument(
                "events",
                "EVENTS",
                "files of OpenLineage events, a manifest.json, or folders of them; - is standard input",
                nargs="+",
            ),
            argument(
                "--namespace", "NS", "the namespace of a manifest's tables (default: its [[dbt]] entry's)"
            ),
            catalog(),
        ],
    ),
    "forget": Command(
        "Forget a deleted DAG, job, connection or delivery target.",
        [
            repeated("--dag", "ID", "a DAG's tasks, runs, findings and results"),
            repeated("--job", "NAME", "one task, as DAG.TASK, or one ingested job"),
            argument(
                "--namespace", "NS", "the namespace of the jobs, where a name is in several", action="append"
            ),
            repeated("--connection", "NAME", "a connection with its crawled assets"),
            repeated("--target", "NAME", "a delivery target, with what is pending for it"),
            catalog(),
        ],
    ),
    "lineage": Command(
        "Show what is upstream and downstream of a dataset.",
        [
            DATASET,
            argument("--direction", None, "only this side (default: both)", choices=DIRECTIONS),
            argument("--depth", "N", "follow at most N jobs in a row", type=_positive),
            argument(
                "--limit", "N", "show at most N datasets and jobs on each side (default: 200)", type=_positive
            ),
            READ_CATALOG,
        ],
        ("text", "mermaid"),
    ),
}
