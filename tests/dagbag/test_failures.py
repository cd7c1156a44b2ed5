"""Files that cannot be read: their first cause, a step that works, and no harm to the other files."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

GOOD = 'Task(task_id="t", outlets=[s3("a")])'


def problems(repository):
    return {each["where"]: (each["message"], each["fix"]) for each in repository.coverage()["problems"]}


def test_files_are_grouped_by_their_first_cause(repository, cli):
    repository.write("dags/common/settings.py", 'raise KeyError("region")')
    hiding = """
        try:
            import common.settings
        except KeyError:
            raise RuntimeError("the helpers are unavailable")
    """
    repository.dag(GOOD, hiding, "dags/a.py")
    repository.dag(GOOD, "import common.settings", "dags/b.py")
    repository.dag(GOOD, "from common import nothing_such", "dags/c.py")
    repository.write("dags/common/__init__.py", "")
    repository.dag(GOOD)
    result = cli("coverage", "--dags", "dags")
    assert result.code == 1
    assert "    2  KeyError: 'region'  dags/a.py:" in result.out
    assert "    1  ImportError: cannot import name 'nothing_such' from 'common' (dags/common/" in result.out
    assert "1 of 1 task" in result.out


def test_a_missing_module_behind_a_files_own_error_is_named(repository):
    source = """
        from airflow_lineage_provider.compat import DAG
        try:
            import vendor_sdk
        except ImportError:
            raise ImportError("helpers are unavailable")
    """
    repository.write("dags/d.py", source)
    [(cause, fix)] = problems(repository).values()
    assert (cause, "install" in fix) == ("it gives no DAG without the module 'vendor_sdk'", True)


def test_a_helper_is_not_expected_to_give_a_dag(repository):
    repository.write("dags/helpers.py", '"""For each Airflow DAG."""\nimport vendor_sdk')
    repository.dag(GOOD, "import helpers")
    assert problems(repository) == {}


def test_a_file_that_cannot_do_with_a_stand_in_names_it(repository, monkeypatch):
    repository.dag(GOOD, 'import datetime\nday = Variable.get("day")\ndatetime.date.fromisoformat(day)')
    [(cause, fix)] = problems(repository).values()
    assert cause == "it cannot do without the Variable 'day' (ValueError)"
    monkeypatch.setenv(fix.split()[1].rstrip(","), "2025-03-01")
    assert problems(repository) == {}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("os._exit(3)", "it ends the process that imports it"),
        ("import signal; signal.signal(signal.SIGALRM, signal.SIG_IGN)\nwhile True: pass", "more than 3 s"),
    ],
)
def test_a_file_that_crashes_or_hangs_stops_no_other(repository, monkeypatch, source, cause):
    monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__IMPORT_TIMEOUT", "3" if "while" in source else "60")
    repository.dag(GOOD, source, "dags/bad.py")
    repository.write("dags/good.py", "from airflow import DAG\ndag = DAG('good', schedule=None)")
    [(where, (said, _))] = problems(repository).items()
    assert (where, cause in said) == ("dags/bad.py", True)


def test_a_template_that_does_not_end_is_a_gap(repository):
    loop = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %} SELECT 1"
    repository.dag(f'{GOOD}\nfor n in "12": Sql(task_id=n, conn_id="db", sql={loop!r})')
    slow = ([], ["slow-template"])
    assert repository.outputs() == {"1": slow, "2": slow, "t": (["s3://lake/a"], [])}
    assert "more than 2 s" in repository.coverage()["tasks"][0]["reason"]


def test_no_executor_database_or_service_of_the_deployment_is_needed(repository, monkeypatch, tmp_path):
    config = """
        [core]
        executor = acme.Executor
        [database]
        sql_alchemy_conn = postgresql://airflow@127.0.0.1:9/airflow
        [secrets]
        backend = acme.Vault
        [logging]
        logging_config_class = acme.CONFIG
        [acme]
        key = configured
    """
    repository.write(tmp_path / "home/airflow.cfg", config)
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path / "home"))
    tasks = 'Task(task_id="t", executor="KubernetesExecutor", outlets=[s3(conf.get("acme", "key"))])'
    repository.dag(tasks, "from airflow.configuration import conf")
    assert repository.outputs() == {"t": (["s3://lake/configured"], [])}
    assert os.listdir(tmp_path / "home") == ["airflow.cfg"]  # noqa: PTH208


def test_only_the_teams_own_files_are_kept_from_writing_bytecode(repository, monkeypatch):
    library = Path(".venv/lib/site-packages").absolute()
    repository.write(library / "installed.py", "")
    repository.write("plugins/own.py", "")
    monkeypatch.syspath_prepend(library)
    repository.dag(GOOD, "import sys; sys.dont_write_bytecode = False; import installed, own")
    assert repository.coverage()["stand_ins"] == []
    assert [path.name.partition(".")[0] for path in Path().rglob("*.pyc")] == ["installed"]


@pytest.mark.slow
def test_neither_a_file_nor_a_missing_numpy_adds_to_the_output(repository):
    repository.write("hidden/numpy.py", "raise ImportError")
    noise = "import logging; logging.error('noise'); os.write(1, b'noise'); os.write(2, b'noise')"
    repository.dag("Task(task_id='t')", noise)
    main = (
        "import sys; sys.path.insert(0, 'hidden'); from airflow_lineage_provider.cli.main import main; main()"
    )
    command = [sys.executable, "-c", main, "coverage", "--dags", "dags"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert ("0 of 1 task" in done.stdout, "noise" in done.stdout, done.stderr) == (True, False, "")
