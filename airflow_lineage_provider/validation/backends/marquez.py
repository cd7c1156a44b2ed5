"""Marquez keeps names as they are sent, and keeps a column edge only between fields that it has stored."""

import json
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from airflow_lineage_provider.model import DatasetId, Finding, Json
from airflow_lineage_provider.model.tree import dataset_id, get, list_at, text_at
from airflow_lineage_provider.validation.backends.backend import NO_JAVA_URI, Backend
from airflow_lineage_provider.validation.engine import examples
from airflow_lineage_provider.validation.engine.policy import Policy
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.steps import quoted, shown
from airflow_lineage_provider.validation.rules.columns import some

_rule = partial(rule, backend="marquez")
_NAMESPACE = re.compile(r"[a-zA-Z0-9_.:;=/@+-]{1,1024}")
_NOT_IN_A_JOBS_NAMESPACE = re.compile(r"[^a-zA-Z0-9_.:/@+-]")
_LINE_BREAK_OR_NUL = re.compile("[\0\n\r\x85\u2028\u2029]")
_EDGES = {"fields": {"id": {"inputFields": [{"namespace": "s3://lake", "name": "in", "field": "id"}]}}}

MARQUEZ_NAMESPACE = _rule(
    "marquez-namespace",
    "error",
    "A namespace holds more than letters, digits and `_ . : ; = / @ + -`. Marquez's listings then fail.",
    bad=("erp(eu)", "orders"),
    good=("erp-eu", "orders"),
    source="`NamespaceName.java`",
)
MARQUEZ_REFUSES = _rule(
    "marquez-refuses",
    "error",
    "A value is blank, is too long, or holds a character that Marquez cannot store or list.",
    bad=examples.faceted(schema={"fields": [{"name": " ", "type": "int"}]}),
    good=examples.faceted(schema={"fields": [{"name": "id", "type": "int"}]}),
    source="its database's migrations",
)
MARQUEZ_DOUBLES = _rule(
    "marquez-doubles",
    "warning",
    "A symlink names a dataset that Marquez has already met, so the two stay apart.",
    bad="a table's name, and later its folder with a symlink to it",
    good="the symlink in the first event",
    source="`DatasetSymlinkDao.java`",
)
MARQUEZ_RENAMES_NAMESPACE = _rule(
    "marquez-renames-namespace",
    "warning",
    "In a job's namespace, Marquez puts `_` for all but letters, digits and `. : / @ + -`.",
    bad="`data team`",
    good="`data-team`",
    source="`formatNamespaceName` in `OpenLineageDao.java`",
)
MARQUEZ_DROPS_COLUMNS = _rule(
    "marquez-drops-columns",
    "warning",
    "A column edge is dropped unless both of its columns are in schema facets, in the same case.",
    bad=examples.faceted(columnLineage=_EDGES),
    good=examples.faceted(columnLineage=_EDGES, schema={"fields": [{"name": "id", "type": "int"}]}),
    source="`upsertColumnLineage` in `OpenLineageDao.java`",
)
MARQUEZ_UNTYPED_FIELD = _rule(
    "marquez-untyped-field",
    "warning",
    "A schema's field has no type, so each event stores it again.",
    bad=examples.faceted(schema={"fields": [{"name": "id"}]}),
    good=examples.faceted(schema={"fields": [{"name": "id", "type": "int"}]}),
    source="`upsert` in `DatasetFieldDao.java`",
)


