"""Each field and promise of the page on Atlan's own loader, in its order.

The three ways to authenticate to S3 are in tests/connections/test_files.py, and the bucket's settings in
test_operator.py.
"""

import copy
import json

import pytest

from tests.delivery.atlan.tenant import ETL, S3, SCHEMA, SNOWFLAKE, owners, row, tally
from tests.support.mappings import counts

NAMES = ("--metadata-set=ETL Lineage Loader", "--metadata-property=Made by")


def test_workflow_name_tells_workflows_apart_and_keeps_an_instance_id_to_one(atlan, push, load):
    push([row("A", "B")], "--workflow-name=prod-etl")
    reused = load.run([row("C", "D")], "--atlan-conn-id=atlan", "--workflow-name=other", events=False)
    assert (reused.code, "belongs to the workflow 'prod-etl'" in reused.err) == (2, True)
    assert atlan.lineage() == ["A>B"]


def test_processes_are_made_under_the_connection(atlan, push):
    push([row("A", "B")])
    (process,) = atlan.of_type("Process")
    assert process["attributes"]["qualifiedName"] == f"{ETL}/4f82cf41aa799da5"
    assert process["attributes"]["connectionQualifiedName"] == ETL


@pytest.mark.parametrize("connection", ["default/custom-etl/404", "default/custom-etl/5", "etl", ""])
def test_the_connection_must_exist_and_is_never_created(atlan, push, load, connection):
    atlan.add("Connection", "default/custom-etl/5", "DELETED")
    result = load.run([row("A", "B")], "--atlan-conn-id=atlan", f"--connection={connection}", events=False)
    assert (result.code, atlan.writes, load.edges()) == (2, [], [])
    assert "qualified name, such as default/custom-etl/1234567890" in result.err


def test_the_metadata_set_is_created_locked_with_the_instance_name_as_its_property(atlan, push):
    push([row("A", "B")], *NAMES)
    push([row("C", "D")], *NAMES, instance="second")
    (definition,) = atlan.metadata_sets
    assert (definition["displayName"], definition["options"]["isLocked"]) == ("ETL Lineage Loader", True)
    assert [each["displayName"] for each in definition["attributeDefs"]] == ["Made by"]


def test_an_existing_set_gains_the_property_and_loses_nothing(atlan, push):
    theirs = {"name": "", "displayName": "Steward", "typeName": "string", "options": {"showInOverview": True}}
    definition = {
        "displayName": "ETL Lineage Loader",
        "options": {"isLocked": False},
        "attributeDefs": [theirs],
    }
    before = copy.deepcopy(atlan.define(definition, is_new=True))
    push([row("A", "B")], *NAMES)
    (after,) = atlan.metadata_sets
    assert after | {"attributeDefs": after["attributeDefs"][:1]} == before
    assert after["attributeDefs"][1]["displayName"] == "Made by"


@pytest.mark.parametrize("name", NAMES)
def test_a_new_name_for_the_tag_is_refused_until_atlan_has_it(atlan, push, load, name):
    push([row("A", "B")])
    result = load.run([row("C", "D")], "--atlan-conn-id=atlan", name, events=False)
    assert (result.code, "rename them in Atlan first" in result.err, atlan.lineage()) == (2, True, ["A>B"])
    (definition,) = atlan.metadata_sets
    (definition if "set=" in name else definition["attributeDefs"][0])["displayName"] = name.partition("=")[2]
    push([row("C", "D")], name)
    assert (atlan.lineage(), atlan.names("Table")) == (["C>D"], ["C", "D"])


def test_the_property_is_extended_to_a_connection_that_came_later(atlan, push):
    push([row("A", "B")])
    atlan.add("Connection", later := "default/custom-etl/2")
    push([row("A", "C")], f"--connection={later}", instance="second")
    listed = json.loads(atlan.metadata_sets[0]["attributeDefs"][0]["options"]["applicableConnections"])
    assert {ETL, later} < set(listed)


