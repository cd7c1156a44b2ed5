"""Copies the shop's exports into the warehouse."""

from openlineage.client.run import Dataset

from airflow_lineage_provider.compat import DAG, task

with DAG("land_orders", default_args={"owner": "ingest"}):

    @task(
        inlets=[Dataset("s3a://lake", "/landing/orders/")],  # written by the shop
        outlets=[Dataset("postgresql://db.example.com", "shop.raw.orders")],
    )
    def copy(): ...

    @task
    def tidy(): ...

    copy() >> tidy()
