"""A secret in each part of a DAG that its events, or those of its task, repeat."""

import os

from airflow_lineage_provider.compat import DAG, find

PythonOperator = find(
    "airflow.providers.standard.operators.python:PythonOperator", "airflow.operators.python:PythonOperator"
)


def connect():
    os.environ["SHOP_PASSWORD"] = "hunter1"
    secret: str = "hunter2"
    return len({"auth": ("bob", "hunter3"), "key": os.environ.get("SHOP_TOKEN", "hunter4"), "own": secret})


with DAG(
    "leaky",
    schedule=None,
    description="Copies mysql://bob:hunter5@db/shop",
    doc_md="Try `curl -u bob:hunter6 https://example.com`.",
    tags=["client_secret=hunter7", "daily"],
    owner_links={"bob": "https://example.com/team?api_key=hunter8"},
):
    PythonOperator(task_id="connect", python_callable=connect)
