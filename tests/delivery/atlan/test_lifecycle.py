"""What later loads archive, restore and mend in Atlan, and what a dry run says of it."""

import pytest

from tests.delivery.atlan.tenant import ETL, KAFKA, SCHEMA, column_row, owners, refusing, row, tally
from tests.support.mappings import counts

KINDS = ("Database", "Schema", "Table", "Column", "S3Bucket", "S3Object", "Process", "ColumnProcess")
BEFORE = [
    column_row("A:X", "B:X", PROCESS="join"),
    column_row("C:Y", "B:Y", PROCESS="join"),
    row("raw/a", "OLD.PUBLIC.D"),
    row("B", "E", DESCRIPTION="Old"),
]
AFTER = [column_row("A:X", "B:Z", PROCESS="join"), row("B", "E", DESCRIPTION="New"), row("E", "F")]


def is_after(atlan):
    assert atlan.lineage() == ["A>B", "B>E", "E>F"]
    assert atlan.lineage("ColumnProcess") == ["A/X>B/Z"]
    assert atlan.names("Table", "Column", "S3Bucket", "S3Object") == ["A", "A/X", "B", "B/Z", "E", "F"]
    return len(atlan.of_type("Database", "Schema")) == 2


def test_an_unchanged_file_writes_nothing_and_asks_almost_nothing(atlan, push):
    atlan.crawled("A", columns=["X"])
    push(BEFORE)
    assert (counts(push(BEFORE)), atlan.writes, len(atlan.requests)) == ((0, 0, 3, 0), [], 2)
    assert (tally(push(BEFORE, "--reconcile")), atlan.writes) == ({}, [])


@pytest.mark.parametrize("lagging", [False, True])
def test_what_leaves_is_archived_and_comes_back_as_the_same_entity(atlan, push, lagging):
    push(BEFORE)
    before, guids = atlan.state(), {each["guid"] for each in atlan.of_type(*KINDS)}
    if lagging:
        atlan.lag()
    assert tally(push(AFTER)) == {"created": 4, "updated": 2, "archived": 12}
    assert is_after(atlan)
    assert tally(push(BEFORE)) == {"updated": 2, "restored": 12, "archived": 4}
    assert (atlan.state(), {each["guid"] for each in atlan.of_type(*KINDS)}) == (before, guids)


def test_a_sync_does_not_make_the_instances_tables_anothers(atlan, push, load, cli):
    push(BEFORE)
    assert cli("catalog", "sync", "atlan", "--conn-id=atlan", "--catalog", load.catalog).code == 0
    push(AFTER)
    assert is_after(atlan)


@pytest.mark.parametrize("need", ["lineage", "column lineage", "a column", "a crawler"])
def test_a_table_that_something_else_needs_is_kept_with_its_parents(atlan, push, need):
    push([column_row("A:X", "B:X")])
    table, column = atlan.find("Table", f"{SCHEMA}/A"), atlan.find("Column", f"{SCHEMA}/A/X")
    {
        "lineage": lambda: atlan.add("Process", f"{ETL}/theirs", inputs=[table]),
        "column lineage": lambda: atlan.add("ColumnProcess", f"{ETL}/theirs", inputs=[column]),
        "a column": lambda: atlan.add("Column", f"{SCHEMA}/A/THEIRS", table=table),
        "a crawler": lambda: table["attributes"].update(lastSyncWorkflowName="snowflake-crawler"),
    }[need]()
    assert tally(push([row("raw/a", "out/b")]))["kept"] == 1
    assert (atlan.names("Table"), len(atlan.of_type("Database", "Schema"))) == (["A"], 2)
    assert column["status"] == ("ACTIVE" if need == "column lineage" else "DELETED")


