"""Reads Airflow's configuration."""

import json
import os
import sys
from configparser import ConfigParser
from configparser import Error as ConfigError
from pathlib import Path
from typing import TYPE_CHECKING

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.provider_info import OPTIONS, SECTION

if TYPE_CHECKING:
    from airflow_lineage_provider.catalog import Retention
    from airflow_lineage_provider.validation import Policy

SWITCH = {**ConfigParser.BOOLEAN_STATES, "t": True, "f": False}


def airflow_home() -> Path:
    return Path(os.path.expandvars(os.environ.get("AIRFLOW_HOME", "~/airflow"))).expanduser()


def config_file() -> Path:
    return Path(os.environ.get("AIRFLOW_CONFIG") or airflow_home() / "airflow.cfg").expanduser().absolute()


def option(key: str) -> str:
    """The value of a `[lineage_provider]` option, or its default."""
    return airflow_option(SECTION, key) or str(OPTIONS[key]["default"])


def flag(key: str) -> bool:
    return boolean(f"[{SECTION}] {key}", option(key))


def boolean(name: str, value: object) -> bool:
    """A switch that may have come as text, from the configuration or from a template."""
    if (found := {**SWITCH, "none": False}.get(str(value).strip().lower())) is None:
        raise LineageError(f"{name} is {value!r}; use True or False.")
    return found


def number(key: str) -> int:
    value = option(key)
    if not value.isdecimal():
        raise LineageError(f"[{SECTION}] {key} is {value!r}; use a whole number.")
    return int(value)


def default_catalog() -> Path:
    return airflow_home() / "lineage_catalog.db"


def records_tasks() -> bool:
    """Whether the listener records what each task emitted."""
    if option("record").lower() != "auto":
        return flag("record")
    return has_catalog()


def has_catalog() -> bool:
    """Whether a catalog is configured, or the default one exists."""
    return bool(option("catalog_conn_id") or option("catalog")) or default_catalog().exists()


def retention() -> "Retention":
    from airflow_lineage_provider.catalog import Retention

    return Retention(number("history_limit"), number("retention_days"))


def job_namespace() -> str:
    """The namespace that Airflow's OpenLineage provider gives its jobs."""
    return airflow_option("openlineage", "namespace") or os.environ.get("OPENLINEAGE_NAMESPACE") or "default"


def policy(backend: str | None = None) -> "Policy":
    """The user's choices about findings and repairs. `backend` takes the place of the configured one."""
    from airflow_lineage_provider.validation import Policy

    try:
        return Policy(
            ignore=frozenset(option("ignore").replace(",", " ").split()),
            severities=_mapping("severities"),
            aliases=_mapping("namespace_aliases"),
            trim_partitions=flag("trim_partitions"),
            backend=backend or option("backend").lower() or None,
        )
    except ValueError as error:
        raise LineageError(f"[{SECTION}] {error}") from None


def _mapping(key: str) -> dict[str, str]:
    try:
        value = json.loads(option(key) or "{}")
    except ValueError:
        value = None
    if not isinstance(value, dict) or not all(isinstance(item, str) for item in value.values()):
        raise LineageError(f"[{SECTION}] {key} must be a JSON object such as {OPTIONS[key]['example']}.")
    return value


def airflow_option(section: str, key: str) -> str:
    """Importing Airflow takes seconds and writes to its home, so a command reads a plain value itself."""
    if "airflow" not in sys.modules:
        found = _plain_values(section)
        if not {f"{key}_cmd", f"{key}_secret"} & found.keys():
            return os.path.expandvars(found.get(key, "")).strip()

    from airflow_lineage_provider.compat import conf

    return str(conf.get(section, key, fallback="") or "").strip()


def _plain_values(section: str) -> dict[str, str]:
    path = config_file()
    parser = ConfigParser()
    try:
        parser.read(path, encoding="utf-8")
        values = dict(parser[section]) if section in parser else {}
    except (ConfigError, UnicodeError) as error:
        # The parser's own message quotes the line, which may hold a password.
        raise LineageError(
            f"{path} cannot be read ({type(error).__name__}). Check its syntax, and that it is in UTF-8."
        ) from None
    prefix = f"AIRFLOW__{section.upper()}__"
    return values | {
        name.removeprefix(prefix).lower(): value
        for name, value in os.environ.items()
        if name.startswith(prefix)
    }
