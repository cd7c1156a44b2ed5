from common.tables import table
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.compat import DAG, task

with DAG("contacts", default_args={"owner": "growth"}):

    @task(inlets=[table("raw.customers")], outlets=[Dataset("s3://lake", "exports/{{ ds }}/contacts.csv")])
    def export(): ...

    export()
