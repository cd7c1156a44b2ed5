"""A typo never removes lineage."""

import pytest

from tests.support.mappings import DB, counts, row

TABLES = ["shop.public.revenue", "shop.public.budget", "shop.public.board"]
COLUMNS = {"shop.public.revenue": ["day", "Total", "address"], "shop.public.board": ["day", "total"]}
WAREHOUSE = {"name": "pg", "type": "postgres", "namespace": DB, "assets": TABLES, "columns": COLUMNS}
BUDGET = row("budget", "board", "pg")


@pytest.fixture
def load(load):
    load.connections(WAREHOUSE)
    return load


def pair(source, target, conn="pg", **cells):
    return row("revenue", "board", conn, SOURCE_COLUMN=source, TARGET_COLUMN=target, **cells)


def columns(load):
    return sorted(
        (edge["source_column"], edge["target_column"])
        for process in load.export()["processes"]
        for edge in process["columns"]
    )


@pytest.mark.parametrize(
    ("source", "target"),
    [("revenu", "board"), ("revenue", "bored"), ("x", "y"), ("TBD", "board"), ("revenue & x", "board")],
)
@pytest.mark.parametrize("process", ["", "report"])
def test_a_skipped_row_holds_what_it_may_stand_for(load, source, target, process):
    load([row("revenue", "board", "pg", PROCESS=process), BUDGET | {"PROCESS": process}])
    before = load.export()
    rows = [row(source, target, "pg", PROCESS=process), BUDGET | {"PROCESS": process}]
    result = load(rows)
    assert [each["line"] for each in result["skipped"] + result["held"]] == [2, 2]
    assert (load.export(), load.events) == (before, [])
    assert load(rows) == result


def test_the_close_name_comes_before_the_advice_to_create(load):
    load([row("revenue", "board", "pg"), BUDGET])
    text = load.run([row("revenu", "board", "pg"), BUDGET], form="text").out
    assert text.index("Did you mean 'shop.public.revenue'?") < text.index("CREATE_SOURCE_IF_NOT_EXISTS")
    assert "0 deprecated, 1 held" in text


def test_a_hold_ends_with_its_row_and_covers_nothing_else(load):
    load([row("revenue", "board", "pg"), row("revenue", "budget", "pg"), BUDGET])
    load([row("revenu", "board", "pg"), BUDGET])
    assert load.edges("deprecated") == ["revenue>budget"]
    assert load([BUDGET])["held"] == []
    assert load.edges() == ["budget>board"]


def test_a_held_process_keeps_the_asset_that_it_created(load):
    load([row("revenue", "new", "pg", CREATE_TARGET_IF_NOT_EXISTS="yes"), BUDGET])
    load([row("revenu", "new", "pg"), BUDGET])
    assert (load.edges(), load.assets("deprecated")) == (["budget>board", "revenue>new"], [])


def test_fail_on_skipped_fails_but_loads_the_rest(load):
    for _ in range(2):
        load([row("revenu", "board", "pg"), BUDGET], "--fail-on-skipped", code=1)
    assert load.edges() == ["budget>board"]
    load([BUDGET], "--fail-on-skipped")


def test_a_crawled_connections_namespace_gets_the_same_check_as_a_warning(load):
    load([row("revenue", "board")])
    result = load([row("revenu", "board")])
    (warning,) = result["warnings"]
    assert (warning["line"], warning["column"]) == (2, "SOURCE_TABLE")
    assert "not in the crawl of 'pg'. Did you mean 'shop.public.revenue'?" in warning["message"]
    assert (counts(result), len(result["held"])) == ((1, 0, 0, 0), 1)
    assert load([row("revenu", "board", CREATE_SOURCE_IF_NOT_EXISTS="TRUE")])["warnings"] == []


def test_an_unlisted_name_is_warned_of_on_its_first_row(load):
    targets = [row("revenu", f"t{number}", CREATE_TARGET_IF_NOT_EXISTS="TRUE") for number in range(20)]
    assert [each["line"] for each in load(targets)["warnings"]] == [2]


def test_a_misspelt_column_is_skipped_and_its_lineage_is_kept(load):
    load([pair("day", "day"), pair("Total", "total")])
    result = load([pair("day", "day"), pair("Totl", "total")])
    assert "has no column 'Totl'. Did you mean 'Total'?" in result["skipped"][0]["reason"]
    assert (columns(load), len(result["held"])) == ([("Total", "total"), ("day", "day")], 1)


def test_a_misspelt_column_under_a_namespace_is_a_warning(load):
    (warning,) = load([pair("Totl", "total", DB)])["warnings"]
    assert (warning["column"], "Did you mean 'Total'?" in warning["message"]) == ("SOURCE_COLUMN", True)


def test_a_column_takes_the_crawls_case_and_may_be_nested_or_new(load):
    new = pair("day", "added", CREATE_TARGET_IF_NOT_EXISTS="TRUE")
    result = load([pair("TOTAL", "Total"), pair("address.city", "day"), new])
    assert result["skipped"] + result["warnings"] == []
    assert columns(load) == [("Total", "total"), ("address.city", "day"), ("day", "added")]


def test_a_refused_file_lists_its_typos_too(load):
    result = load([row("revenu", "board", "pg"), row("", "board", "pg")], code=1)
    assert ([each["line"] for each in result["skipped"] + result["errors"]], load.edges()) == ([2, 3], [])
