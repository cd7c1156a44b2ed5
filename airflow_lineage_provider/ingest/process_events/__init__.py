"""Takes process events, in the format of Egeria's sample lineage receiver, into the catalog."""

from airflow_lineage_provider.ingest.process_events.batch import DEFAULT_NAMESPACE, Batch
from airflow_lineage_provider.ingest.process_events.receive import (
    DEFAULT_RECEIVER_ID,
    receive,
    receiver_source,
)

__all__ = ["DEFAULT_NAMESPACE", "DEFAULT_RECEIVER_ID", "Batch", "receive", "receiver_source"]
