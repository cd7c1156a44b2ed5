"""OpenMetadata looks for a table whose name ends as the dataset's does, and creates one if it finds none."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from airflow_lineage_provider.model import Finding, Json
from airflow_lineage_provider.model.tree import dataset_id, list_at, text_at
from airflow_lineage_provider.validation.backends.backend import Backend
from airflow_lineage_provider.validation.engine import examples
from airflow_lineage_provider.validation.engine.policy import Policy
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.steps import shown

_rule = partial(rule, backend="openmetadata", source="`OpenLineageEntityResolver.java`")
_STORAGE = ("gs://", "s3://", "s3a://", "abfss://", "abfs://", "wasbs://", "adl://")

OPENMETADATA_UNRESOLVED = _rule(
    "openmetadata-unresolved",
    "warning",
    "The dataset is no Kafka topic, no stored object and no `schema.table`, so it gets no edge.",
    bad=examples.TOPIC,
    good=examples.POSTGRES,
    source="`OpenLineageDatasetNameNormalizer.java`",
)
OPENMETADATA_MERGES = _rule(
    "openmetadata-merges",
    "warning",
    "Two tables' names end alike, and the first match in any service wins.",
    bad="`shop.public.orders` on `postgres://eu:5432` and on `postgres://us:5432`",
    good="each namespace mapped to its service",
)
OPENMETADATA_IGNORES_START = _rule(
    "openmetadata-ignores-start",
    "warning",
    "Only COMPLETE counts, and it lacks inputs or outputs that its run had.",
    bad="inputs in START, outputs in COMPLETE",
    good="both in COMPLETE",
    source="`OpenLineageMapper.java`",
)


class OpenMetadata(Backend):
    title = "OpenMetadata"
    merges = OPENMETADATA_MERGES
    merge_advice = "map each namespace to its service in OpenMetadata's namespaceToServiceMapping"

    def name(self, dataset: Any) -> str | None:
        """The end of a table's or a topic's fully qualified name, or a container's full path."""
        namespace, name = dataset_id(dataset)
        if namespace.lower().startswith("kafka://"):
            return f'*."{name}"' if "." in name else f"*.{name}"
        links = [text_at(link, "name") for link in list_at(dataset, "facets", "symlinks", "identifiers")]
        is_storage = namespace.lower().startswith(_STORAGE)
        # A path such as `raw/orders` is tried as a table too, but the container is what it will find.
        tried = links if is_storage else [*links, name]
        if table := next(filter(None, map(_table, tried)), None):
            return "*." + ".".join(table.split(".")[-3:])
        return f"{namespace.removesuffix('/')}/{name}" if is_storage else None

    def check_dataset(self, dataset: Any, policy: Policy) -> Iterator[Finding]:
        if self.name(dataset) is None:
            message = f"OpenMetadata reads no table in {shown(dataset_id(dataset))}, and drops it in silence"
            fix = "name a table as schema.table, or add a symlink that does"
            yield from policy.finding(OPENMETADATA_UNRESOLVED, message, fix)

    def check_ending(self, event: Json, left_out: Sequence[str], policy: Policy) -> Iterator[Finding]:
        if left_out:
            message = f"COMPLETE lacks its run's {' and '.join(left_out)}, so OpenMetadata makes no edge"
            yield from policy.finding(OPENMETADATA_IGNORES_START, message, "repeat the datasets in COMPLETE")


def _table(name: str) -> str | None:
    name = name.strip()
    if "/" not in name:
        return name if "." in name and all(name.rstrip(".").split(".")) else None
    if found := re.fullmatch("table/([^/]+)/([^/]+)", name) or re.match(r"(?:.*/)?([^/]+)\.db/([^/]+)", name):
        return ".".join(found.groups())
    folders = list(filter(None, name.split("/")))
    return ".".join(folders) if "." not in name and len(folders) in (2, 3) else None
