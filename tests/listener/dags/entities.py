"""Every `Table` and `File` class that this Airflow offers, under `warn` and under `repair`."""

from airflow_lineage_provider.compat import DAG, BaseOperator, find

HOMES = {"core": "airflow.lineage.entities", "compat": "airflow.providers.common.compat.lineage.entities"}


class Run(BaseOperator):
    def execute(self, context):
        return "ran"


with DAG("entities", schedule=None, params={"table": "orders"}):
    for home, module in HOMES.items():
        Table, File, Column, User = (find(f"{module}:{name}") for name in ("Table", "File", "Column", "User"))
        for mode in ("warn", "repair") if Table else ():
            Run(
                task_id=f"{home}_{mode}",
                params={"lineage_mode": mode},
                inlets=[
                    Table(
                        cluster="postgres://db.example.com:5432",
                        database="shop",
                        name="public.{{ params.table }}",
                        columns=[Column(name="id", data_type="int")],
                        owners=[User(email="ann@example.com", first_name="Ann")],
                    )
                ],
                outlets=[File(url="s3://lake/exports/orders.csv"), User(email="ann@example.com")],
            )
        if Table:
            Run(task_id=f"{home}_path", params={"lineage_mode": "repair"}, outlets=[File(url="/data/a.csv")])
