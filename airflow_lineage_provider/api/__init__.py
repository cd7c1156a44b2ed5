"""Each command of `airflow-lineage`, as a Python function.

A function takes the command's flags as keyword arguments, and returns an `Answer`. Where the command would
exit with 2, the function raises `LineageError`, or `OSError` for a file. `catalog` is a SQLite file or a
PostgreSQL URL, and `catalog_conn_id` is an Airflow connection that names one. With neither, the configured
catalog is used. A function that only reads also takes a catalog file.
"""

from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any

from airflow_lineage_provider.api import commands
from airflow_lineage_provider.api.answer import Answer
from airflow_lineage_provider.errors import LineageError

if TYPE_CHECKING:
    from airflow_lineage_provider.api.commands.check import check as check
    from airflow_lineage_provider.api.commands.coverage import coverage as coverage
    from airflow_lineage_provider.api.commands.diff import diff as diff
    from airflow_lineage_provider.api.commands.export_catalog import export_catalog as export_catalog
    from airflow_lineage_provider.api.commands.findings import findings as findings
    from airflow_lineage_provider.api.commands.fix import fix as fix
    from airflow_lineage_provider.api.commands.forget import forget as forget
    from airflow_lineage_provider.api.commands.impact import impact as impact
    from airflow_lineage_provider.api.commands.import_catalog import import_catalog as import_catalog
    from airflow_lineage_provider.api.commands.ingest import ingest as ingest
    from airflow_lineage_provider.api.commands.init import init as init
    from airflow_lineage_provider.api.commands.lineage import lineage as lineage
    from airflow_lineage_provider.api.commands.load import load as load
    from airflow_lineage_provider.api.commands.receive import receive as receive
    from airflow_lineage_provider.api.commands.sql import sql as sql
    from airflow_lineage_provider.api.commands.sync import sync as sync
    from airflow_lineage_provider.api.commands.template import template as template

_CLI_ONLY = ("demo", "spark")
__all__ = ["Answer", "LineageError"]
__all__ += [each.name for each in iter_modules(commands.__path__) if each.name not in _CLI_ONLY]


def __getattr__(name: str) -> Any:
    """A command imports only its own module, so that it starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.commands.{name}"), name)
