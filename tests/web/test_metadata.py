"""The page's queries, on the tables of the installed Airflow in SQLite."""

import json
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from sqlalchemy import create_engine
from sqlalchemy.orm import Session

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.web.views import Metadata
from tests.support.observed import seen
from tests.support.read_only import read_only

pytestmark = [pytest.mark.newest, pytest.mark.slow]


@pytest.fixture
def web():
    from airflow_lineage_provider.web import metadata

    return metadata


@pytest.fixture
def session(web):
    from airflow.models import import_all_models

    import_all_models()
    engine = create_engine("sqlite://")
    web.DagModel.metadata.create_all(engine)
    with Session(engine) as session:
        yield session
    engine.dispose()


def add(session, model, **values):
    session.execute(model.__table__.insert().values(**values))


def add_dag(web, session, dag, file, age=timedelta(minutes=5), is_stale=True, bundle="dags"):
    limits = dict.fromkeys(
        ("max_active_tasks", "max_consecutive_failed_dag_runs", "has_task_concurrency_limits"), 0
    )
    required = limits | ({"timetable_type": ""} if hasattr(web.DagModel, "timetable_type") else {})
    where = {"bundle_name": bundle, "fileloc": str(file), "relative_fileloc": file.name}
    parsed = datetime.now(UTC) - age
    add(session, web.DagModel, dag_id=dag, is_stale=is_stale, last_parsed_time=parsed, **where, **required)


@pytest.mark.parametrize("file", ["orders.py", "/dags/orders.py"])
def test_a_stale_dag_has_gone_unless_its_file_has_an_import_error(web, session, file):
    for dag in ("orders", "stock"):
        add_dag(web, session, dag, Path(f"/dags/{dag}.py"), timedelta(9))
    add(session, web.ParseImportError, bundle_name="dags", filename=file)
    airflow = web.AirflowMetadata(session)
    assert airflow.dags == {"stock": {}}
    assert (airflow.broken_files(["orders"]), airflow.broken_files(["stock"])) == ([file], [])


@pytest.mark.parametrize("has_files", [True, False])
def test_a_dag_whose_parse_was_killed_stays_and_its_file_is_named(web, session, tmp_path, has_files):
    for bundle in ("dags", "retired"):
        add(session, web.DagBundleModel, name=bundle, active=bundle == "dags")
    for name in ("slow.py", "edited.py", "emptied.py", "pack.zip") if has_files else ():
        (tmp_path / name).touch()
    add_dag(web, session, "slow", tmp_path / "slow.py")
    add_dag(web, session, "slow_too", tmp_path / "slow.py", timedelta(minutes=5, seconds=1))
    add_dag(web, session, "zipped", tmp_path / "pack.zip/zipped.py")
    add_dag(web, session, "deleted", tmp_path / "deleted.py")
    add_dag(web, session, "old_name", tmp_path / "edited.py")
    add_dag(web, session, "new_name", tmp_path / "edited.py", timedelta(0), is_stale=False)
    add_dag(web, session, "emptied", tmp_path / "emptied.py", timedelta(4))
    add_dag(web, session, "unbundled", tmp_path / "slow.py", bundle="retired")
    airflow = web.AirflowMetadata(session)
    assert airflow.dags.keys() == {"old_name", "emptied", "unbundled", *["deleted"] * has_files}
    assert airflow.broken_files(None) == [*["deleted.py"] * (not has_files), "slow.py", "zipped.py"]
    assert airflow.broken_files(["zipped"]) == ["zipped.py"]


def test_a_tasks_last_run_is_the_newest_that_has_come_to_it(web, session):
    for days, state in ((9, "success"), (8, "failed"), (0, None)):
        run = {"dag_id": "orders", "run_id": f"run{days}"}
        due = datetime.now(UTC) - timedelta(days)
        add(session, web.DagRun, **run, run_type="manual", run_after=due, log_template_id=1)
        slots = {"pool": "default_pool", "pool_slots": 1}
        add(
            session,
            web.TaskInstance,
            **run,
            **slots,
            task_id="check",
            state=state,
            try_number=int(bool(state)),
        )
    airflow = web.AirflowMetadata(session)
    (last,) = airflow.last_runs([("orders", "check")])
    assert (last.run.run_id, last.state, airflow.tries([last.run])) == ("run8", "failed", {last.run: last})


def test_the_page_reads_a_read_only_catalog_and_says_when_it_is_behind(catalog_location, monkeypatch):
    from airflow_lineage_provider.web import app

    def ask(location, *tasks):
        monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__CATALOG", location)
        airflow = Metadata()
        airflow.dags = {"orders": dict.fromkeys(tasks)}
        answers = [app._endpoint(path, app._VIEWS[path])(None, airflow) for path in app._FIRST_VIEWS]
        return {(each.status_code, json.loads(each.body).get("is_behind")) for each in answers}

    with TemporaryDirectory() as folder:
        (file := Path(folder, "catalog.db")).parent.chmod(0o755)
        is_file = "://" not in catalog_location
        location = str(file) if is_file else catalog_location
        with Catalog(location, create=True) as catalog:
            catalog.observed.record([seen(1, "a", "b")])
        assert ask(location, "load") == {(200, False)}
        location += "" if is_file else "?options=-c%20default_transaction_read_only%3Don"
        with read_only(file) if is_file else nullcontext():
            assert (ask(location, "load"), ask(location)) == ({(200, False)}, {(200, True)})
