"""The listener's check for emitters outside Airflow, by way of the client's `transform` transport."""

import logging
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from airflow_lineage_provider.compat.client import event_transformer
from airflow_lineage_provider.model import Finding
from airflow_lineage_provider.model.tree import rewrite
from airflow_lineage_provider.validation import Policy, repair_json, strip_credentials_json, validate_json

if TYPE_CHECKING:
    from openlineage.client.client import Event
    from openlineage.client.transport.transform import EventTransformer
else:
    EventTransformer = event_transformer()

__all__ = ["LineageTransformer"]

log = logging.getLogger(__name__)

_MODES = ("off", "warn", "repair")
_PROPERTIES = ("mode", "ignore", "severities", "aliases", "trim_partitions", "backend")
_DATASETS = (("inputs", "*"), ("outputs", "*"), ("dataset",))


class LineageTransformer(EventTransformer):
    """Logs findings and removes credentials. With `mode: repair`, it also emits the repaired datasets.

    The other properties are the arguments of `Policy`.
    """

    def __init__(self, properties: dict[str, Any]) -> None:
        self.properties = properties
        if unknown := properties.keys() - set(_PROPERTIES):
            raise ValueError(f"transformer_properties has {min(unknown)!r}; use {', '.join(_PROPERTIES)}.")
        options = dict(properties)
        mode = options.pop("mode", "warn")
        # YAML reads a bare `off` as false.
        self._mode = "off" if mode is False else str(mode).lower()
        if self._mode not in _MODES:
            raise ValueError(f"transformer_properties has the mode {mode!r}; use off, warn or repair.")
        self._policy = Policy(**options)
        # A streaming job sends the same datasets for ever.
        self._log_once = lru_cache(maxsize=4096)(_log)

    def transform(self, event: "Event") -> "Event":
        for path in () if self._mode == "off" else _DATASETS:
            event = rewrite(event, path, self._dataset)
        return event

    def _dataset(self, dataset: Any) -> Any:
        try:
            given, dataset = dataset, strip_credentials_json(dataset)
            for finding in validate_json(given, self._policy):
                self._log_once(finding)
            return repair_json(dataset, self._policy) if self._mode == "repair" else dataset
        except Exception as error:  # noqa: BLE001 - the transport would lose the whole event
            log.warning("A dataset could not be checked (%s), and is sent unrepaired.", type(error).__name__)
            return dataset


def _log(finding: Finding) -> None:
    level = logging.ERROR if finding.severity == "error" else logging.WARNING
    log.log(level, "%s: %s. Fix: %s", finding.code, finding.message, finding.fix)
