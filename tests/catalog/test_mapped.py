"""One index of a mapped task is recorded alone, and the result is that of reading them all."""

import random
from datetime import timedelta

import pytest
from msgspec.structs import replace

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.graph.runs import RunHistory
from airflow_lineage_provider.model import ColumnEdge, keys
from tests.catalog.test_job_update import drawn, stored_rows
from tests.support.observed import START, seen
from tests.support.work import calls


def late_and_shuffled(draw):
    runs = []
    for day in range(4):
        length = draw.choice([0, 2, 3, 3, 4])
        about = {"map_length": draw.choice([length, length, None]), "started_at": START + timedelta(days=day)}
        for index in range(length) or [-1]:
            for state in draw.choice([["success"], ["success"], ["failed"], ["success", "failed"]]):
                run = seen(day, state=state, faults=draw.choice(["", "a"]), map_index=index, **about).run
                run = replace(run, at=START + timedelta(seconds=draw.random() * 1e6), is_whole=day % 2 == 0)
                findings = seen(day, faults=draw.choice(["", "a"])).findings
                runs.append(replace(drawn(day, draw), run=run, findings=findings))
    draw.shuffle(runs)
    return runs


def derived_rows(catalog):
    return {name: set(rows) for name, rows in stored_rows(catalog).items() if name != "lineage_process"}


def test_records_in_any_order_give_what_the_whole_history_gives(catalog_location):
    with Catalog(catalog_location, create=True) as catalog, Catalog.in_memory() as fresh:
        for seed in range(3):
            whole = RunHistory()
            for run in late_and_shuffled(random.Random(seed)):
                key = keys.job_key(run.job.id)
                catalog.observed.record([run])
                whole.record([run], 20)
                fresh.observed.forget()
                fresh.observed.restore({key: whole.job(run.job)}, {})
                assert catalog.graph().tasks() == [whole.job(run.job)]
                assert catalog.observed.histories([key])[key] == whole
                assert derived_rows(catalog) == derived_rows(fresh)
            catalog.observed.forget()
            assert not any(derived_rows(catalog).values())


@pytest.mark.parametrize(("day", "state"), [(0, "success"), (2, "success"), (2, "failed")])
def test_an_index_costs_the_same_however_many_there_are(day, state):
    def work(count):
        def index(day, number, state="success"):
            tables = f"shared in{day}_{number}", f"out{day}_{number}"
            run = seen(day, *tables, state, faults="shared", map_index=number, map_length=count)
            edge = ColumnEdge(run.job.inputs[0], "id", *run.job.outputs, "id")
            return replace(run, job=replace(run.job, columns=(edge,)))

        with Catalog.in_memory() as catalog:
            catalog.observed.record(index(1, number) for number in range(count))
            catalog.observed.record([index(day, 1, state)])
            steps = []
            driver = catalog.database._connection.connection.dbapi_connection
            python = calls(catalog.observed.record, [index(day, 2, state)])
            driver.set_progress_handler(lambda: steps.append(1), 1)
            catalog.observed.record([index(day, 3, state)])
            return python, len(steps)

    for few, many in zip(work(10), work(300), strict=True):
        assert many < 1.1 * few
