"""An outage or a bad entity costs a repeat, never a loss or a double."""

import pytest

from airflow_lineage_provider.delivery.targets.atlan import tenant
from tests.delivery.atlan.tenant import S3, from_write, refusing, row, tally
from tests.delivery.atlan.test_lifecycle import AFTER, BEFORE, is_after


def is_save(request):
    return request.path == "entity/bulk/" and request.method == "POST"


@pytest.mark.parametrize("catalog_is_lost", [False, True])
def test_a_run_that_stops_after_any_write_is_finished_by_the_next(
    atlan, push, load, lose_catalog, catalog_is_lost
):
    push(BEFORE)
    before = atlan.state()
    for writes in range(100):
        atlan.lag()
        if catalog_is_lost:
            lose_catalog()
        atlan.requests.clear()
        # Atlan makes the write, and its answer is lost.
        atlan.after = refusing(401, from_write(atlan, writes))
        options = ("--atlan-conn-id=atlan", "--connection=default/custom-etl/1234567890")
        options += ("--adopt",) * catalog_is_lost
        is_whole = load.run(AFTER, *options, events=False).code == 0
        atlan.heal()
        push(AFTER)
        assert is_after(atlan), writes
        push(BEFORE)
        assert atlan.state() == before
        if is_whole:
            break
    assert 5 < writes < 99


def test_an_answer_that_is_lost_makes_no_double(atlan, push):
    atlan.lag()
    atlan.after = refusing(504, is_save, times=3)
    push([row("A", "B")])
    assert (atlan.lineage(), atlan.names("Table")) == (["A>B"], ["A", "B"])


def test_an_outage_leaves_it_pending_and_does_not_hold_back_the_events(atlan, push, load):
    atlan.before = refusing(503, is_save)
    result = push([row("A", "B")], code=1, events=None)
    assert ("Atlan answered 503" in result["delivery"]["message"], len(load.events)) == (True, 2)
    atlan.heal()
    assert push([row("A", "B")], events=None)["events"] == {"sent": 2, "pending": 0}
    assert (atlan.lineage(), load.events) == (["A>B"], [])


@pytest.mark.parametrize("text", ["word " * 20_001, "\N{LINK SYMBOL}" * 50_001], ids=["words", "pairs"])
def test_a_long_text_is_cut_and_not_sent_again(atlan, push, text):
    rows = [row("A", "B", DESCRIPTION=text), row("C", "D")]
    (warning,) = push(rows)["atlan"]["warnings"]
    assert ("too long" in warning, atlan.lineage()) == (True, ["A>B", "C>D"])
    assert (tally(push(rows, "--reconcile")), atlan.writes) == ({}, [])


def test_an_unreadable_asset_stops_only_its_own_row(atlan, push):
    table = atlan.crawled("SECRET")
    namesake = atlan.add("S3Object", f"{S3}/theirs/in.csv", s3BucketName="theirs", s3ObjectKey="raw/in.csv")
    atlan.unreadable |= {table["guid"], namesake["guid"]}
    result = push([row("SECRET", "B"), row("raw/in.csv", "D")])
    (skipped,) = result["skipped"]
    assert ("may not read" in skipped["reason"], atlan.lineage()) == (True, ["lake/raw/in.csv>D"])
    assert (table["businessAttributes"], result["events"]["pending"]) == ({}, 0)


def test_one_bad_process_in_a_batch_is_refused_alone(atlan, push):
    rows = [row(f"A{number}", "B") for number in range(60)]
    atlan.before = refusing(400, lambda request: "Forbidden" in str(request.body))
    result = push([*rows, row("X", "B", DESCRIPTION="Forbidden")], code=1)
    (refused,) = result["delivery"]["refused"]
    assert ("DB.PUBLIC.X" in refused["job"], "answered 400" in refused["reason"]) == (True, True)
    assert (len(atlan.lineage()), result["events"]["pending"], len(atlan.writes) < 20) == (60, 2, True)
    assert tally(push([*rows, row("X", "B", DESCRIPTION="Short")])) == {"created": 1}


@pytest.mark.parametrize("status", [400, 403, 500])
def test_a_refused_parent_refuses_only_the_rows_below_it(atlan, push, status):
    atlan.before = refusing(status, lambda request: is_save(request) and "/BAD" in str(request.body))
    (refused,) = push([row("BAD.PUBLIC.A", "B"), row("B", "C")], code=1)["delivery"]["refused"]
    assert (f"/BAD: Atlan answered {status}" in refused["reason"], atlan.lineage()) == (True, ["B>C"])


def test_a_refused_archive_stays_pending(atlan, push):
    push([row("A", "B"), row("C", "D")])
    guid = atlan.of_type("Table")[0]["guid"]
    atlan.before = refusing(403, lambda request: request.method == "DELETE" and guid in request.query["guid"])
    assert push([row("E", "F")], code=1)["events"]["pending"] == 1
    atlan.heal()
    push([row("E", "F")])
    assert atlan.names("Table") == ["E", "F"]


def test_a_key_that_may_write_nothing_does_not_try_every_entity(atlan, push, monkeypatch):
    monkeypatch.setitem(tenant.MAX_REFUSALS_IN_A_ROW, 403, 5)
    atlan.crawled("B")
    atlan.before = refusing(403, is_save)
    result = push([row(f"A{number}", "B") for number in range(60)], code=1)
    assert (result["events"]["pending"], len(atlan.writes) < 20) == (120, True)


def test_a_key_that_may_not_define_metadata_says_what_an_admin_must_add(atlan, push):
    atlan.before = refusing(403, lambda request: request.is_write)
    assert "add the text property 'Loader Instance'" in push([row("A", "B")], code=1)["delivery"]["message"]


@pytest.mark.parametrize(("extra", "size"), [({}, 50), ({"batch_size": 20}, 20)])
def test_batches_are_as_full_as_the_setting_allows(atlan, push, monkeypatch, extra, size):
    monkeypatch.setenv("AIRFLOW_CONN_ATLAN", atlan.connection(**extra))
    push([row(f"A{number}", f"B{number}") for number in range(100)])
    sizes = [len(request.body["entities"]) for request in filter(is_save, atlan.requests)]
    assert sizes == [1, 1, *[size] * (300 // size)]


def test_a_refused_file_leaves_what_is_pending_for_a_file_that_loads(atlan, push):
    atlan.before = refusing(503, is_save)
    push([row("A", "B")], code=1)
    atlan.heal()
    result = push([row("A", "B") | {"SOURCE_TYPE": "?"}], code=1)
    assert (result["events"]["pending"], atlan.writes) == (2, [])
    push([row("A", "B")])
    assert atlan.lineage() == ["A>B"]


def test_an_outage_while_leftovers_are_archived_orphans_nothing(atlan, push, load, lose_catalog):
    push([row("A", "B")])
    lose_catalog()
    atlan.before = refusing(503, lambda request: request.method == "DELETE")
    assert "answered 503" in push([row("C", "D")], code=1, events=None)["delivery"]["message"]
    assert len(load.events) == 2
    atlan.heal()
    push([row("C", "D")])
    assert (atlan.lineage(), atlan.names("Table")) == (["C>D"], ["C", "D"])


def test_a_leftover_that_cannot_be_archived_holds_nothing_back(atlan, push, lose_catalog):
    push([row("A", "B")])
    lose_catalog()
    atlan.before = refusing(403, lambda request: request.method == "DELETE")
    (error,) = push([row("C", "D")], code=1)["errors"]
    assert ("answered 403" in error["message"], atlan.lineage()) == (True, ["A>B", "C>D"])
