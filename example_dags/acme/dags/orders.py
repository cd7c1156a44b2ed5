"""Lands the shop's orders in the warehouse, cleans them, and builds the dbt models."""

from acme_operators import LakeToTableOperator
from airflow import DAG
from airflow.models import Variable
from airflow.operators.bash import BashOperator
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

bucket = Variable.get("lake_bucket")

with DAG("orders", schedule=None, default_args={"owner": "ingest"}):
    land = LakeToTableOperator(
        task_id="land", source_uri=f"s3://{bucket}/orders/", target_table="raw.orders", conn_id="warehouse"
    )
    clean = SQLExecuteQueryOperator(
        task_id="clean",
        conn_id="warehouse",
        sql="INSERT INTO staging.orders (day, total) SELECT day, total FROM raw.orders WHERE total > 0",
    )
    models = BashOperator(task_id="models", bash_command="dbt run --project-dir dbt --profiles-dir dbt")
    land >> clean >> models
