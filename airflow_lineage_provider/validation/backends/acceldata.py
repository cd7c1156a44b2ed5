"""Acceldata links a dataset to the asset whose UID ends in a certain way. `linking` looks that asset up."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from airflow_lineage_provider.model import DatasetId, Finding
from airflow_lineage_provider.model.tree import dataset_id, table_symlinks, text_at
from airflow_lineage_provider.naming import parse_glue_arn, parse_glue_name, store_for
from airflow_lineage_provider.naming.aws import dotted_name, parse_redshift_namespace
from airflow_lineage_provider.validation.backends.backend import Backend
from airflow_lineage_provider.validation.engine import examples
from airflow_lineage_provider.validation.engine.policy import Policy
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.steps import shown

_rule = partial(rule, backend="acceldata", source="Acceldata's guide to asset correlation")
_FORMS = {
    "redshift": "use a namespace such as 'redshift://my-cluster.us-east-1:5439'",
    "glue": "build it with datasets.glue",
    "pubsub": "build it with datasets.pubsub_topic",
    "iceberg": "build it with datasets.iceberg_rest or datasets.iceberg_glue; no other catalog correlates",
}

ACCELDATA_UNMATCHED = _rule(
    "acceldata-unmatched",
    "error",
    "A Redshift, Glue, Pub/Sub or Iceberg dataset is not in a form that correlates.",
    bad=("redshift://dwh.example.com:5439", examples.TABLE),
    good=examples.REDSHIFT,
)
ACCELDATA_FILE_PATH = _rule(
    "acceldata-file-path",
    "warning",
    "An S3 path with no TABLE symlink gets no link to an asset.",
    bad=examples.S3,
    good=examples.GLUE_TABLE,
)
ACCELDATA_MERGES = _rule(
    "acceldata-merges",
    "warning",
    "Two Glue tables differ only in their account, which is not compared.",
    bad="`table/sales/orders` in two accounts of one region",
    good="a database name for each account",
)


class Acceldata(Backend):
    title = "Acceldata"
    merges = ACCELDATA_MERGES
    merge_advice = "give the databases different names, or crawl only one of the accounts"

    def name(self, dataset: Any) -> str | None:
        """The end of the asset's UID."""
        suffix = _suffix(*_claim(dataset))
        return suffix and f"*.{suffix}"

    def merge_key(self, dataset: Any) -> str | None:
        arn, name = parse_glue_arn(_claim(dataset)[1].namespace), self.name(dataset)
        return f"{name} in {arn.region}" if arn and name else None

    def check_dataset(self, dataset: Any, policy: Policy) -> Iterator[Finding]:
        source, table = _claim(dataset)
        if source in _FORMS and not _suffix(source, table):
            message = f"Acceldata matches no asset to {shown(dataset_id(dataset))}"
            yield from policy.finding(ACCELDATA_UNMATCHED, message, _FORMS[source])
        elif source == "s3":
            message = f"Acceldata takes {shown(table)} for a file path, and links it to no asset"
            fix = "if it is a table's folder, build it with datasets.glue and location="
            yield from policy.finding(ACCELDATA_FILE_PATH, message, fix)


def _claim(dataset: Any) -> tuple[str, DatasetId]:
    """The type of source, and the name by which the dataset is matched there."""
    own, links = dataset_id(dataset), table_symlinks(dataset)
    if text_at(dataset, "facets", "catalog", "framework") == "iceberg":
        kind = text_at(dataset, "facets", "catalog", "type")
        starts = {"glue": ("arn:",), "rest": ("http://", "https://")}.get(kind, ())
        tables = (link for link in links if link.namespace.startswith(starts))
        return "iceberg", next(tables, DatasetId("", ""))
    sources = [(store.key if (store := store_for(each.namespace)) else "", each) for each in (*links, own)]
    return next((each for each in sources if each[0] in _FORMS), sources[-1])


def _suffix(source: str, table: DatasetId) -> str | None:
    namespace, name = table
    if arn := parse_glue_arn(namespace):
        is_whole = arn.namespace == namespace and arn.region and arn.account_id
        return ".".join(parts) if is_whole and (parts := parse_glue_name(name)) else None
    if source == "redshift":
        cluster = parse_redshift_namespace(namespace)
        return name if cluster and cluster.port else None
    if namespace == "pubsub" and name.startswith("topic:") and name.count(":") == 2:
        return name.rpartition(":")[2]
    if source == "iceberg" and namespace.startswith(("http://", "https://")):
        return dotted_name(name)
    return None
