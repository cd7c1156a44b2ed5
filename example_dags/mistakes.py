"""Datasets written by hand, with the usual mistakes. The listener repairs some, and blocks one task."""

from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider import datasets
from airflow_lineage_provider.compat import DAG, task

jdbc_url = Dataset(
    "jdbc:redshift://etl.abc123.eu-west-1.redshift.amazonaws.com:5439/prod", "prod.public.orders"
)
fused_arn = Dataset("arn:aws:glue:eu-west-1:123456789012:table/sales/refunds", "sales.refunds")
subscription = Dataset("pubsub", "subscription:acme-prod:order-audit")
typo = datasets.glue(region="eu-west-1", account_id="123456789012", database="sales", table="refund")
unset_host = Dataset("postgres://None:5432", "shop.public.invoices")

with DAG("lineage_mistakes", schedule=None, tags=["lineage_mode:block"], doc_md=__doc__):

    @task(inlets=[jdbc_url], outlets=[fused_arn])
    def find_refunds():
        """Each of these has one right spelling, so the event carries that."""

    @task(inlets=[subscription], outlets=[typo])
    def audit():
        """Both are valid, and neither links. Only a check against the catalog can tell."""

    @task(outlets=[unset_host])
    def invoice():
        """Nobody can know which host was meant, so this never runs."""

    [find_refunds(), audit()] >> invoice()
