"""
### Receive process events from Kafka

Services announce on the topic `process-events` which datasets they read and which topics they write.
Every five minutes this takes what is waiting into the catalog, and sends the changes as OpenLineage.

It needs the `kafka` extra, and the connection `kafka_default` with `bootstrap.servers` in its extra field.
"""

from datetime import UTC, datetime, timedelta

from airflow_lineage_provider.compat import DAG
from airflow_lineage_provider.operators import LineageEventReceiverOperator

with DAG(
    "lineage_process_events",
    schedule="*/5 * * * *",
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
    doc_md=__doc__,
    tags=["lineage"],
):
    LineageEventReceiverOperator(
        task_id="receive",
        topics="process-events",
        dead_letter_topic="process-events-rejected",
        input_namespace="postgres://shop-db:5432",
        execution_timeout=timedelta(minutes=15),
    )