def test_a_kept_table_goes_with_the_first_reconciliation_after_its_last_use(atlan, push):
    push([row("A", "B")])
    theirs = atlan.add("Process", f"{ETL}/theirs", inputs=[atlan.find("Table", f"{SCHEMA}/A")])
    push([row("B", "C")])
    theirs["status"] = "DELETED"
    assert (tally(push([row("B", "C")], "--reconcile")), atlan.names("Table")) == (
        {"archived": 1},
        ["B", "C"],
    )


def test_other_custom_metadata_is_left_alone(atlan, push):
    push([row("A", "B")])
    (process,) = atlan.of_type("Process")
    process["businessAttributes"]["quality"] = {"score": "high"}
    push([row("A", "B", DESCRIPTION="New")])
    assert (process["attributes"]["description"], owners(process)) == ("New", ["etl", "high"])


def test_reconcile_mends_what_was_changed_in_atlan(atlan, push):
    push(BEFORE)
    before, (first, second, third) = atlan.state(), atlan.of_type("Process")
    first["attributes"]["description"] = "Edited"
    second["businessAttributes"] = {}
    atlan.archive(
        [third["guid"], atlan.find("Table", f"{SCHEMA}/C")["guid"], atlan.find("Schema", SCHEMA)["guid"]]
    )
    atlan.add("Process", f"{ETL}/stray")["businessAttributes"] = first["businessAttributes"]
    assert tally(push(BEFORE)) == {}
    assert tally(push(BEFORE, "--reconcile")) == {"updated": 2, "restored": 4}
    assert tally(push(BEFORE, "--adopt")) == {"archived": 1}
    assert atlan.state() == before


def test_a_lost_catalog_orphans_nothing(atlan, push, lose_catalog):
    push(BEFORE)
    lose_catalog()
    assert (tally(push(BEFORE)), atlan.writes) == ({}, [])
    lose_catalog()
    assert tally(push(AFTER)) == {"created": 4, "updated": 2, "archived": 12}
    assert is_after(atlan)


def test_after_a_lost_catalog_its_tables_are_still_its_own_whatever_the_flags(atlan, push, lose_catalog):
    push([row("A", "B")])
    lose_catalog()
    assert push([row("A", "B", False)])["skipped"] == []
    push([row("C", "D")])
    assert atlan.names("Table") == ["C", "D"]


def test_a_truncated_file_is_refused_even_after_a_lost_catalog(atlan, push, lose_catalog):
    rows = [row(f"A{number}", "B") for number in range(12)]
    push(rows)
    lose_catalog()
    assert "deprecate 11 of 12" in push(rows[:1], code=1)["errors"][0]["message"]
    assert atlan.writes == []
    push(rows[:1], "--allow-mass-deprecation")
    assert atlan.lineage() == ["A0>B"]


def test_neither_a_skipped_row_nor_a_bad_one_loses_its_process(atlan, push, lose_catalog):
    theirs, _ = atlan.crawled("A"), atlan.crawled("B")
    rows = [row("A", "B", False), row("C", "D")]
    push(rows)
    theirs["status"] = "DELETED"
    lose_catalog()
    assert len(push(rows)["skipped"]) == 1
    result = push([row("E", "F"), rows[1] | {"SOURCE_TYPE": "?"}], "--reconcile", "--skip-bad-rows", code=1)
    assert ("Bad rows" in result["atlan"]["warnings"][0], atlan.lineage()) == (True, ["A>B", "C>D", "E>F"])


def test_a_new_connection_leaves_no_double(atlan, push):
    rows = [column_row(f"A{number}:X", "B:X") for number in range(12)]
    push(rows)
    assert tally(push(rows, f"--connection={KAFKA}")) == {"created": 24, "archived": 24}
    assert {each["attributes"]["connectionQualifiedName"] for each in atlan.of_type("Process")} == {KAFKA}


