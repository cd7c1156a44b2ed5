"""One chain through the three sources of lineage: two tasks, a CSV file, and a service's process event."""

import os

from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider import datasets
from airflow_lineage_provider.compat import DAG, task
from airflow_lineage_provider.operators import LineageCsvLoaderOperator

export = datasets.iceberg_glue(
    region="eu-west-1",
    account_id="123456789012",
    database="raw",
    table="orders",
    location="s3://lake/raw/orders",
)
staged = datasets.postgres(host="db", database="shop", schema="public", table="staged")
orders = datasets.postgres(
    host="db",
    database="shop",
    schema="public",
    table="orders",
    fields={"id": "bigint", "amount": "numeric"},
    description="One row an order",
    owners="team:sales",
    tags={"tier": "gold"},
)
staged_by_hand = Dataset("jdbc:postgresql://db/shop", "shop.public.staged")

with DAG("shop", schedule=None, params={"lineage_mode": "repair"}):

    @task(inlets=[export], outlets=[staged])
    def stage(): ...

    @task(inlets=[staged_by_hand], outlets=[orders])
    def clean(): ...

    (
        stage()
        >> clean()
        >> LineageCsvLoaderOperator(task_id="load", csv_path=os.environ["MAPPINGS"], instance_id="finance")
    )
