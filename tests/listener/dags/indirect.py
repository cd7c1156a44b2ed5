"""Lineage that a task has from elsewhere: from an upstream task, or from a method that raises."""

from datetime import timedelta

import attrs
from airflow.providers.openlineage.extractors import OperatorLineage
from openlineage.client.facet_v2 import DatasetFacet

from airflow_lineage_provider import datasets
from airflow_lineage_provider.compat import DAG, BaseOperator, find

TimeDeltaTrigger = find(
    "airflow.providers.standard.triggers.temporal:TimeDeltaTrigger",
    "airflow.triggers.temporal:TimeDeltaTrigger",
)


@attrs.define
class TierFacet(DatasetFacet):
    tier: str


class Run(BaseOperator):
    def execute(self, context): ...


class Remote(BaseOperator):
    def execute(self, context):
        self.key = "result"
        self.defer(trigger=TimeDeltaTrigger(timedelta()), method_name="resume")

    def resume(self, context, event=None):
        # A real task resumes in a new process. Airflow 2's `dags test` keeps the object.
        vars(self).pop("key", None)

    def get_openlineage_facets_on_complete(self, task_instance):
        return OperatorLineage(outputs=[datasets.s3(bucket="lake", key=self.key)])


with DAG("indirect", schedule=None) as dag:
    Remote(task_id="deferred", inlets=[datasets.s3(bucket="lake", key="raw")])
    if find("airflow.lineage.entities"):
        details = {
            "fields": {"id": "int"},
            "tags": ["gold"],
            "owners": "ann",
            "facets": {"tier": TierFacet("a")},
        }
        outlets = [datasets.s3(bucket="lake", key="by/{{ task.task_id }}", **details)]
        auto = Run(task_id="auto", inlets=["auto"])
        Run(task_id="first", outlets=outlets) >> auto >> Run(task_id="named", inlets=["first"])
        find("airflow.operators.empty:EmptyOperator")(task_id="empty", inlets=outlets)
