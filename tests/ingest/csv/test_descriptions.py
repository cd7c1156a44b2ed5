"""What a row says of its process and its columns: descriptions and owners."""

from tests.support.mappings import counts, row


def pair(source, target, text="", **cells):
    return row("trips", "fares", SOURCE_COLUMN=source, TARGET_COLUMN=target, DESCRIPTION=text, **cells)


def rules(event):
    fields = event["outputs"][0]["facets"]["columnLineage"]["fields"]
    return {name: field["inputFields"][0].get("transformations") for name, field in fields.items()}


def test_a_description_on_a_columns_row_is_that_columns_transformation(load):
    rows = [pair("id", "id", "trimmed"), pair("km", "miles", "converted"), pair("at", "at")]
    assert counts(load([*rows, pair("", "", "Nightly")])) == (1, 0, 0, 0)
    assert rules(load.events[-1]) == {
        "id": [{"type": "DIRECT", "description": "trimmed"}],
        "miles": [{"type": "DIRECT", "description": "converted"}],
        "at": None,
    }
    assert load.events[-1]["job"]["facets"]["documentation"]["description"] == "Nightly"


def test_a_text_that_all_columns_share_still_describes_the_process(load):
    load([pair("id", "id", "Nightly"), pair("km", "miles", "Nightly")])
    assert load.events[-1]["job"]["facets"]["documentation"]["description"] == "Nightly"


def test_a_changed_rule_updates_the_process(load):
    load([pair("id", "id", "trimmed"), pair("km", "miles", "converted")])
    assert counts(load([pair("id", "id", "padded"), pair("km", "miles", "converted")])) == (0, 1, 0, 0)


def test_two_rules_for_one_pair_of_columns_are_an_error(load):
    (error,) = load([pair("id", "id", "trimmed"), pair("id", "id", "padded")], code=1)["errors"]
    assert error["message"].startswith("Line 2 and line 3 give one pair of columns")


def test_owners_reach_the_events_impact_and_the_page(load):
    page = load.folder / "load.html"
    load([pair("id", "id", OWNER='zoltan; "Lee, Ann"'), pair("km", "miles", OWNER="TBD")], "--html", page)
    owners = ["Lee, Ann", "zoltan"]
    assert load.events[-1]["job"]["facets"]["ownership"]["owners"] == [{"name": name} for name in owners]
    impact = load.cli("impact", "shop.public.trips", "--catalog", load.catalog, "--format", "json").json
    assert [job["owners"] for job in impact["jobs"]] == [owners]
    assert "zoltan" in page.read_text()
