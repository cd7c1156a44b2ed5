"""Takes process events, in the format of Egeria's sample lineage receiver, into the catalog."""

from airflow_lineage_provider.ingest.process_events.batch import Batch
from airflow_lineage_provider.ingest.process_events.receive import receive, receiver_source
from airflow_lineage_provider.model.job import DEFAULT_NAMESPACE, DEFAULT_RECEIVER_ID
