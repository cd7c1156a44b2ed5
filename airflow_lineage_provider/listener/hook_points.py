"""Everything that is used of Airflow's OpenLineage provider but is not its public API."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.compat import AssetAlias
from airflow_lineage_provider.compat.features import runtime_assets
from airflow_lineage_provider.compat.tasks import airflows_dataset
from airflow_lineage_provider.listener.faults import contained

log = logging.getLogger(__name__)

Change = Callable[[Any], Any]


def attach(on_lineage: Change, on_event: Change, on_sent: Callable[[Any], None] = lambda event: None) -> bool:
    """Pass what the extractors return, and each event before it is sent, through these functions.

    `on_sent` is then given the event as it went out. Returns whether `on_lineage` will be called.
    """
    if _openlineage_is_off():
        return True
    sees_lineage = _wrap("extractor_manager", "extract_metadata", _changing_result, on_lineage)
    sees_events = _wrap("adapter", "emit", partial(_changing_event, on_sent=on_sent), on_event)
    if not sees_lineage:
        log.warning(
            "This OpenLineage provider has no extractor_manager.extract_metadata to hook into, so "
            "airflow-lineage-provider falls back to inlets and outlets. Upgrade airflow-lineage-provider."
        )
    elif not sees_events:
        log.warning(
            "This OpenLineage provider has no adapter.emit to hook into, so airflow-lineage-provider checks "
            "only the inputs and outputs of a task's own events. Upgrade airflow-lineage-provider."
        )
    return sees_lineage


def runtime_outputs(task_instance: Any) -> list[Dataset]:
    """The Assets that the body gave to an alias, as stock Airflow emits them when nothing else is found."""
    if not any(isinstance(outlet, AssetAlias) for outlet in task_instance.task.outlets):
        return []
    list_assets = runtime_assets()
    assets = (asset for asset, _ in list_assets(task_instance)) if list_assets else ()
    return list(filter(None, map(airflows_dataset, assets)))


def _openlineage_is_off() -> bool:
    """Airflow has then not imported OpenLineage's listener, which takes a second."""
    with suppress(ImportError, AttributeError):
        from airflow.providers.openlineage import conf

        return bool(conf.is_disabled())
    return False


def _wrap(owner: str, method: str, wrapper: Callable[[Any, Change], Any], change: Change) -> bool:
    try:
        from airflow.providers.openlineage.plugins.listener import get_openlineage_listener

        holder = getattr(get_openlineage_listener(), owner)
        setattr(holder, method, _Override(holder, method, wrapper(getattr(holder, method), change)))
    except (ImportError, AttributeError, TypeError):
        return False
    return True


@dataclass(frozen=True)
class _Override:
    """Stands in for a method of one object."""

    holder: object
    method: str
    function: Callable[..., Any]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        """Older providers pickle the adapter to send a DAG's events. That copy gets the plain method."""
        return getattr, (self.holder, self.method)


def _changing_result(extract: Callable[..., Any], change: Change) -> Callable[..., Any]:
    def extract_and_change(*args: Any, **kwargs: Any) -> Any:
        lineage = extract(*args, **kwargs)
        with contained("check the extracted datasets"):
            return change(lineage)
        return lineage

    return extract_and_change


def _changing_event(
    emit: Callable[..., Any], change: Change, on_sent: Callable[[Any], None]
) -> Callable[..., Any]:
    def change_and_emit(event: Any, *args: Any, **kwargs: Any) -> Any:
        with contained("check an event"):
            event = change(event)
        # The adapter returns the event with the secrets that Airflow knows masked.
        sent = emit(event, *args, **kwargs)
        with contained("note an event"):
            on_sent(sent or event)
        return sent

    return change_and_emit
