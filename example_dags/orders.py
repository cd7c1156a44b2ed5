"""Datasets from builders, and a pre-flight task that stops the run if one of them would not link."""

from airflow_lineage_provider import datasets
from airflow_lineage_provider.compat import DAG, task
from airflow_lineage_provider.operators import CorrelationCheckOperator

events = datasets.pubsub_topic(project="acme-prod", topic="order-events")
raw_orders = datasets.glue(region="eu-west-1", account_id="123456789012", database="sales", table="orders")
orders = datasets.redshift(
    cluster="etl",
    region="eu-west-1",
    database="prod",
    schema="public",
    table="orders",
    fields={"id": "bigint", "customer_id": "bigint", "amount": "numeric"},
)
daily_sales = datasets.iceberg_rest(
    catalog_uri="https://catalog.example.com/main/",
    table="marts.daily_sales",
    location="s3://acme-lake/marts/daily_sales",
)

with DAG("lineage_orders", schedule=None, doc_md=__doc__):

    @task(inlets=[events], outlets=[raw_orders])
    def ingest(): ...

    @task(inlets=[raw_orders], outlets=[orders])
    def load(): ...

    @task(inlets=[orders], outlets=[daily_sales])
    def summarise(): ...

    CorrelationCheckOperator(task_id="preflight") >> ingest() >> load() >> summarise()
