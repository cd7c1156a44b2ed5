"""Column lineage is judged the same as JSON and as the client's objects."""

import pytest
from openlineage.client.event_v2 import Dataset
from openlineage.client.facet_v2 import column_lineage_dataset as lineage
from openlineage.client.facet_v2 import schema_dataset, symlinks_dataset
from openlineage.client.serde import Serde

from airflow_lineage_provider.validation import Policy, check_columns
from airflow_lineage_provider.validation.rules.columns import check_extraction

DB = "postgres://db:5432"


def field(name, *inner):
    return schema_dataset.SchemaDatasetFacetFields(name, "text", fields=[field(each) for each in inner])


def table(name, *fields, **facets):
    listed = [field(each) if isinstance(each, str) else each for each in fields]
    return Dataset(
        DB, name, facets=facets | ({"schema": schema_dataset.SchemaDatasetFacet(listed)} if listed else {})
    )


def written(edge, *fields):
    """The edge reads `target < table.column`."""
    column, _, source = edge.partition(" < ")
    sources = lineage.Fields([lineage.InputField(DB, *source.split(".", 1))])
    return table("daily", *fields, columnLineage=lineage.ColumnLineageDatasetFacet({column: sources}))


LINK = symlinks_dataset.SymlinksDatasetFacet([symlinks_dataset.Identifier(DB, "synonym", "TABLE")])
INPUTS = [table("orders", "id", field("buyer", "name"), symlinks=LINK), table("undescribed")]


@pytest.mark.parametrize("form", [lambda dataset: dataset, Serde.to_dict], ids=["objects", "json"])
@pytest.mark.parametrize(
    ("output", "code", "named"),
    [
        (written("key < orders.id", "key"), None, None),
        (written("key < orders.buyer.name"), None, None),
        (written("key < synonym.id"), None, None),
        (written("key < undescribed.any"), None, None),
        (written("key < daily.old", "key", "old"), None, None),
        (table("daily", field("a", "id"), field("b", "id")), None, None),
        (written("key < step_one.id", "key"), "column-source-not-input", "step_one"),
        (written("region < orders.id", "key"), "column-not-in-schema", "'region'"),
        (written("key < orders.total", "key"), "column-not-in-schema", "'total' of 'orders'"),
        (written("key < orders.id", "KEY"), "column-case", "'key' for 'KEY'"),
        (written("key < orders.ID"), "column-case", "'ID' of 'orders' for 'id'"),
        (table("daily", "id", "id"), "duplicate-field", "'id'"),
        (table("daily", field("a", "id", "id")), "duplicate-field", "'a.id'"),
    ],
)
def test_a_column_is_judged_by_the_schemas_of_its_event(form, output, code, named):
    found = list(check_columns(list(map(form, INPUTS)), [form(output)], Policy()))
    expected = [("outputs[0]", code, "warning", True)] if code else []
    assert [(place, each.code, each.severity, named in each.message) for place, _, each in found] == expected


def test_a_producers_own_failure_is_quoted_without_credentials():
    errors = [{"errorMessage": "cannot parse postgres://etl:hunter2@db/shop\nat line 1"}]
    [finding] = check_extraction({"extractionError": {"failedTasks": 1, "errors": errors}}, Policy())
    assert finding.code == "extraction-error"
    assert finding.message.endswith("cannot parse postgres://db/shop")
    assert check_extraction({"extractionError": {"failedTasks": 0, "errors": []}}, Policy()) == []
