"""DataHub makes a URN of a platform and a name. The host is no part of it."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from airflow_lineage_provider.model import DatasetId, Finding, Json
from airflow_lineage_provider.model.tree import dataset_id, list_at, table_symlinks, text_at
from airflow_lineage_provider.naming.aws import dotted_name
from airflow_lineage_provider.validation.backends.backend import NO_JAVA_URI, Backend
from airflow_lineage_provider.validation.engine import examples
from airflow_lineage_provider.validation.engine.policy import Policy
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.steps import quoted, shown

_rule = partial(rule, backend="datahub", source="`OpenLineageToDataHub.java`")
_PLATFORMS = {"awsathena": "athena", "sqlserver": "mssql"}
_FILE_PLATFORMS = {
    **dict.fromkeys(("s3", "s3a", "s3n"), "s3"),
    **dict.fromkeys(("gs", "gcs"), "gcs"),
    **dict.fromkeys(("abfs", "abfss", "wasb", "wasbs"), "abs"),
    "dbfs": "dbfs",
    "file": "file",
}
_KNOWN_PRODUCER = re.compile(
    r"https://github\.com/(?:OpenLineage/OpenLineage/.*|apache/airflow|trinodb/trino)/"
)

DATAHUB_DROPS_DATASET = _rule(
    "datahub-drops-dataset",
    "error",
    "The namespace and name make no valid Java URI, so the dataset is dropped with only a log line.",
    bad=("s3://lake", "raw/daily orders"),
    good=examples.S3,
)
DATAHUB_UNKNOWN_PLATFORM = _rule(
    "datahub-unknown-platform",
    "warning",
    "A namespace with no `://`, such as a Glue ARN, becomes a platform of its own.",
    bad=examples.GLUE_TABLE,
    good="`datasets.glue(..., location=...)`, which has a TABLE symlink",
)
DATAHUB_MERGES = _rule(
    "datahub-merges",
    "warning",
    "Two datasets get one URN, since it has no host.",
    bad="`shop.public.orders` on `postgres://eu:5432` and on `postgres://us:5432`",
    good="a platform instance for each server",
)
DATAHUB_DOUBLES = _rule(
    "datahub-doubles",
    "warning",
    "One dataset gets two URNs, since only some of its events have its TABLE symlink.",
    bad="Spark's `saveAsTable`, whose inner job names only the folder",
    good="the same symlinks in every event",
)
DATAHUB_CLEARS_EDGES = _rule(
    "datahub-clears-edges",
    "warning",
    "A COMPLETE event without its run's datasets clears the job's edges.",
    bad="datasets in START alone",
    good="the datasets in COMPLETE too",
    source="`DatahubJob.java`",
)
DATAHUB_REFUSES = _rule(
    "datahub-refuses",
    "error",
    "An event has no run, or has a producer that DataHub does not know and no `processing_engine` facet.",
    bad="a JobEvent",
    good="a RunEvent with a `processing_engine` facet",
    source="`getOrchestrator` in `OpenLineageToDataHub.java`",
)


class DataHub(Backend):
    title = "DataHub"
    merges = DATAHUB_MERGES
    merge_advice = "send each server's events with a platform instance of its own, or rename one dataset"

    def name(self, dataset: Any) -> str | None:
        platform, name = own = _resolved(dataset)
        if "://" in own.namespace:
            if NO_JAVA_URI.search(uri := _uri(own)):
                return None
            scheme, _, rest = uri.partition("://")
            if scheme in _FILE_PLATFORMS:
                platform, name = _FILE_PLATFORMS[scheme], rest.rstrip("/")
                name = name if scheme == "file" else name.lstrip("/")
            else:
                platform = _PLATFORMS.get(scheme, scheme)
        return f"urn:li:dataset:(urn:li:dataPlatform:{platform},{name},PROD)"

    def check_dataset(self, dataset: Any, policy: Policy) -> Iterator[Finding]:
        own = _resolved(dataset)
        if "://" in own.namespace and NO_JAVA_URI.search(_uri(own)):
            message = f"DataHub drops {shown(own)} in silence, since it makes no valid Java URI"
            fix = "name it without spaces, quotes, brackets, braces or a bare %"
            yield from policy.finding(DATAHUB_DROPS_DATASET, message, fix)
        elif "://" not in own.namespace and ":" in own.namespace:
            message = f"DataHub takes {quoted(own.namespace)} for a platform, so this meets no crawled table"
            fix = "add a TABLE symlink, as datasets.glue does when it is given location="
            yield from policy.finding(DATAHUB_UNKNOWN_PLATFORM, message, fix)

    def check_doubles(self, datasets: Sequence[Any], policy: Policy) -> Iterator[tuple[DatasetId, Finding]]:
        first: dict[DatasetId, str] = {}
        for dataset in datasets:
            own, name = dataset_id(dataset), self.name(dataset)
            if name and first.setdefault(own, name) != name:
                message = f"DataHub shows {shown(own)} as both {quoted(first[own])} and {quoted(name)}"
                fix = "give it the same symlinks in every job"
                yield from ((own, each) for each in policy.finding(DATAHUB_DOUBLES, message, fix))

    def check_event(self, event: Json, policy: Policy) -> Iterator[Finding]:
        engine = text_at(event, "run", "facets", "processing_engine", "name")
        if not event.get("run"):
            message = "DataHub answers 500 to an event that has no run"
            yield from policy.finding(DATAHUB_REFUSES, message, "send a RunEvent")
        elif not engine and not _KNOWN_PRODUCER.match(producer := text_at(event, "producer")):
            message = f"DataHub answers 500 to the producer {quoted(producer)}, which it does not know"
            fix = "add a processing_engine facet with a name, or set DATAHUB_OPENLINEAGE_ORCHESTRATOR"
            yield from policy.finding(DATAHUB_REFUSES, message, fix)

    def check_ending(self, event: Json, left_out: Sequence[str], policy: Policy) -> Iterator[Finding]:
        if left_out and not list_at(event, "inputs") and not list_at(event, "outputs"):
            message = "COMPLETE has none of its run's datasets, so DataHub clears the job's edges"
            fix = "repeat the datasets in COMPLETE, or turn on DATAHUB_OPENLINEAGE_USE_PATCH"
            yield from policy.finding(DATAHUB_CLEARS_EDGES, message, fix)


def _resolved(dataset: Any) -> DatasetId:
    """The last TABLE symlink stands for the dataset. Any that is not Glue's is taken for Hive's."""
    if not (links := table_symlinks(dataset)):
        return dataset_id(dataset)
    namespace, name = links[-1]
    platform = "glue" if namespace.startswith(("aws:glue:", "arn:aws:glue:")) else "hive"
    return DatasetId(platform, dotted_name(name))


def _uri(dataset: DatasetId) -> str:
    has_slash = dataset.namespace.endswith("/") or dataset.name.startswith("/")
    return ("" if has_slash else "/").join(dataset)
