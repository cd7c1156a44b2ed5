"""Five kinds of statement whose columns Airflow gets wrong, in two modes. Then harder SQL."""

import sys

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.postgres.hooks.postgres import PostgresHook
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.compat import DAG, BaseOperator, task

STATEMENTS = {
    "listed": "INSERT INTO mart.orders (gross, order_id) SELECT total * 2, id FROM orders "
    "WHERE day = '{{ ds }}'",
    "cte": "WITH big AS (SELECT customer, sum(total) AS spent FROM orders GROUP BY customer) "
    "INSERT INTO mart.spend SELECT name, spent FROM big JOIN customers c ON c.id = big.customer",
    "star": "INSERT INTO mart.people SELECT * FROM customers",
    "merge": "MERGE INTO mart.orders t USING orders s ON t.order_id = s.id "
    "WHEN MATCHED THEN UPDATE SET gross = s.total "
    "WHEN NOT MATCHED THEN INSERT (order_id, gross) VALUES (s.id, s.total)",
    "update": "UPDATE mart.people p SET label = upper(c.name) FROM customers c WHERE c.id = p.person",
}
SCRIPT = [
    "CREATE TEMP TABLE step AS SELECT id, total FROM orders",
    "CREATE TABLE mart.made AS SELECT id AS key FROM step",
    "INSERT INTO mart.orders SELECT * FROM step",
]
REPAIR = {"lineage_mode": "repair"}


class Own(BaseOperator):
    template_fields = ("sql",)

    def __init__(self, sql, conn_id, **kwargs):
        super().__init__(**kwargs)
        self.sql, self.conn_id = sql, conn_id

    def execute(self, context): ...


with DAG("sql", schedule=None, default_args={"conn_id": "store"}) as dag:

    @task(params=REPAIR, outlets=[Dataset("s3://lake", "raw")])
    def before():
        return list(sys.modules)

    @task(params=REPAIR)
    def hook():
        PostgresHook("store").run(STATEMENTS["star"])

    @task
    def after_hook(): ...

    first = before()
    for name, sql in STATEMENTS.items():
        first >> SQLExecuteQueryOperator(task_id=name, sql=sql, params=REPAIR)
    first >> hook() >> after_hook()
    first >> [
        SQLExecuteQueryOperator(task_id="function", sql="SELECT mart.fill('{{ ds }}')", params=REPAIR),
        SQLExecuteQueryOperator(task_id="refresh", sql="REFRESH MATERIALIZED VIEW mart.names", params=REPAIR),
        Own(
            task_id="own", sql="INSERT INTO mart.people (label) SELECT name FROM raw.customers", params=REPAIR
        ),
        SQLExecuteQueryOperator(task_id="script", sql=SCRIPT, params=REPAIR),
        SQLExecuteQueryOperator(task_id="warned", sql=STATEMENTS["listed"]),
        SQLExecuteQueryOperator(task_id="warned_star", sql=STATEMENTS["star"]),
        SQLExecuteQueryOperator(
            task_id="silenced",
            sql=STATEMENTS["star"],
            params={"lineage_ignore": {"sql-columns-missing": "it is a copy"}, "lineage_exempt": "a trial"},
        ),
        SQLExecuteQueryOperator(
            task_id="dynamic", sql="DO $$ BEGIN EXECUTE 'SELECT ' || random(); END $$", params=REPAIR
        ),
    ]
