from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.compat import DAG, task

with DAG("churn", default_args={"owner": "growth"}):

    @task(
        inlets=[Dataset("s3://lake", "features/customers")],
        outlets=[Dataset("jdbc:postgresql://db.example.com:5432/shop", "shop.mart.churn")],
    )
    def score(): ...

    score()
