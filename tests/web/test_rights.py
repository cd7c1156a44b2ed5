"""Whatever way a record came in, a user sees it only if their DAG brought it.

Each text carries its author's mark. The authors share IDs, process names and datasets.
"""

import json
import random
from datetime import UTC, datetime
from functools import partial

import pytest
from msgspec.structs import replace

from airflow_lineage_provider.catalog import Catalog, import_file
from airflow_lineage_provider.delivery import Receipt, Target
from airflow_lineage_provider.files.json_items import parse_item
from airflow_lineage_provider.ingest import csv, process_events
from airflow_lineage_provider.model import Activity, TaskRun, keys
from airflow_lineage_provider.report.load import document
from airflow_lineage_provider.web.views import Metadata
from tests.ingest.process_events.events import event, schema
from tests.support import observed
from tests.support.catalog import export
from tests.support.mappings import DB, csv_text, row

pytestmark = [pytest.mark.newest, pytest.mark.slow]

MARKS = {"red": "rubyx", "red.blue": "bluex", None: "handx"}
"""By DAG. None is someone in a terminal."""


class Backend(Target):
    """It takes everything, or quotes what it refuses."""

    name, label, removes, page_size = "openlineage", "the backend", False, 2

    def __init__(self, draw):
        self.mood = draw.choice(["takes", "refuses", "stops"])

    def prepare(self, source, changes, datasets):
        if self.mood == "takes":
            return lambda: Receipt([change.events for change in changes])
        reasons = {at: str(change.job) for at, change in enumerate(changes)}
        return lambda: Receipt([0] * len(changes), reasons, str(reasons) if self.mood == "stops" else None)


def keep(catalog, dag, kind, result):
    if dag:
        catalog.history.record(
            Activity(kind, TaskRun(dag, kind, "run"), datetime.now(UTC), document(result)), 9
        )


def receive(catalog, dag, draw, _):
    mark, batch = MARKS[dag], process_events.Batch(DB, DB, replace_flows=draw.random() < 0.3)
    process, read, written = (draw.choice([each, f"{each}_{mark}"]) for each in ("p", "in", "out"))
    schemas = draw.choice([None, [schema(mark, mark)]])
    value = event(process, [f"shop.public.{read}"], [f"shop.public.{written}"], schemas, Description=mark)
    value["Input"][0] |= {"value": f"select {mark}"} | draw.choice([{}, {"name": mark}])
    for text in (json.dumps(value), json.dumps({"bad": mark})):
        batch.add(parse_item(text), "topic/0/1")
    source = process_events.receiver_source("event-receiver", "default", dag)
    keep(catalog, dag, "receive", process_events.receive(catalog, source, batch, [Backend(draw)], file="in"))


def load(catalog, dag, draw, folder):
    mark = MARKS[dag]
    rows = [row("shop.public.in", f"shop.public.{draw.choice(['out', mark])}", DESCRIPTION=mark)]
    rows += draw.choice([[], [row("shop.public.in", "shop.public.out") | {"SOURCE_TYPE": "?"}]])
    (folder / "rows.csv").write_text(csv_text(rows))
    options = csv.LoadOptions(instance_id="etl", dag_id=dag, skip_bad_rows=True)
    fetch = partial((folder / "rows.csv").open, "rb")
    keep(catalog, dag, "load", csv.load(fetch, {"csv": "rows.csv"}, catalog, [Backend(draw)], options))


def run(catalog, dag, draw, _):
    """A task, or in a terminal an ingested job. The two DAGs' tasks have one name."""
    mark, state = MARKS[dag], draw.choice(["success", "failed"])
    seen = observed.seen(draw.randrange(99), "in", mark, state, mark, map_index=draw.randint(-1, 1))
    about = {"name": "red.blue.t", "origin": "task"} if dag else {"name": mark, "origin": "event"}
    job = replace(seen.job, dag=dag, task="t", sql=mark, owners=(mark,), **about)
    catalog.observed.record([replace(seen, job=job)])


@pytest.fixture
def everything(monkeypatch):
    """What every route gives to the readers of some DAGs, for every node that the catalog has."""
    from fastapi.testclient import TestClient

    from airflow_lineage_provider.web import app as web

    monkeypatch.setattr(web.app, "dependency_overrides", {web.get_user: lambda: None, web.metadata: Metadata})
    routes = [route.path for route in web.app.routes if route.path.startswith("/api/")]

    def read(catalog, dags, client):
        monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__CATALOG", catalog.location)
        web.app.dependency_overrides[web.readable_dags] = lambda: dags
        reader = catalog.graph()
        nodes = [("d", keys.dataset_key(each)) for each in reader.names.matching("", 0, 99)]
        nodes += [("p", key) for key in reader.job_keys()]
        queries = {
            "/api/search": [{"kind": kind} for kind in ("datasets", "columns", "jobs", "dags")],
            "/api/task": [{"dag": dag, "task": task} for dag in MARKS if dag for task in ("load", "receive")],
            "/api/asset": [{"connection": "shop", "name": "shop.public.in"}],
        }
        answers = [
            client.get(path, params=query)
            for route in routes
            for path in {route.format(kind=kind, key=key) for kind, key in nodes}
            for query in queries.get(route, [{}])
        ]
        assert {answer.status_code for answer in answers} <= {200, 404}
        return " ".join(answer.text for answer in answers)

    with TestClient(web.app) as client:
        yield lambda catalog, dags: read(catalog, dags, client)


@pytest.mark.parametrize("seed", range(3))
def test_no_route_shows_what_another_brought(everything, tmp_path, seed):
    draw = random.Random(seed)
    with Catalog(str(tmp_path / "live.db"), create=True) as live:
        for _ in range(14):
            draw.choice([receive, receive, load, run])(live, draw.choice(list(MARKS)), draw, tmp_path)
        (tmp_path / "backup.json").write_text(json.dumps(export(live)))
        with Catalog(str(tmp_path / "restored.db"), create=True) as restored:
            import_file(restored, tmp_path / "backup.json")
            assert export(restored) == export(live)
            for dag, catalog in (("red", live), ("red.blue", restored)):
                shown = everything(catalog, {dag})
                assert [mark for mark in MARKS.values() if mark in shown] == [MARKS[dag]]
