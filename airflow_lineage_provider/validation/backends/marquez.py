"""Marquez keeps names as they are sent, and keeps a column edge only between fields that it has stored."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from airflow_lineage_provider.model import Finding, Json
from airflow_lineage_provider.model.tree import dataset_id, get, list_at, text_at
from airflow_lineage_provider.validation.backends.backend import Backend, shown
from airflow_lineage_provider.validation.engine import examples
from airflow_lineage_provider.validation.engine.policy import Policy
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.steps import quoted

_NAMESPACE = re.compile(r"[a-zA-Z0-9_.:;=/@+-]{1,1024}")
_NOT_IN_A_JOBS_NAMESPACE = re.compile(r"[^a-zA-Z0-9_.:/@+-]")
_LISTED = 5
_EDGES = {"fields": {"id": {"inputFields": [{"namespace": "s3://lake", "name": "in", "field": "id"}]}}}

MARQUEZ_NAMESPACE = rule(
    "marquez-namespace",
    "error",
    "Marquez refuses a dataset's namespace, which may hold only letters, digits and `_ . : ; = / @ + -`.",
    bad=("erp(eu)", "orders"),
    good=("erp-eu", "orders"),
    backend="marquez",
    source="`NamespaceName.java`",
)
MARQUEZ_RENAMES_NAMESPACE = rule(
    "marquez-renames-namespace",
    "warning",
    "In a job's namespace, Marquez puts `_` for all but letters, digits and `. : / @ + -`.",
    bad="`data team`",
    good="`data-team`",
    backend="marquez",
    source="`formatNamespaceName` in `OpenLineageDao.java`",
)
MARQUEZ_DROPS_COLUMNS = rule(
    "marquez-drops-columns",
    "warning",
    "A column edge is dropped unless both of its columns are in schema facets, in the same case.",
    bad=examples.faceted(columnLineage=_EDGES),
    good=examples.faceted(columnLineage=_EDGES, schema={"fields": [{"name": "id", "type": "int"}]}),
    backend="marquez",
    source="`upsertColumnLineage` in `OpenLineageDao.java`",
)
MARQUEZ_UNTYPED_FIELD = rule(
    "marquez-untyped-field",
    "warning",
    "A schema's field has no type, so each event stores it again.",
    bad=examples.faceted(schema={"fields": [{"name": "id"}]}),
    good=examples.faceted(schema={"fields": [{"name": "id", "type": "int"}]}),
    backend="marquez",
    source="`upsert` in `DatasetFieldDao.java`, as Marquez's pull request 3113 describes it",
)


class Marquez(Backend):
    title = "Marquez"

    def name(self, dataset: Any) -> str | None:
        namespace, name = dataset_id(dataset)
        return f"dataset:{namespace}:{name}" if _NAMESPACE.fullmatch(namespace) else None

    def check_dataset(self, dataset: Any, policy: Policy) -> Iterator[Finding]:
        if not _NAMESPACE.fullmatch(namespace := text_at(dataset, "namespace")):
            message = f"namespace {quoted(namespace)} is one that Marquez refuses"
            fix = "use at most 1,024 letters, digits and _ . : ; = / @ + -"
            yield from policy.finding(MARQUEZ_NAMESPACE, message, fix)
        fields = _fields(dataset)
        if lost := [column for column in _edges(dataset) if column not in fields]:
            message = f"Marquez accepts the event but drops the lineage of {_listed(lost)}"
            yield from policy.finding(
                MARQUEZ_DROPS_COLUMNS, message, "list each in this dataset's schema facet"
            )
        if untyped := [name for name, kind in fields.items() if not kind]:
            message = f"Marquez stores {_listed(untyped)} again with each event, for lack of a type"
            yield from policy.finding(MARQUEZ_UNTYPED_FIELD, message, "give each field a type")

    def check_event(self, event: Json, policy: Policy) -> Iterator[Finding]:
        namespace = text_at(event, "job", "namespace")
        if (renamed := _NOT_IN_A_JOBS_NAMESPACE.sub("_", namespace)) != namespace:
            message = f"Marquez shows the job's namespace {quoted(namespace)} as {quoted(renamed)}"
            fix = "use only letters, digits and _ . : / @ + -"
            yield from policy.finding(MARQUEZ_RENAMES_NAMESPACE, message, fix)
        inputs = {dataset_id(each): _fields(each) for each in list_at(event, "inputs")}
        unknown: dict[str, dict[str, None]] = {}
        for output in list_at(event, "outputs"):
            for edge in _edges(output).values():
                for source in list_at(edge, "inputFields"):
                    if (column := text_at(source, "field")) not in inputs.get(dataset_id(source), ()):
                        unknown.setdefault(shown(dataset_id(source)), {})[column] = None
        for table, columns in unknown.items():
            message = (
                f"Marquez drops the lineage from {_listed(list(columns))} of {table}, "
                "unless an earlier event gave it those fields"
            )
            fix = "make that dataset an input, and list each in its schema facet, in the same case"
            yield from policy.finding(MARQUEZ_DROPS_COLUMNS, message, fix)


def _fields(dataset: Any) -> dict[str, str]:
    fields = list_at(dataset, "facets", "schema", "fields")
    return {text_at(field, "name"): text_at(field, "type") for field in fields}


def _edges(dataset: Any) -> dict[str, Any]:
    fields = get(dataset, "facets", "columnLineage", "fields")
    return fields if isinstance(fields, dict) else {}


def _listed(columns: Sequence[str]) -> str:
    more = f" and {len(columns) - _LISTED:,} more" if len(columns) > _LISTED else ""
    return ", ".join(quoted(str(column)) for column in columns[:_LISTED]) + more
