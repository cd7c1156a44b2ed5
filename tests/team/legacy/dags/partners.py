from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.compat import DAG, task

with DAG("partners", default_args={"owner": "finance"}):

    @task(inlets=[Dataset("mysql://None:3306", "partners.invoices")])
    def fetch(): ...

    fetch()
