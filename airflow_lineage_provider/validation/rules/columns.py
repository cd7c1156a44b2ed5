"""Validates column lineage, whoever produced it. A backend drops a wrong column edge without a word."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from airflow_lineage_provider.model import DatasetId, Finding
from airflow_lineage_provider.model.tree import dataset_id, get, list_at, pluck, text_at
from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.validation.engine.policy import Policy
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.steps import quoted

EXTRACTION_FACET = "extractionError"

_SHOWN = 3
_DEEPEST = 32

SOURCE_NOT_INPUT = rule(
    "column-source-not-input",
    "warning",
    "Column lineage refers to a dataset that is no input of the event.",
    bad="a column that comes from a CTE's name",
    good="a column that comes from the table that the CTE reads",
)
COLUMN_NOT_IN_SCHEMA = rule(
    "column-not-in-schema",
    "warning",
    "Column lineage names a column that the dataset's schema lacks.",
    bad="lineage for `_0`, and a schema of `id`",
    good="lineage for `id`",
)
COLUMN_CASE = rule(
    "column-case",
    "warning",
    "Column lineage spells a column in another case than the dataset's schema does.",
    bad="lineage for `id`, and a schema of `ID`",
    good="lineage for `ID`",
)
DUPLICATE_FIELD = rule(
    "duplicate-field",
    "warning",
    "A schema lists a field twice, so a reference to it is ambiguous.",
    bad="a schema of `id` and `id`",
    good="a schema of `id` and `customer_id`",
)


def check_columns(
    inputs: Sequence[Any], outputs: Sequence[Any], policy: Policy
) -> Iterator[tuple[str, Any, Finding]]:
    """Each finding, after the place and the dataset that it is about. A dataset may be JSON or an object."""
    for side, datasets in (("inputs", inputs), ("outputs", outputs)):
        sources = check_sources(inputs, outputs, policy) if side == "outputs" else {}
        for index, dataset in enumerate(datasets):
            for finding in (*check_schema(dataset, policy), *sources.get(index, ())):
                yield f"{side}[{index}]", dataset, finding


def check_sources(inputs: Sequence[Any], outputs: Sequence[Any], policy: Policy) -> dict[int, list[Finding]]:
    """What is wrong with the column lineage of each output, by its index."""
    traced = {index: each for index, each in enumerate(outputs) if get(each, "facets", "columnLineage")}
    schemas = _schemas(inputs) if traced else {}
    return {index: _references(each, schemas, policy) for index, each in traced.items()}


def check_schema(dataset: Any, policy: Policy) -> list[Finding]:
    names = _field_names(get(dataset, "facets", "schema"))
    if len(set(names)) == len(names):
        return []
    twice = some(quoted(name) for name, count in Counter(names).items() if count > 1)
    message = f"its schema lists {twice} more than once, so a reference to it is ambiguous"
    return policy.finding(DUPLICATE_FIELD, message, "give each field a name of its own")


class _Schema:
    def __init__(self, dataset: Any) -> None:
        self.names = set(_field_names(get(dataset, "facets", "schema")))
        self.by_lower_case = {name.lower(): name for name in sorted(self.names)}


def _schemas(inputs: Sequence[Any]) -> dict[DatasetId, _Schema]:
    """By each input's name and by its symlinks, since a producer may refer to either."""
    schemas: dict[DatasetId, _Schema] = {}
    for dataset in inputs:
        schema = _Schema(dataset)
        for name in map(dataset_id, (dataset, *list_at(dataset, "facets", "symlinks", "identifiers"))):
            if name not in schemas or not schemas[name].names:
                schemas[name] = schema
    return schemas


