from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

from airflow_lineage_provider.compat import DAG

with DAG("board", default_args={"owner": "reporting"}):
    SQLExecuteQueryOperator(
        task_id="pack",
        conn_id="warehouse",
        sql="INSERT INTO mart.board_pack SELECT day, sum(amount) FROM mart.revenue GROUP BY day",
    )
