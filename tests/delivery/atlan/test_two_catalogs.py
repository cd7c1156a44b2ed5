"""Two catalogs that use one instance ID in one tenant."""

import pytest

from tests.delivery.atlan.tenant import CONNECTIONS, ETL, KAFKA, Tenant, row
from tests.ingest.process_events.events import event, write_lines
from tests.support.backend import serving
from tests.support.mappings import Loader

TO_ATLAN = ("--atlan-conn-id=atlan", f"--connection={ETL}")


@pytest.fixture
def second(cli, tmp_path):
    loader = Loader(cli, tmp_path, str(tmp_path / "second.db"))
    loader.connections(*CONNECTIONS)
    return loader


@pytest.mark.parametrize("options", [(), ("--reconcile",), ("--dry-run",), ("--allow-mass-deprecation",)])
def test_the_second_is_refused_until_it_is_told_to_adopt(atlan, push, second, options):
    push([row("A", "B")])
    before, rows = atlan.state(), [row("A", "B"), row("C", "D")]
    second(rows)
    for _ in range(2):
        refused = second.run(rows, *TO_ATLAN, *options, events=False)
        assert (refused.code, "--adopt" in refused.err, atlan.state()) == (2, True, before)
    second(rows[1:], *TO_ATLAN, "--adopt", events=False)
    assert (atlan.lineage(), atlan.names("Table")) == (["C>D"], ["C", "D"])


def test_two_that_both_got_in_archive_only_their_own(atlan, push, second):
    atlan.lag()
    push([row("A", "B"), row("B", "X")])
    second([row("C", "D")], *TO_ATLAN, events=False)
    atlan.lag()
    (warning,) = push([row("A", "B")], "--reconcile")["atlan"]["warnings"]
    assert "left alone" in warning
    assert (atlan.lineage(), atlan.names("Table")) == (["A>B", "C>D"], ["A", "B", "C", "D"])


def test_a_restored_backup_knows_its_records(atlan, push, load, second):
    push([row("A", "B"), row("C", "D")])
    backup = load.folder / "backup.json"
    load.cli("catalog", "export", "--catalog", load.catalog, "--output", backup)
    load.cli("catalog", "import", backup, "--catalog", second.catalog)
    result = second([row("A", "B")], *TO_ATLAN, "--reconcile", events=False)
    assert (result["atlan"]["warnings"], atlan.lineage()) == ([], ["A>B"])


def test_a_receiver_that_moves_leaves_the_other_catalogs_processes(atlan, push, load, second, cli):
    def receive(loader, process, connection):
        file = write_lines(load.folder / "in.jsonl", [event(process, [f"DB.PUBLIC.{process}"])])
        namespaces = ("--input-namespace=snowflake://acme-prod", "--topic-namespace=kafka://broker:9092")
        options = ("--atlan-conn-id=atlan", f"--connection={connection}", "--catalog", loader.catalog)
        assert cli("receive", file, *namespaces, *options).code == 0

    receive(load, "A", ETL)
    receive(second, "B", ETL)
    receive(second, "B", KAFKA)
    assert [each[0] for each in atlan.lineage()] == ["A", "B"]


def test_having_written_to_another_tenant_gives_no_right_here(atlan, push, second, monkeypatch):
    push([row("A", "B"), row("B", "X")])
    before = atlan.state()
    with serving(Tenant()) as dev:
        monkeypatch.setenv("AIRFLOW_CONN_DEV", dev.connection())
        for rows in ([row("A", "B"), row("C", "D")], [row("C", "D")]):
            second(rows, "--atlan-conn-id=dev", f"--connection={ETL}", events=False)
    assert (second.run(rows, *TO_ATLAN, events=False).code, atlan.state()) == (2, before)


def test_a_process_that_a_catalog_once_had_is_no_longer_its_own(atlan, push, second):
    second([row("C", "D")], *TO_ATLAN, events=False)
    second([], *TO_ATLAN, "--allow-mass-deprecation", events=False)
    push([row("C", "D")])
    before = atlan.lineage()
    second([row("E", "F")], *TO_ATLAN, "--reconcile", events=False)
    assert set(before) < set(atlan.lineage())
