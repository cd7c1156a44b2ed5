from airflow_lineage_provider.compat import DAG, task

with DAG("notify", default_args={"owner": "reporting"}):

    @task.sensor
    def wait(): ...

    @task
    def mail(): ...

    wait() >> mail()
