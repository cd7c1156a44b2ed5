import textwrap
from pathlib import Path

import pytest

from airflow_lineage_provider import api

HEAD = """\
import json, os
from airflow.models import Variable
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql
from airflow_lineage_provider import datasets
from airflow_lineage_provider.compat import DAG, BaseHook, BaseOperator as Task, task

def s3(key, bucket="lake"):
    return datasets.s3(bucket=bucket, key=key)
"""


class Repository:
    """A team's repository, which is the working directory."""

    def write(self, path, text):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(textwrap.dedent(text))

    def dag(self, tasks, before="", path="dags/d.py", options="schedule=None"):
        body = textwrap.indent(textwrap.dedent(tasks), "    ")
        self.write(
            path, f"{HEAD}{textwrap.dedent(before)}\nwith DAG({Path(path).stem!r}, {options}):\n{body}\n"
        )

    def coverage(self, folder="dags"):
        return api.coverage(folder).json()

    def outputs(self, folder="dags"):
        """Each task's outputs, and the codes of the gaps that hide a dataset."""
        found = self.coverage(folder)
        assert found["problems"] == []
        return {
            each["task"]: (
                [f"{name['namespace']}/{name['name']}" for name in each["outputs"]],
                [gap["code"] for gap in each["gaps"] if gap["hides"] != ["columns"]],
            )
            for each in found["tasks"]
        }


@pytest.fixture
def repository(tmp_path, monkeypatch):
    (tmp_path / "repository").mkdir()
    monkeypatch.chdir(tmp_path / "repository")
    monkeypatch.setenv("AIRFLOW_CONN_DB", "postgres://etl:hunter2-pw@db/shop")
    return Repository()
