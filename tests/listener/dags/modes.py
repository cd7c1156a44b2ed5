"""Each mode, and each kind of task. `airflow dags test` leaks hook lineage onward, so hooks come last."""

from itertools import pairwise

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.openlineage.extractors import OperatorLineage
from openlineage.client.event_v2 import Dataset
from openlineage.client.facet_v2 import documentation_dataset
from openlineage.client.run import Dataset as V1Dataset

from airflow_lineage_provider import datasets
from airflow_lineage_provider.compat import DAG, Asset, AssetAlias, BaseOperator, find, task

PythonOperator = find(
    "airflow.providers.standard.operators.python:PythonOperator", "airflow.operators.python:PythonOperator"
)

JDBC = Dataset("jdbc:redshift://etl.abc123.eu-west-1.redshift.amazonaws.com:5439/prod", "prod.public.orders")
ORDERS = datasets.redshift(
    cluster="etl", region="eu-west-1", database="prod", schema="public", table="orders"
)
LEAKY = Dataset("postgres://etl:hunter2@db:5432", "shop.public.orders")
NAMELESS = Dataset("postgres://db:5432", "")


class Run(BaseOperator):
    template_fields = ("note",)

    def __init__(self, note="", **kwargs):
        super().__init__(**kwargs)
        self.note = note

    def execute(self, context):
        return "ran"


class Reporting(Run):
    def execute(self, context):
        if self.note == "fail":
            raise RuntimeError("the body failed")
        return "ran"

    def get_openlineage_facets_on_start(self):
        facets = {"documentation": documentation_dataset.DocumentationDatasetFacet(description="found")}
        return OperatorLineage(
            inputs=[Dataset("postgresql://DB", "shop.public.found"), NAMELESS],
            outputs=[Dataset("s3://lake", "clean", facets=facets)],
        )


def mode(name):
    return {"lineage_mode": name}


with DAG("modes", params={"table": "daily"}, default_args={"trigger_rule": "all_done"}) as dag:
    for name in ("off", "warn", "repair", "block"):
        Run(
            task_id=name,
            params={} if name == "warn" else mode(name),
            inlets=[LEAKY, datasets.from_connection("shop", "public.{{ params.table }}")],
            outlets=[
                JDBC,
                Dataset("s3://lake", "raw/{{ params.table }}"),
                "s3://lake/from-uri",
                V1Dataset("s3://lake", "from-v1"),
            ],
        )

    Run(task_id="clean", outlets=(ORDERS,))
    Run(task_id="blocked", params=mode("block"), retries=2, outlets=[JDBC, NAMELESS])
    Run(task_id="unresolved", outlets=[datasets.from_connection("missing", "public.orders"), ORDERS])
    Run(
        task_id="secret",
        inlets=[
            Dataset("https://api.example.com", "{{ var.value.api_token }}/orders"),
            Dataset("postgres://etl:{{ var.value.api_token }}@db:5432", "shop.public.orders"),
        ],
        outlets=["s3://lake/{{ var.value.api_token }}"],
    )
    Run(task_id="never_started", note="{{ nope }}", outlets=[LEAKY, datasets.from_connection("shop", "a.b")])

    @task(params=mode("block"), outlets=[NAMELESS])
    def blocked_mapped(number):
        return "ran"

    blocked_mapped.expand(number=[1])

    Run.partial(
        task_id="mapped", params=mode("repair"), outlets=[Dataset("s3a://lake", "part/{{ ti.map_index }}")]
    ).expand(note=["a", "b"])

    @task(
        params=mode("repair"),
        outlets=[Asset("s3a://lake/only-asset"), Asset("s3://lake/both"), Dataset("s3://lake", "both")],
    )
    def assets(**context):
        outlets = context["task"].outlets
        outlets.append(Dataset("s3a://lake", "added"))
        return [outlet.uri for outlet in outlets if isinstance(outlet, Asset)]

    assets()

    def connect():
        raise RuntimeError("cannot reach postgres://etl:hunter2@db:5432")

    api = Asset("https://api.example.com/orders?token=hunter2")
    PythonOperator(task_id="echoes", python_callable=connect, inlets=[api], outlets=[LEAKY])

    described = datasets.s3(bucket="lake", key="clean", owners=["team:data"])
    Reporting(task_id="extracted", params=mode("block"), outlets=[ORDERS, described])
    Reporting(task_id="extracted_fail", note="fail", outlets=[ORDERS])
    Reporting(task_id="extracted_off", params=mode("off"), outlets=[ORDERS])

    tables = ["orders", "Public.orders2", 'public."Mixed"', "public.ORDERS2"]
    Run(task_id="placeholders", outlets=[datasets.from_connection("shop", table) for table in tables])

    @task(outlets=[ORDERS, AssetAlias("exports")] if find("airflow.sdk:DAG") else [ORDERS])
    def upload(outlet_events=None):
        from airflow.providers.amazon.aws.hooks.s3 import S3Hook

        hook = S3Hook(aws_conn_id=None)
        hook.create_bucket("lake")
        hook.load_string("1,2", "exports/orders.csv", "lake")
        if find("airflow.sdk:DAG"):
            outlet_events[AssetAlias("exports")].add(Asset("s3://lake/aliased"))

    upload()

    for index, table in enumerate([tables[:3], tables[3:]]):
        SQLExecuteQueryOperator(
            task_id=f"sql{index}", conn_id="shop", sql=[f"INSERT INTO {name} VALUES (1)" for name in table]
        )

    @task(params=mode("repair"))
    def queries():
        from airflow.providers.postgres.hooks.postgres import PostgresHook

        PostgresHook("shop_alias").run("INSERT INTO public.orders2 VALUES (2)")

    queries()

    for first, second in pairwise(dag.tasks):
        first >> second