def test_a_dry_run_writes_nothing_and_plans_what_the_run_then_does(atlan, push, monkeypatch):
    monkeypatch.setattr("airflow_lineage_provider.delivery.targets.atlan.instance.PAGE_SIZE", 1)
    for rows in (BEFORE, AFTER, BEFORE):
        planned = push(rows, "--dry-run")["atlan"]["changes"]
        assert (bool(planned), atlan.writes) == (True, [])
        assert sorted(map(str, planned)) == sorted(map(str, push(rows)["atlan"]["changes"]))


def test_a_dry_run_prints_its_plan_and_its_refusals(atlan, push, load):
    options = ("--atlan-conn-id=atlan", f"--connection={ETL}", "--dry-run")
    rows = [row("A", "B"), row("C", "D", conn="snowflake://acme-dev")]
    text = load.run(rows, *options, events=False, form="text").out
    for words in (f"created  Table {SCHEMA}/A", "would be: 5 created, 0 updated", "no Atlan connection"):
        assert words in text


def test_events_go_beside_it_only_where_they_are_asked_for(atlan, push, load, monkeypatch):
    monkeypatch.setattr("airflow_lineage_provider.connections.targets._configured_sink", pytest.fail)
    push([row("A", "B")])
    push([row("A", "B"), row("B", "C")], events=None)
    assert (len(load.events), atlan.lineage()) == (4, ["A>B", "B>C"])


def test_reconcile_needs_atlan(load):
    result = load.run([row("A", "B")], "--reconcile")
    assert (result.code, "needs `atlan_conn_id`" in result.err) == (2, True)


def test_a_dry_run_lists_drift_only_if_the_run_would_mend_it(atlan, push):
    push(rows := [row("A", "B")])
    (process,) = atlan.of_type("Process")
    process["attributes"]["description"] = "Edited"
    atlan.add("Process", f"{ETL}/stray")["businessAttributes"] = process["businessAttributes"]
    assert tally(push(rows, "--dry-run")) == {}
    assert tally(push(rows, "--dry-run", "--reconcile")) == {"updated": 1}
    assert tally(push(rows, "--dry-run", "--adopt")) == {"updated": 1, "archived": 1}


@pytest.mark.parametrize("options", [(), ("--reconcile",), ("--dry-run",)])
def test_what_a_typo_holds_stays_in_atlan(atlan, push, options):
    for name in ("ORDERS", "B", "C"):
        atlan.crawled(name, columns=["X"])

    def rows(name):
        shared = [column_row(f"{each}:X", "B:X", PROCESS="join") for each in (name, "C")]
        own = [column_row(f"{name}:X", "C:X"), *(row(name, f"T{number}") for number in range(12))]
        return [each | {"CREATE_SOURCE_IF_NOT_EXISTS": "FALSE"} for each in shared + own]

    push(rows("ORDERS"))
    result = push(rows("ORDRES"), *options)
    assert (len(result["held"]), tally(result), atlan.writes) == (14, {}, [])


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_a_row_that_names_another_connection_takes_its_lineage_there(atlan, push, load, is_interrupted):
    atlan.add("Connection", new := "default/s3/2")
    load.connections({"name": new, "type": "s3"})
    push([row("raw/a", "B")])
    moved = [row("raw/a", "B") | {"SOURCE_CONN": new}]
    assert tally(push(moved, "--dry-run")) == {"created": 2, "updated": 1, "archived": 2}
    if is_interrupted:
        atlan.before = refusing(401, lambda request: request.is_write)
        push(moved, code=1)
        atlan.heal()
    assert tally(push(moved)) == {"created": 2, "updated": 1, "archived": 2}
    assert atlan.lineage() == [f"{new}/lake/raw/a>B"]
    assert atlan.names("S3Bucket", "S3Object") == [f"{new}/lake", f"{new}/lake/raw/a"]


def test_a_namespace_in_place_of_its_connection_writes_nothing(atlan, push):
    push([row("A", "B")])
    push([row("A", "B", conn="snowflake://acme-prod")])
    assert (atlan.writes, len(atlan.requests)) == ([], 3)
