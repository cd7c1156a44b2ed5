"""Submits a Spark job that emits its own lineage, as a child of this task's run.

It needs the `spark` extra, spark-submit on the PATH, a `spark_default` connection, and a connection of type
`lineage_backend` named `lineage_backend_default`. Spark fetches the OpenLineage jar from Maven.
"""

from datetime import UTC, datetime
from pathlib import Path

from airflow_lineage_provider.compat import DAG
from airflow_lineage_provider.operators import LineageSparkSubmitOperator

with DAG(
    "lineage_spark_job",
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    schedule=None,
    params={"folder": "/tmp/lineage_spark_job"},
    tags=["lineage"],
    doc_md=__doc__,
) as dag:
    LineageSparkSubmitOperator(
        task_id="orders_by_nation",
        application=str(Path(__file__).parent / "jobs" / "orders_by_nation.py"),
        application_args=["{{ params.folder }}"],
        lineage={
            "connection": "lineage_backend_default",
            "namespace": "sales",
            "appName": "orders_by_nation",
        },
    )
