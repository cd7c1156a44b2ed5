from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.compat import DAG, task

with DAG("land_refunds", default_args={"owner": "ingest"}):

    @task(outlets=[Dataset("postgres://db.example.com:5432", "shop.raw.refund")])
    def copy(): ...

    copy()
