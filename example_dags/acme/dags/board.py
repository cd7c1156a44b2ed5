"""Fills the table behind the board's report."""

import subprocess

from airflow import DAG
from airflow.decorators import task

with DAG("board", schedule=None, default_args={"owner": "finance"}):

    @task
    def publish():
        sql = "INSERT INTO reports.board (day, eur) SELECT day, amount FROM mart.revenue"
        subprocess.run(["psql", "-h", "db.example.com", "-d", "shop", "-c", sql], check=True)

    publish()
