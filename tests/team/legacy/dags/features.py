from common.tables import table

from airflow_lineage_provider.compat import DAG, task

with DAG("features", default_args={"owner": "growth"}):

    @task(inlets=[table("raw.customers"), table("mart.revenue")], outlets=["s3://lake/features/customers"])
    def build(): ...

    build()
