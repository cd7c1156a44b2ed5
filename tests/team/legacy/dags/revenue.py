from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

from airflow_lineage_provider.compat import DAG

with DAG("revenue", default_args={"owner": "finance"}):
    SQLExecuteQueryOperator(task_id="build", conn_id="warehouse", sql="sql/revenue.sql")
