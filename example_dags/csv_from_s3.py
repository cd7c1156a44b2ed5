"""Every hour, make the lineage match a mapping file that analysts keep in S3."""

from datetime import timedelta

import pendulum

from airflow_lineage_provider.compat import DAG
from airflow_lineage_provider.operators import LineageCsvLoaderOperator

with DAG(
    "lineage_csv_from_s3",
    schedule="@hourly",
    start_date=pendulum.datetime(2025, 1, 1, tz="UTC"),
    catchup=False,
    max_active_runs=1,
    params={"allow_mass_deprecation": False},
    doc_md=__doc__,
):
    LineageCsvLoaderOperator(
        task_id="load",
        bucket="lineage-mappings",
        key="lineage/etl-to-warehouse.csv",
        region="us-east-1",
        instance_id="prod-etl-loader-v1",
        workflow_name="prod-etl-lineage-loader",
        # Analysts find their errors in lineage/etl-to-warehouse.annotated.xlsx. This needs s3:PutObject.
        annotate=True,
        # After a real clean-up of the file, trigger one run with this switched on.
        allow_mass_deprecation="{{ params.allow_mass_deprecation }}",
        # A retry sends only the events that the backend has not accepted.
        retries=3,
        retry_delay=timedelta(minutes=5),
    )
