"""Reads Variables and connections from the files that Airflow exports, or from a Compose file."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from airflow_lineage_provider.compat.dag_files import CONNECTION_FIELDS
from airflow_lineage_provider.dagbag import compose
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.documents import read_documents
from airflow_lineage_provider.files.text import read_text

PREFIXES = {"variable": "AIRFLOW_VAR_", "connection": "AIRFLOW_CONN_"}
_ASSIGNMENT = re.compile(r"""(?m)^[ \t]*(?:export +)?([^\s#=]+)[ \t]*=[ \t]*(["']?)(.*?)\2[ \t]*$""")


def read_variables(paths: Iterable[Path]) -> dict[str, str]:
    """Each value as Airflow stores it. A later file wins."""
    return {name: _variable(value) for path in paths for name, value in _entries(path, "Variable").items()}


def read_connections(paths: Iterable[Path]) -> dict[str, str]:
    """Each connection as a URI or as JSON. A later file wins."""
    return {
        conn_id: _connection(path, conn_id, value)
        for path in paths
        for conn_id, value in _entries(path, "connection").items()
    }


def _entries(path: Path, noun: str) -> dict[str, Any]:
    if compose.is_compose_file(path.name):
        return compose.environment(path, PREFIXES[noun.lower()])
    if path.name.endswith(".env"):
        return {key: value for key, _, value in _ASSIGNMENT.findall(read_text(path))}
    entries: dict[str, Any] = {}
    for document in read_documents(path):
        if not isinstance(document, dict):
            raise LineageError(f"{path} must map each {noun}'s name to its value, as Airflow's export does.")
        entries |= {str(key): value for key, value in document.items()}
    return entries


def _variable(value: Any) -> str:
    # An export wraps the value of a Variable that has a description.
    if isinstance(value, dict) and value.keys() == {"value", "description"}:
        value = value["value"]
    return json.dumps(value, default=str) if isinstance(value, dict | list | bool | None) else str(value)


def _connection(path: Path, conn_id: str, value: Any) -> str:
    if isinstance(value, dict) and isinstance(value.get("uri"), str):
        value = value["uri"]
    if isinstance(value, str):
        return value
    if not isinstance(value, dict) or not isinstance(value.get("conn_type"), str):
        raise LineageError(f"{path}: the connection {conn_id!r} must be a URI, or have a `conn_type`.")
    fields = {key: value[key] for key in CONNECTION_FIELDS if value.get(key) is not None}
    texts = {key: each if isinstance(each, dict) else str(each) for key, each in fields.items()}
    return json.dumps({"extra": value.get("extra_dejson")} | texts, default=str)
