from pathlib import Path
from types import SimpleNamespace

import pytest

from airflow_lineage_provider import api
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.gaps import how_to_supply
from airflow_lineage_provider.model import StandIn
from tests.support.observed import seen

CATALOG = ("--catalog", "warehouse.yaml")


def tasks_of(folder, **options):
    return [SimpleNamespace(**each) for each in api.coverage(folder, **options).json()["tasks"]]


def statuses(document):
    return {f"{each['dag']}.{each['task']}": each["status"] for each in document["tasks"]}


def test_every_task_has_a_status_a_reason_and_an_owner(cli, legacy):
    found = cli("coverage", "--dags", "dags", *CATALOG, "--format=json").json
    assert statuses(found) == {
        "board.pack": "linked",
        "churn.score": "broken",
        "contacts.export": "unverified",
        "features.build": "broken",
        "housekeeping.prune": "exempt",
        "land_customers.copy": "linked",
        "land_orders.copy": "broken",
        "land_orders.tidy": "missing",
        "land_refunds.copy": "broken",
        "notify.mail": "missing",
        "notify.wait": "exempt",
        "partners.fetch": "broken",
        "revenue.build": "linked",
        "segments.count": "linked",
    }
    assert found["summary"].items() >= {"tasks": 14, "exempt": 2, "covered": 5, "percent": 41.7}.items()
    assert {"owner": "ingest", "tasks": 4, "exempt": 0, "covered": 1, "percent": 25.0} in found["owners"]
    assert {"dag": "notify", "tasks": 2, "exempt": 1, "covered": 0, "percent": 0.0} in found["dags"]
    assert all(each["reason"] and each["next_step"] for each in found["tasks"] if each["status"] == "broken")
    typo = next(each for each in found["tasks"] if each["dag"] == "land_refunds")
    assert "shop.raw.refunds" in typo["reason"]
    assert (typo["owners"], typo["file"]) == (["ingest"], "dags/land_refunds.py")


@pytest.mark.parametrize(("percent", "code"), [("50", 0), ("50%", 0), ("50.01", 1), ("101", 2), ("nan", 2)])
def test_fail_under(cli, dag, percent, code):
    folder = dag('Task(task_id="a", outlets=[table("raw.orders")]); Task(task_id="b")')
    assert cli("coverage", "--dags", folder, "--fail-under", percent).code == code


def test_with_no_catalog_nothing_is_called_linked(dag):
    (only,) = tasks_of(dag('Task(task_id="a", outlets=[table("raw.orders")])'))
    assert (only.status, only.next_step) == ("unverified", "run `airflow-lineage catalog sync`")


def test_what_is_exempt(dag):
    folder = dag("""
        from airflow_lineage_provider.compat import find
        from airflow_lineage_provider.operators import CorrelationCheckOperator
        Empty = find("airflow.providers.standard.operators.empty:EmptyOperator") or find(
            "airflow.operators.empty:EmptyOperator"
        )
        Empty(task_id="empty")
        CorrelationCheckOperator(task_id="ours")
        Task(task_id="said", params={"lineage_exempt": "it sends mail"})
        Task(task_id="not_said", params={"lineage_exempt": False})
    """)
    dag(
        'Task(task_id="a"); Task(task_id="but_this", params={"lineage_exempt": False})',
        name="tagged",
        options='tags=["lineage_exempt"]',
    )
    assert {
        f"{each.dag}.{each.task}": each.status == "exempt" and each.reason for each in tasks_of(folder)
    } == {
        "d.empty": "it is an empty operator",
        "d.not_said": False,
        "d.ours": "it is one of this provider's tasks",
        "d.said": "it sends mail",
        "tagged.a": "its DAG is exempt",
        "tagged.but_this": False,
    }


def test_a_mapped_task_counts_once(dag):
    folder = dag("""
        @task(outlets=[table("raw.orders")])
        def each(n): ...
        each.expand(n=[1, 2])
    """)
    assert [each.status for each in tasks_of(folder, catalog="warehouse.yaml")] == ["linked"]


def test_the_mode_decides_whether_a_repairable_name_is_broken(dag):
    tasks = 'Task(task_id="a", outlets=[Dataset("postgresql://db.example.com", "shop.raw.orders")])'
    dag(tasks, name="warned")
    folder = dag(tasks, name="repaired", options='tags=["lineage_mode:repair"]')
    found = tasks_of(folder, catalog="warehouse.yaml")
    assert [(each.dag, each.status) for each in found] == [
        ("repaired", "linked"),
        ("warned", "broken"),
    ]


def test_a_task_that_only_its_mode_keeps_covered_says_so(dag):
    tasks = """
        @task(outlets=[Dataset("jdbc:postgresql://db.example.com:5432/shop", "raw.orders")])
        def load(): ...
        load()
    """
    folder = dag(tasks, options='tags=["lineage_mode:repair"]')
    (only,) = tasks_of(folder, catalog="warehouse.yaml")
    assert (only.status, only.reason) == ("linked", None)
    assert only.next_step.startswith("mend jdbc-namespace in the DAG")
    place = only
    assert Path(place.file).read_text().splitlines()[place.line - 1].lstrip().startswith("@task(")


def test_a_file_that_cannot_be_imported_fails_any_gate(cli, dag, monkeypatch):
    monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__IGNORE", "dag-import-failed")
    dag("raise RuntimeError('no settings')", name="bad")
    result = cli(
        "coverage", "--dags", dag('Task(task_id="a", outlets=[table("raw.orders")])'), "--fail-under", "0"
    )
    assert result.code == 1
    assert "mine/bad.py" in result.out
    assert "1 DAG file could not be read" in result.out


def test_a_folder_with_no_dag_and_a_missing_catalog_are_errors(cli, legacy):
    assert "holds no DAG" in cli("coverage", "--dags", "dags/sql").err
    assert cli("coverage", "--dags", "dags", "--catalog", "typo.db").code == 2
    assert not (legacy / "typo.db").exists()


def test_runs_alone_and_runs_that_complete_the_files(cli, dag):
    with Catalog("runs.db", create=True) as catalog:
        runs = [seen(1, "a", "b", dag="d", task="hooked"), seen(1, dag="d", task="idle")]
        catalog.observed.record([*runs, seen(1, "a", "b", dag="deleted")])
    ran = cli("coverage", "--catalog", "runs.db", "--format=json").json
    assert statuses(ran) == {"d.hooked": "unverified", "d.idle": "missing", "deleted.load": "unverified"}
    folder = dag('Task(task_id="hooked"); Task(task_id="idle"); Task(task_id="new")')
    both = cli("coverage", "--dags", folder, "--catalog", "runs.db", "--format=json").json
    assert [(each["task"], each["status"], each["reason"]) for each in both["tasks"][1:]] == [
        ("idle", "missing", "no successful run has shown any lineage"),
        ("new", "missing", "it declares no dataset"),
    ]
    assert statuses(both)["d.hooked"] == "unverified"


def test_sql_whose_connection_the_catalog_lacks_is_unverified(dag):
    folder = dag('Sql(task_id="a", conn_id="dw", sql="INSERT INTO b SELECT x FROM a")')
    (only,) = tasks_of(folder, catalog="warehouse.yaml")
    assert (only.status, only.next_step) == ("unverified", how_to_supply(StandIn("connection", "dw")))
