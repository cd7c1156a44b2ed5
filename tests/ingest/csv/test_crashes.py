"""Loads that are killed, and loads that run at once, on SQLite and PostgreSQL."""

import itertools
import multiprocessing
import os
import signal
import subprocess
import threading

import pytest
from sqlalchemy import event
from sqlalchemy.engine import Engine

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.cli.main import main
from airflow_lineage_provider.delivery.targets.openlineage.file import FileSink
from tests.support.cli import COMMAND
from tests.support.mappings import chain, counts, csv_text, row
from tests.support.services import wait_for

pytestmark = pytest.mark.slow

OLD = [row("a", "b"), row("b", "c"), row("c", "d")]
NEW = [row("a", "b"), row("b", "c", DESCRIPTION="edited"), row("x", "y")]


@pytest.fixture
def load(load_anywhere):
    return load_anywhere


def killed_at(step, arguments):
    """Run the command in a fork that gets SIGKILL at that write or send. False if it finished first."""

    def run():
        steps = itertools.count()

        def count(*_):
            if next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        def count_write(connection, cursor, statement, *_):
            if statement.lstrip().startswith(("INSERT", "UPDATE", "DELETE", "CREATE")):
                count()

        def append(self, *events, append=FileSink.append):
            count()
            append(self, *events)
            count()

        event.listen(Engine, "after_cursor_execute", count_write)
        FileSink.append, FileSink.page_size = append, 2
        main(arguments)

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    child.join()
    assert child.exitcode in {0, -signal.SIGKILL}
    return child.exitcode != 0


def state(load):
    export = load.export()
    return [process | {"pending": None} for process in export["processes"]], export["datasets"]


def test_a_kill_at_any_step_leaves_the_old_state_or_the_new_and_loses_no_event(load):
    load(NEW)
    load(OLD)
    old = state(load)
    load(NEW)
    new, seen = state(load), set()
    for step in itertools.count():
        load(OLD)
        load.write(NEW)
        load.events_file.unlink()
        if not killed_at(step, load.arguments()):
            break
        seen.add([old, new].index(state(load)))
        assert load.cli(*load.arguments()).json["events"]["pending"] == 0
        assert state(load) == new
        # A repeat is the same event again, so three changes make six different ones.
        assert len({(event["run"]["runId"], event["eventType"]) for event in load.events}) == 6
    assert seen == {0, 1}


def test_a_kill_while_the_catalog_is_made(load):
    load.write(OLD)
    assert killed_at(5, load.arguments())
    assert counts(load(OLD)) == (3, 0, 0, 0)


def test_half_an_event_in_the_file_is_replaced(load):
    load(OLD)
    whole = load.events_file.read_bytes()
    load.events_file.write_bytes(whole + whole[:100])
    load.write(NEW)
    load.cli(*load.arguments())
    assert len(load.events) == 12


def start(load, rows, instance, url, log):
    file = load.folder / f"{log}.csv"
    file.write_text(csv_text(rows))
    arguments = [
        str(file) if part == str(load.file) else part
        for part in load.arguments(instance=instance, events=url)
    ]
    with (load.folder / log).open("w") as output:
        return subprocess.Popen([COMMAND, *arguments], stdout=output, stderr=output)


def test_one_instance_waits_for_itself_but_not_for_another(load, backend):
    arrived, release = threading.Event(), threading.Event()

    def hold_the_first_run(event):
        if event["job"]["facets"]["documentation"]["description"] == "first":
            arrived.set()
            release.wait(120)
        return 201

    backend.answer = hold_the_first_run
    runs = [start(load, chain(3, DESCRIPTION="first"), "etl", backend.url, "first")]
    try:
        assert arrived.wait(120)
        runs.append(start(load, chain(3, DESCRIPTION="second"), "etl", backend.url, "second"))
        wait_for(lambda: "Waiting for another run" in (load.folder / "second").read_text(), "the second run")
        assert (
            load(chain(1, DESCRIPTION="other"), instance="other", events=backend.url)["events"]["sent"] == 2
        )
    finally:
        release.set()
        assert [run.wait() for run in runs] == [0] * len(runs)
    order = [event["job"]["facets"]["documentation"]["description"] for event in backend.events]
    assert [name for name, _ in itertools.groupby(order)] == ["other", "first", "second"]


def test_the_file_is_fetched_once_the_lock_is_held(load):
    load(OLD)
    output = load.folder / "waiting"
    with Catalog(load.catalog) as catalog, catalog.lock("etl"):
        run = start(load, OLD, "etl", load.events_file, output.name)
        wait_for(lambda: "Waiting for another run" in output.read_text(), "the load")
        # A new file takes the old one's place, as an upload does, so an open handle would read the old rows.
        load.write(NEW).replace(output.with_suffix(".csv"))
    assert (run.wait(), load.edges()) == (0, ["a>b", "b>c", "x>y"])


def test_several_first_loads_at_once(load):
    load.write(chain(50))
    fork = multiprocessing.get_context("fork")
    children = [fork.Process(target=main, args=[load.arguments(instance=name)]) for name in "abcd"]
    for child in children:
        child.start()
    for child in children:
        child.join()
    assert (len(load.edges()), len(load.assets()), len(load.events)) == (200, 51, 400)
