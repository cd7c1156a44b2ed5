import shutil
import textwrap
from pathlib import Path

import pytest

HEAD = """\
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider import datasets
from airflow_lineage_provider.compat import DAG, Asset, BaseOperator as Task, task

def table(name, *fields):
    database, schema, name = f"shop.{name}".split(".")
    details = {"fields": dict.fromkeys(fields, "text")} if fields else {}
    return datasets.postgres(host="db.example.com", database=database, schema=schema, table=name, **details)
"""


@pytest.fixture
def legacy(tmp_path, monkeypatch):
    """Works in a copy of a repository with twelve DAGs in `dags`, and their catalog in `warehouse.yaml`."""
    shutil.copytree(Path(__file__).with_name("legacy"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def dag(legacy):
    """Writes one DAG's file into a folder of that repository, and returns the folder."""

    def write(tasks, folder="mine", name="d", options=""):
        (legacy / folder).mkdir(exist_ok=True)
        body = textwrap.indent(textwrap.dedent(tasks), "    ")
        (legacy / folder / f"{name}.py").write_text(f"{HEAD}\nwith DAG({name!r}, {options}):\n{body}\n")
        return folder

    return write
