from airflow_lineage_provider.compat import DAG, task

with DAG("housekeeping", tags=["lineage_exempt:it only deletes old logs"]):

    @task
    def prune(): ...

    prune()
