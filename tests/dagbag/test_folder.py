import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from airflow_lineage_provider.dagbag import read_dags
from airflow_lineage_provider.errors import LineageError

ORDERS = """\
from airflow_lineage_provider.compat import DAG, BaseOperator, task
from openlineage.client.event_v2 import Dataset
from folder_neighbour import RAW

print("noise")
with DAG("orders", params={"lineage_mode": "loud"}):
    BaseOperator(task_id="first") >> BaseOperator(
        task_id="classic",
        outlets=[
            RAW,
            Dataset("s3://lake", "{{ ds }}"),
        ],
    )

    @task(inlets=[RAW])
    def mapped(number):
        raise SystemExit("a task ran")

    mapped.expand(number=[1])
"""
FILES = {
    "orders.py": ORDERS,
    "folder_neighbour.py": "from openlineage.client.event_v2 import *\nRAW = Dataset('s3a://lake', 'raw')",
    "team/raises.py": "# airflow dag\n\nraise OSError('postgres://a:hunter2@db' + 'swordfish'[:0])",
    "team/syntax.py": "# airflow dag\ndef (",
    "team/exits.py": "# airflow dag\nraise SystemExit(3)",
    "ignored.py": "# airflow dag\n1 / 0",
    ".airflowignore": "ignored.py",
}


@pytest.fixture
def dags(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path("dags", name).parent.mkdir(parents=True, exist_ok=True)
        Path("dags", name).write_text(text)
    return "dags"


def test_each_dataset_comes_with_its_file_line_dag_and_task(dags):
    folder = read_dags(dags)
    assert [dag for file in folder.files for dag in file.dag_ids] == ["orders"]
    assert [
        (task.location.file, item.line, task.job.dag, task.job.task, item.position, len(item.findings))
        for task in folder.tasks
        for item in task.datasets
    ] == [
        ("dags/orders.py", 10, "orders", "classic", "outlets[0]", 1),
        ("dags/orders.py", 11, "orders", "classic", "outlets[1]", 0),
        ("dags/orders.py", 15, "orders", "mapped", "inlets[0]", 1),
    ]
    assert {"'loud'" in problem.message for task in folder.tasks for problem in task.problems} == {True}


def failures_in(dags):
    return read_dags(dags).unread


def test_a_file_that_fails_to_import_is_reported_without_its_secrets(dags):
    failures = failures_in(dags)
    assert [(failure.location.file, failure.location.line) for failure in failures] == [
        ("dags/team/exits.py", 2),
        ("dags/team/raises.py", 3),
        ("dags/team/syntax.py", 2),
    ]
    assert failures[1].cause == "OSError: postgres://db"
    assert failures[2].cause.startswith("SyntaxError")


def test_it_prints_nothing_and_needs_no_database(dags, capfd):
    assert read_dags(f"{dags}/orders.py").tasks[0].location.file == "dags/orders.py"
    assert capfd.readouterr() == ("", "")
    with closing(sqlite3.connect(Path(os.environ["AIRFLOW_HOME"], "airflow.db"))) as database:
        assert database.execute("SELECT name FROM sqlite_master").fetchall() == []


def test_a_dag_id_in_two_files_is_a_failure_and_both_are_read_afresh_each_time(dags):
    Path(dags, "same.py").write_text(ORDERS)
    for _ in range(2):
        assert "dags/same.py" in [failure.location.file for failure in failures_in(dags)]


def test_a_missing_folder_is_an_error(tmp_path):
    with pytest.raises(LineageError, match="does not exist"):
        read_dags(tmp_path / "dgas")
