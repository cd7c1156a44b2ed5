"""Takes the secrets out of the events that no task sends, such as those of a whole DAG run."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from airflow_lineage_provider.compat import find
from airflow_lineage_provider.compat.features import openlineage_is_off
from airflow_lineage_provider.faults import contained


@contained("clean the events of a DAG")
@cache
def clean_dag_events() -> None:
    """OpenLineage hands these events to a pool of processes, each of which has an adapter of its own."""
    if not openlineage_is_off():
        listener = find("airflow.providers.openlineage.plugins.listener:get_openlineage_listener")()
        listener.submit_callable = partial(listener.submit_callable, _send_cleaned)


def _send_cleaned(send: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    with contained("clean the events of a DAG"):
        _wrap_adapters()
    return send(*args, **kwargs)


@cache
def _wrap_adapters() -> None:
    from airflow_lineage_provider.listener.leaks import LeakSearch, redact_event

    adapter = find("airflow.providers.openlineage.plugins.adapter:OpenLineageAdapter")
    emit = adapter.emit

    def clean_and_emit(self: Any, event: Any, *args: Any, **kwargs: Any) -> Any:
        with contained("clean the event of a DAG"):
            event = redact_event(event) if LeakSearch().finds(event) else event
        return emit(self, event, *args, **kwargs)

    adapter.emit = clean_and_emit
