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
    from airflow_lineage_provider.api.catalogs import export_catalog, forget, import_catalog, ingest, sync
    from airflow_lineage_provider.api.commands.check import check
    from airflow_lineage_provider.api.commands.coverage import coverage
    from airflow_lineage_provider.api.commands.diff import diff
    from airflow_lineage_provider.api.commands.findings import findings
    from airflow_lineage_provider.api.commands.fix import fix
    from airflow_lineage_provider.api.commands.impact import impact
    from airflow_lineage_provider.api.commands.init import init
    from airflow_lineage_provider.api.commands.lineage import lineage
    from airflow_lineage_provider.api.loads import load, template
    from airflow_lineage_provider.api.receiving import receive
    from airflow_lineage_provider.api.scripts import sql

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

# A command imports only its own module, so that it starts quickly.
_MODULES = {
    "catalogs": ("export_catalog", "forget", "import_catalog", "ingest", "sync"),
    "loads": ("load", "template"),
    **{
        f"commands.{name}": (name,)
        for name in ("check", "coverage", "diff", "findings", "fix", "impact", "init", "lineage")
    },
    "receiving": ("receive",),
    "scripts": ("sql",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
