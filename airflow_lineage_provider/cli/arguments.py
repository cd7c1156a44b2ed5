"""Arguments that several commands share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any


def add_catalog(parser: ArgumentParser, help: str | None = None) -> None:
    """Pass both values to `connections.catalog.catalog_location`."""
    group = parser.add_mutually_exclusive_group()
    group.add_argument(
        "--catalog",
        metavar="C",
        help=help or "a SQLite file or a PostgreSQL URL (default: the configured one)",
    )
    group.add_argument("--catalog-conn-id", metavar="ID", help="an Airflow connection that names the catalog")


def add_delivery(parser: ArgumentParser) -> None:
    """Pass `events` and `backend_conn_id` to `connections.targets.open_targets`."""
    group = parser.add_mutually_exclusive_group()
    group.add_argument(
        "--events",
        metavar="E",
        help="a JSON Lines file to append to, or an http(s) URL (default: Airflow's OpenLineage transport)",
    )
    group.add_argument(
        "--backend-conn-id", metavar="ID", help="an Airflow connection of type lineage_backend"
    )
    parser.add_argument(
        "--job-namespace",
        metavar="NS",
        help="the namespace of the jobs (default: OpenLineage's configured one)",
    )
    parser.add_argument(
        "--resend",
        action="store_true",
        help="send every active process again, as to a backend that was emptied",
    )


def add_atlan(parser: ArgumentParser) -> None:
    """Pass the value to `connections.targets.open_targets`."""
    parser.add_argument(
        "--atlan-conn-id",
        metavar="ID",
        help="write into Atlan through this Airflow connection; Airflow's own transport is then not used",
    )


def add_html(parser: ArgumentParser) -> None:
    parser.add_argument("--html", metavar="FILE", type=Path, help="also write the result as a web page")


def keywords(args: Namespace) -> dict[str, Any]:
    """The command's arguments, as its function in `api` takes them."""
    return {name: value for name, value in vars(args).items() if name not in ("run", "action", "format")}