def _references(output: Any, inputs: dict[DatasetId, _Schema], policy: Policy) -> list[Finding]:
    facet, target, own = get(output, "facets", "columnLineage"), dataset_id(output), _Schema(output)
    fields = get(facet, "fields") if isinstance(get(facet, "fields"), dict) else {}
    sources = [source for each in fields.values() for source in list_at(each, "inputFields")]
    used = [(target, own, str(column)) for column in fields]
    strangers: list[str] = []
    for source in (*sources, *list_at(facet, "dataset")):
        name = dataset_id(source)
        # An UPDATE or a MERGE reads the table that it writes.
        if schema := inputs.get(name) or (own if name == target else None):
            used.append((name, schema, text_at(source, "field")))
        elif all(name):
            strangers.append(quoted(str(name)))
    missing, miscased = [], []
    for name, schema, column in used:
        if column and schema.names and column not in schema.names:
            shown = quoted(column) + ("" if name == target else f" of {quoted(name.name)}")
            if right := schema.by_lower_case.get(column.lower()):
                miscased.append(f"{shown} for {quoted(right)}")
            else:
                missing.append(shown)
    found: list[Finding] = []
    for broken, names, message, fix in (
        (SOURCE_NOT_INPUT, strangers, "refers to {}, which is no input", "name an input, or add it as one"),
        (COLUMN_NOT_IN_SCHEMA, missing, "names {}, which the schema lacks", "mend the name or the schema"),
        (COLUMN_CASE, miscased, "has {}, and case is compared exactly", "spell it as the schema does"),
    ):
        if names:
            found += policy.finding(broken, f"its column lineage {message.format(some(names))}", fix)
    return found


def _field_names(holder: Any, prefix: str = "", depth: int = 0) -> list[str]:
    """A field inside another is named by its path."""
    names, fields = [], list_at(holder, "fields") if depth < _DEEPEST else []
    for field, name, inner in zip(fields, pluck(fields, "name"), pluck(fields, "fields"), strict=True):
        if name and isinstance(name, str):
            names.append(prefix + name)
            if inner:
                names += _field_names(field, f"{prefix}{name}.", depth + 1)
    return names


def some(texts: Iterable[str]) -> str:
    """The first few distinct texts, and how many more there are."""
    distinct = sorted(set(texts))
    more = f" and {len(distinct) - _SHOWN:,} more" if len(distinct) > _SHOWN else ""
    return ", ".join(distinct[:_SHOWN]) + more


EXTRACTION_ERROR = rule(
    "extraction-error",
    "warning",
    "The producer says that it could not work out all of the lineage.",
    bad="a run with an `extractionError` facet",
    good="a run without one",
)


def check_extraction(run_facets: Any, policy: Policy) -> list[Finding]:
    facet = get(run_facets, EXTRACTION_FACET)
    errors = list_at(facet, "errors")
    if not errors and not get(facet, "failedTasks"):
        return []
    said = redact(text_at(errors[0], "errorMessage")).partition("\n")[0][:200] if errors else ""
    message = f"the producer could not read all of the job, so lineage may be missing{said and f': {said}'}"
    return policy.finding(EXTRACTION_ERROR, message, "declare the datasets that it missed")


SQL_COLUMNS_WRONG = rule(
    "sql-columns-wrong",
    "warning",
    "Airflow's column lineage for a task's SQL has an edge that the SQL does not.",
    bad="`INSERT INTO t (a) SELECT b FROM s`, said to write `b`",
    good="the same, said to write `a` from `b`",
)
SQL_COLUMNS_MISSING = rule(
    "sql-columns-missing",
    "warning",
    "Airflow's column lineage for a task's SQL lacks an edge.",
    bad="`INSERT INTO t SELECT * FROM s`, with no column lineage",
    good="the same, with an edge for each column",
)
SQL_NOT_REPORTED = rule(
    "sql-table-missing",
    "warning",
    "Airflow does not report a table that a task's SQL uses.",
    bad="a `RedshiftDataOperator` in the mode `warn`",
    good="the same in the mode `repair`",
)
SQL_UNKNOWN = rule(
    "sql-unknown",
    "warning",
    "Part of the lineage of a task's SQL cannot be known.",
    bad="`INSERT INTO {{ ti.xcom_pull('pick') }} ...`, before it runs",
    good="`INSERT INTO {{ params.table }} ...`",
)
