"""A DAG with a mode of its own, other options than the defaults, a planted fault, and then no hook point."""

from airflow.providers.openlineage.extractors import ExtractorManager, OperatorLineage
from airflow.providers.openlineage.plugins.listener import get_openlineage_listener
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.compat import DAG, Asset, BaseOperator
from airflow_lineage_provider.extraction import validator
from airflow_lineage_provider.plugin import LineagePlugin

SPLIT = Dataset("s3a://lake", "raw")


class Run(BaseOperator):
    def execute(self, context):
        return "ran"


class Flaky(BaseOperator):
    def execute(self, context):
        assert context["ti"].try_number > 1


class Reporting(Run):
    def get_openlineage_facets_on_start(self):
        return OperatorLineage(outputs=[Dataset("s3a://lake", "found")])


class Sealed:
    """An extractor that cannot be wrapped, as that of a later OpenLineage provider might be."""

    __slots__ = ()

    def extract_metadata(self, *args, **kwargs):
        return ExtractorManager().extract_metadata(*args, **kwargs)


class Seal(BaseOperator):
    """`airflow dags test` runs all tasks in one process, so those after this one meet a new listener."""

    def execute(self, context):
        get_openlineage_listener().extractor_manager = Sealed()
        LineagePlugin.listeners[0].__init__()


def validate_or_break(obj, *args, validate=validator.validate, **kwargs):
    if getattr(obj, "name", None) == "breaks":
        raise RuntimeError("a fault that quotes hunter2")
    return validate(obj, *args, **kwargs)


validator.validate = validate_or_break

with DAG("configured", tags=["lineage_mode:block"]) as dag:
    Run(task_id="inherits", outlets=[Dataset("postgres://db:5432", "")])
    Run(task_id="overrides", params={"lineage_mode": "warn"}, outlets=[SPLIT])
    Run(task_id="mistyped", params={"lineage_mode": "strict"}, outlets=[SPLIT])
    Run(task_id="aliased", outlets=[Dataset("postgres://replica:5432", "shop.public.orders")])
    Flaky(
        task_id="retried", retries=1, retry_delay=0, outlets=[Dataset("s3://lake", "try{{ ti.try_number }}")]
    )
    Reporting(task_id="replaced", outlets=[SPLIT])
    Run(task_id="faulty", outlets=[Dataset("s3://broken", "breaks"), Dataset("postgres://a:hunter2@db", "t")])

    seal = list(dag.tasks) >> Seal(task_id="seal", trigger_rule="all_done")
    seal >> Run(task_id="unhooked", outlets=[SPLIT, "s3://lake/uri", Asset("s3a://lake/asset")])
    seal >> Run(task_id="unhooked_blocked", outlets=[Dataset("postgres://db:5432", "")])
