"""Tasks whose lineage is declared, extracted, mapped, missing, or lost to a failure."""

from airflow.providers.openlineage.extractors import OperatorLineage
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.compat import DAG, BaseOperator, task

DB = "postgres://db:5432"


class Extracted(BaseOperator):
    def execute(self, context):
        return "ran"

    def get_openlineage_facets_on_start(self):
        return OperatorLineage(outputs=[Dataset(DB, "shop.mart.only_at_start")])

    def get_openlineage_facets_on_complete(self, task_instance):
        return OperatorLineage(inputs=[Dataset("postgresql://etl:hunter2@db", "shop.mart.revenue")])


with DAG("recorded", schedule=None, default_args={"owner": "ann"}):

    @task(inlets=[Dataset(DB, "shop.public.orders")], outlets=[Dataset("postgres://db", "shop.mart.revenue")])
    def declared(): ...

    @task(outlets=[Dataset("s3://lake", "part{{ ti.map_index }}")])
    def mapped(number): ...

    @task(owner="bo")
    def silent(): ...

    @task(outlets=[Dataset(DB, "shop.public.never")])
    def fails():
        raise RuntimeError

    [declared(), mapped.expand(number=[1, 2]), silent(), Extracted(task_id="extracted")] >> fails()
