from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

from airflow_lineage_provider.compat import DAG

with DAG("segments", default_args={"owner": "growth"}):
    SQLExecuteQueryOperator(
        task_id="count",
        conn_id="warehouse",
        sql=[
            "TRUNCATE mart.segments",
            "INSERT INTO mart.segments SELECT country, count(id) FROM raw.customers GROUP BY 1",
        ],
    )