def test_the_instance_id_is_on_every_asset_and_process_that_it_created(atlan, push):
    push([row("raw/a.csv", "B")], instance="prod-etl-loader-v1")
    made = [each for each in atlan.entities.values() if each["typeName"] != "Connection"]
    kinds = sorted(each["typeName"] for each in made)
    assert kinds == ["Database", "Process", "S3Bucket", "S3Object", "Schema", "Table"]
    assert {tuple(owners(each)) for each in made} == {("prod-etl-loader-v1",)}


def test_later_runs_deprecate_the_instances_own_records_alone(atlan, push):
    push([row("A", "B"), row("C", "D")])
    push([row("E", "F")], instance="ETL")
    push([row("A", "B")], "--reconcile")
    assert (atlan.lineage(), atlan.names("Table")) == (["A>B", "E>F"], ["A", "B", "E", "F"])


def test_each_row_is_one_process_between_tables_or_objects(atlan, push):
    result = push([row("A", "B"), row("raw/a", "B"), row("A", "out/b"), row("raw/a", "out/b")])
    assert counts(result) == (4, 0, 0, 0)
    assert atlan.lineage() == ["A>B", "A>lake/out/b", "lake/raw/a>B", "lake/raw/a>lake/out/b"]


def test_the_pages_example_rows(atlan, push):
    push(
        "SOURCE_TYPE,SOURCE_CONN,SOURCE_BUCKET,SOURCE_KEY,TARGET_TYPE,TARGET_CONN,TARGET_DB,TARGET_SCHEMA,"
        "TARGET_TABLE,CREATE_SOURCE_IF_NOT_EXISTS,CREATE_TARGET_IF_NOT_EXISTS\n"
        f"S3 Object,{S3},my-data-bucket,raw/orders/2024.parquet,"
        f"Table,{SNOWFLAKE},ANALYTICS,PUBLIC,RAW_ORDERS,TRUE,TRUE\n"
    )
    (process,) = atlan.of_type("Process")
    assert atlan.ends(process, "inputs") == [
        atlan.find("S3Object", f"{S3}/my-data-bucket/raw/orders/2024.parquet")
    ]
    assert atlan.ends(process, "outputs") == [atlan.find("Table", f"{SNOWFLAKE}/ANALYTICS/PUBLIC/RAW_ORDERS")]


@pytest.mark.parametrize("column", ["SOURCE_TYPE", "SOURCE_CONN", "TARGET_TYPE", "TARGET_CONN"])
def test_type_and_connection_are_required(atlan, push, column):
    assert push([row("A", "B") | {column: ""}], code=1)["errors"][0]["column"] == column
    assert atlan.writes == []


@pytest.mark.parametrize("side", ["SOURCE", "TARGET"])
def test_a_missing_asset_is_created_only_with_true(atlan, push, side):
    atlan.crawled("A" if side == "TARGET" else "B")
    flag = f"CREATE_{side}_IF_NOT_EXISTS"
    (skipped,) = push([row("A", "B", False)])["skipped"]
    assert (skipped["line"], flag in skipped["reason"], atlan.writes) == (2, True, [])
    assert "is not in Atlan" in skipped["reason"]
    assert tally(push([row("A", "B", False) | {flag: "TRUE"}])) == {"created": 2}
    assert atlan.lineage() == ["A>B"]


def test_with_false_an_asset_may_be_in_atlan_or_be_created_by_the_same_run(atlan, push):
    atlan.crawled("OLD")
    assert push([row("OLD", "NEW", False), row("NEW", "NEWER")])["skipped"] == []
    assert atlan.lineage() == ["NEW>NEWER", "OLD>NEW"]


@pytest.mark.parametrize(("column", "attribute"), [("DESCRIPTION", "description"), ("EXPRESSION", "sql")])
def test_description_and_expression_are_optional_saved_and_updated(atlan, push, column, attribute):
    push([row("A", "B")])
    (process,) = atlan.of_type("Process")
    assert process["attributes"][attribute] is None
    for text in ("select 1", "select 2", ""):
        assert tally(push([row("A", "B", **{column: text})])) == {"updated": 1}
        assert process["attributes"][attribute] == (text or None)
    assert atlan.find("Table", f"{SCHEMA}/B")["attributes"].get(attribute) is None
