"""Runs DAGs in the real Airflow of an environment, and reads back what they did."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import textwrap
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.support.spec import read_events

IS_AIRFLOW_2 = version("apache-airflow").startswith("2.")
IS_AIRFLOW_3_0 = version("apache-airflow").startswith("3.0.")


@dataclass
class DagRun:
    log: str
    states: dict  # by task id, or "task_id[map_index]" for a mapped task
    xcoms: dict  # return values, keyed in the same way
    events: list

    def event(self, task_id, event_type):
        """The one event of that type that the task emitted."""
        found = [
            event
            for event in self.events
            if event["job"]["name"].endswith(f".{task_id}") and event["eventType"] == event_type
        ]
        assert len(found) == 1, f"{len(found)} {event_type} events of {task_id}\n{self.log}"
        return found[0]


class Airflow:
    """An Airflow home with a SQLite database, whose OpenLineage events go to a file."""

    def __init__(self, home, bin_folder=Path(sys.executable).parent):
        self.home, self.bin = home, bin_folder
        self.dags = home / "dags"
        self.dags.mkdir(parents=True)
        self.events_file = home / "events.jsonl"
        transport = {"type": "file", "log_file_path": str(self.events_file), "append": True}
        self.env = {
            "AIRFLOW_HOME": str(home),
            "AIRFLOW__OPENLINEAGE__TRANSPORT": json.dumps(transport),
            # The default of 10 s drops events on a busy machine.
            "AIRFLOW__OPENLINEAGE__EXECUTION_TIMEOUT": "120",
            "AIRFLOW__LINEAGE_PROVIDER__CHECK_TIMEOUT": "120",
            "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "120",
        }

    def environment(self, **env):
        return os.environ | {"PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}"} | self.env | env

    def without_provider(self):
        """Airflow then finds no plugin behind this package's entry point. DAGs can still use the builders."""
        (site := self.home / "site").mkdir()
        (site / "sitecustomize.py").write_text(
            "import sys, types\n"
            "sys.modules['airflow_lineage_provider.plugin'] = types.SimpleNamespace(LineagePlugin=object)"
        )
        self.env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
        return self

    def rows(self, table, columns):
        """These columns of one of Airflow's tables, for every task instance."""
        with closing(sqlite3.connect(self.home / "airflow.db")) as database:
            return sorted(database.execute(f"SELECT dag_id, task_id, map_index, {columns} FROM {table}"))

    def command(self, *args):
        return [self.bin / "python", "-P", Path(__file__).with_name("airflow_main.py"), *args]

    def cli(self, *args, **env):
        return subprocess.run(
            self.command(*args), env=self.environment(**env), capture_output=True, text=True
        )

    def run(self, dag_id, source, *args, **env):
        """`airflow dags test` on a DAG file or source text. Keyword arguments are environment variables."""
        text = source.read_text() if isinstance(source, Path) else textwrap.dedent(source)
        (self.dags / f"{dag_id}.py").write_text(text)
        self.events_file.unlink(missing_ok=True)
        if IS_AIRFLOW_3_0 and "Asset(" in text:
            # Its `dags test` does not store the DAG, and then refuses the DAG's Assets as inactive.
            self.cli("dags", "reserialize", **env)
        result = self.cli("dags", "test", dag_id, *args, **env)
        # Airflow 3.0's `dags test` prints each secret that anything asks it to mask, at debug level.
        log = re.sub(r".*Sending request.*MaskSecret.*\n", "", result.stdout + result.stderr)
        states = self._by_task(dag_id, "state", "task_instance")
        assert states, log
        xcoms = self._by_task(dag_id, "value", "xcom", "AND key = 'return_value'")
        xcoms = {
            task: json.loads(value) if isinstance(value, str | bytes) else value
            for task, value in xcoms.items()
        }
        return DagRun(log, states, xcoms, read_events(self.events_file))

    def _by_task(self, dag_id, column, table, condition=""):
        latest = "SELECT run_id FROM dag_run WHERE dag_id = :dag ORDER BY id DESC LIMIT 1"
        query = (
            f"SELECT task_id, map_index, {column} FROM {table} WHERE dag_id = :dag AND run_id = ({latest})"
        )
        with closing(sqlite3.connect(self.home / "airflow.db")) as database:
            rows = database.execute(f"{query} {condition}", {"dag": dag_id}).fetchall()
        return {task if index < 0 else f"{task}[{index}]": value for task, index, value in rows}


@pytest.fixture(scope="session")
def new_airflow(tmp_path_factory):
    """Makes a migrated Airflow home. Use it in a wider-scoped fixture to share one DAG run among tests."""
    template = Airflow(tmp_path_factory.mktemp("migrated"))
    result = template.cli("db", "migrate")
    assert result.returncode == 0, result.stdout + result.stderr

    def make():
        airflow = Airflow(tmp_path_factory.mktemp("airflow"))
        for file in template.home.glob("airflow.db*"):
            shutil.copy(file, airflow.home)
        return airflow

    return make


@pytest.fixture
def airflow(new_airflow):
    return new_airflow()
