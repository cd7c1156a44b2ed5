"""Fetches an Airflow connection."""

import json
import logging
from contextlib import suppress

from airflow_lineage_provider.compat import AirflowNotFoundException, BaseHook, Connection, find
from airflow_lineage_provider.compat.dag_files import CONNECTION_FIELDS
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import StandIn

AWS_DEFAULT = "aws_default"
"""Without a connection of this name, the Amazon provider uses the machine's own role."""

_airflow_log = logging.getLogger("airflow.models.connection")


def get_connection(conn_id: str) -> Connection:
    _airflow_log.addFilter(_is_news)
    try:
        return BaseHook.get_connection(conn_id)
    except AirflowNotFoundException:
        raise LineageError(
            f"Airflow has no connection {conn_id!r}. Add it, or set AIRFLOW_CONN_{conn_id.upper()}."
        ) from None
    finally:
        _airflow_log.removeFilter(_is_news)


def from_airflow(stand_in: StandIn) -> str | None:
    """A Variable or a connection of the Airflow that runs this task, as an environment variable has it."""
    # Each release and each secrets backend has an error of its own for what it lacks.
    with suppress(Exception):
        if stand_in.kind == "variable":
            return str(find("airflow.sdk:Variable", "airflow.models:Variable").get(stand_in.name))
        connection = get_connection(stand_in.name)
        return json.dumps({name: getattr(connection, name) for name in CONNECTION_FIELDS})
    return None


def require_aws_connection(conn_id: str | None) -> None:
    """An AWS hook would answer a mistyped name by falling back to the machine's role."""
    if conn_id and conn_id != AWS_DEFAULT:
        get_connection(conn_id)


def _is_news(record: logging.LogRecord) -> bool:
    """Airflow logs a traceback if its database was never set up, though a command needs none."""
    return not (record.exc_info and "no such table" in str(record.exc_info[1]))
