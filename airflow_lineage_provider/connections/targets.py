"""Finds where events go."""

from collections.abc import Iterator
from contextlib import contextmanager

from airflow_lineage_provider.catalog.outbox import DEFAULT_TARGET
from airflow_lineage_provider.delivery import Target
from airflow_lineage_provider.delivery.targets.openlineage.destinations import backend_sink, events_sink
from airflow_lineage_provider.delivery.targets.openlineage.sink import OpenLineageTarget, Sink
from airflow_lineage_provider.errors import LineageError, needs_extra


@contextmanager
def open_targets(events: str | None = None, backend_conn_id: str | None = None) -> Iterator[list[Target]]:
    """The file, URL or connection that was named, else Airflow's OpenLineage transport, else no target."""
    sink: Sink | None
    if events and backend_conn_id:
        raise LineageError("Give `events` or `backend_conn_id`, not both.")
    if events:
        sink = events_sink(str(events))
    elif backend_conn_id:
        from airflow_lineage_provider.connections.backend import read_backend

        sink = backend_sink(read_backend(backend_conn_id))
    else:
        sink = _configured_sink()
    try:
        yield [OpenLineageTarget(sink, backend_conn_id or DEFAULT_TARGET)] if sink else []
    finally:
        if sink:
            sink.close()


def _configured_sink() -> Sink | None:
    from airflow.providers.openlineage import conf
    from airflow.providers.openlineage.plugins.adapter import OpenLineageAdapter

    from airflow_lineage_provider.delivery.targets.openlineage.transports import transport_sink

    try:
        if conf.is_disabled():
            return None
        # The adapter knows the order of Airflow's options. Its `emit` swallows failures, so we stop here.
        transport = OpenLineageAdapter().get_or_create_openlineage_client().transport
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "confluent_kafka":
            with needs_extra("kafka", "The [openlineage] Kafka transport"):
                raise
        # Its message may quote the configuration, token and all.
        raise LineageError(
            f"The [openlineage] transport cannot be set up ({type(error).__name__}). Check its configuration."
        ) from None
    return transport_sink(transport)
