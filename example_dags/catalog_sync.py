"""Every night, crawl the warehouse and the lake, check that the lineage will link, and only then load it.

It needs a PostgreSQL connection `warehouse`, and this file at `s3://lineage-mappings/lineage/orders.csv`.
With both CREATE flags FALSE, the load links what exists and invents nothing.

```csv
SOURCE_TYPE,SOURCE_CONN,SOURCE_BUCKET,SOURCE_KEY,TARGET_TYPE,TARGET_CONN,TARGET_DB,TARGET_SCHEMA,TARGET_TABLE,CREATE_SOURCE_IF_NOT_EXISTS,CREATE_TARGET_IF_NOT_EXISTS
S3 Object,lake,lake,raw/orders.csv,Table,warehouse,shop,public,orders,FALSE,FALSE
S3 Object,lake,lake,raw/refunds.csv,Table,warehouse,shop,public,refunds,FALSE,FALSE
```
"""

import pendulum

from airflow_lineage_provider import datasets
from airflow_lineage_provider.compat import DAG
from airflow_lineage_provider.operators import (
    CatalogSyncOperator,
    CorrelationCheckOperator,
    LineageCsvLoaderOperator,
)

with DAG(
    "lineage_catalog_sync",
    schedule="@daily",
    start_date=pendulum.datetime(2025, 1, 1, tz="UTC"),
    catchup=False,
    max_active_runs=1,
    doc_md=__doc__,
):
    sync_warehouse = CatalogSyncOperator(
        task_id="sync_warehouse",
        source="sql",
        conn_id="warehouse",
        connection="warehouse",
        exclude="*.tmp_*",
    )
    sync_lake = CatalogSyncOperator(
        task_id="sync_lake", source="s3", connection="lake", prefix="s3://lake/raw/"
    )
    check = CorrelationCheckOperator(
        task_id="check",
        datasets=[
            datasets.s3(bucket="lake", key="raw/orders.csv"),
            datasets.s3(bucket="lake", key="raw/refunds.csv"),
            datasets.from_connection("warehouse", "public.orders"),
            datasets.from_connection("warehouse", "public.refunds"),
        ],
    )
    load = LineageCsvLoaderOperator(
        task_id="load", csv_path="s3://lineage-mappings/lineage/orders.csv", instance_id="orders-loader"
    )

    [sync_warehouse, sync_lake] >> check >> load
