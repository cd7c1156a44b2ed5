"""What older releases of the Kafka provider leave undone in a connection's configuration."""

from pkgutil import resolve_name
from typing import Any

from airflow_lineage_provider.compat import conf
from airflow_lineage_provider.errors import LineageError


def with_callbacks(config: dict[str, Any]) -> dict[str, Any]:
    """The configuration, with each callback that is still a dotted path imported.

    Whoever can edit a connection must not be able to run any code, so the provider's own allow-list holds.
    """
    allowed = str(conf.get("apache_kafka", "callback_allowlist", fallback="") or "").replace(",", " ").split()
    paths = {key: value for key, value in config.items() if key.endswith("_cb") and isinstance(value, str)}
    for key, path in paths.items():
        if path not in allowed:
            raise LineageError(
                f"Add the Kafka connection's {key}, {path!r}, to [apache_kafka] callback_allowlist."
            )
    return config | {key: resolve_name(path) for key, path in paths.items()}
