"""Each command of `airflow-lineage`, as a Python function.

A function takes the command's flags as keyword arguments, and returns an `Answer`. Where the command would
exit with 2, the function raises `LineageError`, or `OSError` for a file. `catalog` is a SQLite file or a
PostgreSQL URL, and `catalog_conn_id` is an Airflow connection that names one. With neither, the configured
catalog is used. A function that only reads also takes a catalog file.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from airflow_lineage_provider.api.answer import Answer
from airflow_lineage_provider.errors import LineageError

if TYPE_CHECKING:
    from airflow_lineage_provider.api.commands.check import check
    from airflow_lineage_provider.api.commands.coverage import coverage
    from airflow_lineage_provider.api.commands.diff import diff
    from airflow_lineage_provider.api.commands.export_catalog import export_catalog
    from airflow_lineage_provider.api.commands.findings import findings
    from airflow_lineage_provider.api.commands.fix import fix
    from airflow_lineage_provider.api.commands.forget import forget
    from airflow_lineage_provider.api.commands.impact import impact
    from airflow_lineage_provider.api.commands.import_catalog import import_catalog
    from airflow_lineage_provider.api.commands.ingest import ingest
    from airflow_lineage_provider.api.commands.init import init
    from airflow_lineage_provider.api.commands.lineage import lineage
    from airflow_lineage_provider.api.commands.load import load
    from airflow_lineage_provider.api.commands.receive import receive
    from airflow_lineage_provider.api.commands.sql import sql
    from airflow_lineage_provider.api.commands.sync import sync
    from airflow_lineage_provider.api.commands.template import template

__all__ = [
    "Answer",
    "LineageError",
    "check",
    "coverage",
    "diff",
    "export_catalog",
    "findings",
    "fix",
    "forget",
    "impact",
    "import_catalog",
    "ingest",
    "init",
    "lineage",
    "load",
    "receive",
    "sql",
    "sync",
    "template",
]


def __getattr__(name: str) -> Any:
    """A command imports only its own module, so that it starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.commands.{name}"), name)