class Marquez(Backend):
    title = "Marquez"

    def name(self, dataset: Any) -> str | None:
        """Its node ID, unless Marquez would split that in the wrong place."""
        namespace, name = dataset_id(dataset)
        node = f"dataset:{namespace}:{name}"
        splits = re.split("[:#]", node), re.split(r":(?!//|[0-9])", node, maxsplit=2)
        is_read = ["dataset", namespace, name] in splits and not node.endswith(":")
        return node if is_read and _NAMESPACE.fullmatch(namespace) else None

    def check_dataset(self, dataset: Any, policy: Policy) -> Iterator[Finding]:
        for namespace, name in (dataset_id(dataset), *_symlinks(dataset)):
            if not _NAMESPACE.fullmatch(namespace):
                message = f"namespace {quoted(namespace)} would make Marquez's listings fail for good"
                fix = "use at most 1,024 letters, digits and _ . : ; = / @ + -"
                yield from policy.finding(MARQUEZ_NAMESPACE, message, fix)
            yield from _unstorable("name", [name], 2600 - len(namespace), policy, in_bytes=True)
        fields, edges = _fields(dataset), column_edges(dataset)
        yield from _unstorable("column", fields, 255, policy)
        links = list_at(dataset, "facets", "symlinks", "identifiers")
        for what, texts, most in (
            ("type", (kind for kind in fields.values() if len(kind) > 2700 and _packed(kind) > 2700), 2700),
            ("facet key", facets if isinstance(facets := get(dataset, "facets"), dict) else (), 255),
            ("transformationType", (text_at(each, "transformationType") for each in edges.values()), 255),
            ("symlink type", (text_at(each, "type") for each in links), 64),
        ):
            yield from _unstorable(what, (text for text in texts if len(text) > most), most, policy)
        if source := get(dataset, "facets", "dataSource"):
            yield from _unstorable("dataSource name", [text_at(source, "name")], 2600, policy, in_bytes=True)
            if NO_JAVA_URI.search(uri := text_at(source, "uri")):
                message = f"Marquez cannot store the dataSource uri {quoted(uri)}"
                yield from policy.finding(MARQUEZ_REFUSES, message, "give a valid URI")
        if lost := [str(column) for column in edges if column not in fields]:
            message = f"Marquez accepts the event but drops the lineage of {some(map(quoted, lost))}"
            yield from policy.finding(
                MARQUEZ_DROPS_COLUMNS, message, "list each in this dataset's schema facet"
            )
        if untyped := [name for name, kind in fields.items() if not kind]:
            message = f"Marquez stores {some(map(quoted, untyped))} again with each event, for lack of a type"
            yield from policy.finding(MARQUEZ_UNTYPED_FIELD, message, "give each field a type")

    def check_doubles(self, datasets: Sequence[Any], policy: Policy) -> Iterator[tuple[DatasetId, Finding]]:
        nodes: dict[DatasetId, DatasetId] = {}
        for dataset in datasets:
            node = nodes.setdefault(own := dataset_id(dataset), own)
            for link in _symlinks(dataset):
                if nodes.setdefault(link, node) != node:
                    message = f"Marquez meets {shown(link)} before this symlink to it, and keeps two nodes"
                    fix = "name the dataset in one way in every job"
                    yield from ((own, each) for each in policy.finding(MARQUEZ_DOUBLES, message, fix))

    def check_event(self, event: Json, policy: Policy) -> Iterator[Finding]:
        namespace, name = dataset_id(event.get("job"))
        url = text_at(event, "job", "facets", "sourceCodeLocation", "url")
        # An index holds the name twice.
        most = (2600 - len(namespace[:1024])) // 2
        yield from _unstorable("job name", filter(None, [name]), most, policy, in_bytes=True)
        yield from _unstorable("job namespace", filter(None, [namespace]), 1024, policy)
        yield from _unstorable("sourceCodeLocation url", filter(None, [url]), 255, policy)
        if "\\u0000" in json.dumps(event, default=str).replace("\\\\", ""):
            message = "Marquez cannot store an event that holds a NUL character"
            yield from policy.finding(MARQUEZ_REFUSES, message, "remove it")
        if (renamed := _NOT_IN_A_JOBS_NAMESPACE.sub("_", namespace)) != namespace:
            message = f"Marquez shows the job's namespace {quoted(namespace)} as {quoted(renamed)}"
            fix = "use only letters, digits and _ . : / @ + -"
            yield from policy.finding(MARQUEZ_RENAMES_NAMESPACE, message, fix)
        inputs = {dataset_id(each): _fields(each) for each in list_at(event, "inputs")}
        unknown: dict[str, dict[str, None]] = {}
        for output in list_at(event, "outputs"):
            for edge in column_edges(output).values():
                for source in list_at(edge, "inputFields"):
                    if (column := text_at(source, "field")) not in inputs.get(dataset_id(source), ()):
                        unknown.setdefault(shown(dataset_id(source)), {})[column] = None
        for table, columns in unknown.items():
            message = (
                f"Marquez drops the lineage from {some(map(quoted, columns))} of {table}, "
                "unless an earlier event gave it those fields"
            )
            fix = "make that dataset an input, and list each in its schema facet, in the same case"
            yield from policy.finding(MARQUEZ_DROPS_COLUMNS, message, fix)


def _unstorable(
    what: str, texts: Iterable[str], most: int, policy: Policy, *, in_bytes: bool = False
) -> Iterator[Finding]:
    for text in texts:
        length = len(text.encode(errors="replace") if in_bytes else text)
        if length > most or not text.strip() or _LINE_BREAK_OR_NUL.search(text):
            fix = f"give from 1 to {most:,} {'bytes' if in_bytes else 'characters'}, on one line"
            yield from policy.finding(MARQUEZ_REFUSES, f"Marquez cannot store the {what} {quoted(text)}", fix)


def _packed(text: str) -> int:
    """About the least that it takes in an index of PostgreSQL, which only shortens repeats."""
    packer = zlib.compressobj(strategy=zlib.Z_FIXED)
    return len(packer.compress(text.encode(errors="replace")) + packer.flush())


def _symlinks(dataset: Any) -> list[DatasetId]:
    return list(map(dataset_id, list_at(dataset, "facets", "symlinks", "identifiers")))


def _fields(dataset: Any) -> dict[str, str]:
    fields = list_at(dataset, "facets", "schema", "fields")
    return {text_at(field, "name"): text_at(field, "type") for field in fields}


def column_edges(dataset: Any) -> dict[str, Any]:
    fields = get(dataset, "facets", "columnLineage", "fields")
    return fields if isinstance(fields, dict) else {}
