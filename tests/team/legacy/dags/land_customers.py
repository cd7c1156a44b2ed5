from common.tables import table

from airflow_lineage_provider.compat import DAG, task

with DAG("land_customers", default_args={"owner": "ingest"}):

    @task(outlets=[table("raw.customers")])
    def copy(): ...

    copy()
