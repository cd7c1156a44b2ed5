"""The cost of `coverage` and `impact` for a large team: `python -m benchmarks.team [coverage] [impact]`."""

import json
import os
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from more_itertools import chunked

from benchmarks.measure import COMMAND, measure

NAMESPACE = "postgres://db.example.com:5432"
COLUMNS = [f"c{number}" for number in range(10)]
HEAD = """
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow_lineage_provider import datasets
from airflow_lineage_provider.compat import DAG, task

def table(name):
    return datasets.postgres(host="db.example.com", database="shop", schema="public", table=name)

with DAG("dag{dag}", default_args={{"owner": "team{owner}"}}):
"""
TASKS = """
    SQLExecuteQueryOperator(task_id="sql{n}", conn_id="warehouse", sql='''
        INSERT INTO t{b} (c0, c1, c2)
        WITH recent AS (SELECT c0, c1, c2 FROM t{a} WHERE c3 = '{{{{ ds }}}}')
        SELECT r.c0, max(d.c1), sum(r.c2) FROM recent r JOIN t0 d ON d.c0 = r.c0 GROUP BY r.c0''')

    @task(inlets=[table("t{b}")], outlets=[table("t{c}")])
    def python{n}(): ...
    python{n}()
"""


def coverage(folder):
    dags = folder / "dags"
    dags.mkdir()
    for dag in range(500):
        tables = (dag * 10 + 2 * n for n in range(5))
        tasks = (TASKS.format(n=n, a=a, b=a + 1, c=a + 2) for n, a in enumerate(tables))
        (dags / f"dag{dag}.py").write_text(HEAD.format(dag=dag, owner=dag % 20) + "".join(tasks))
    names = [f"shop.public.t{number}" for number in range(5001)]
    connection = {"name": "warehouse", "type": "postgres", "namespace": NAMESPACE, "assets": names}
    connection |= {"default_database": "shop", "default_schema": "public"}
    connection["columns"] = dict.fromkeys(names, COLUMNS)
    (folder / "catalog.json").write_text(json.dumps({"connections": [connection]}))
    catalog = ("--catalog", folder / "coverage.db")
    measure(COMMAND, "catalog", "import", folder / "catalog.json", *catalog)

    measure(__spec__.name, "import", dags)  # Both then find the files' bytecode cached.
    theirs = measure(__spec__.name, "import", dags)
    ours = measure(COMMAND, "coverage", "--dags", dags, *catalog, "--format=json")
    assert json.loads(ours.output)["summary"]["linked"] == 5000
    print(f"Airflow imports 500 files with 5,000 tasks in {theirs.cpu_seconds:.1f} s of CPU")
    print(f"coverage of them: {ours.cpu_seconds:.1f} s of CPU, {ours.megabytes:.0f} MB")


def airflows_import(dags):
    from airflow_lineage_provider.compat.tasks import empty_dag_bag

    bag = empty_dag_bag(dags)
    files = (bag.process_file(str(file)) for file in Path(dags).glob("*.py"))
    assert sum(len(dag.tasks) for file in files for dag in file) == 5000


def fill(location):
    """Ten trees of 10,000 jobs, each job with ten column edges."""
    from airflow_lineage_provider.catalog import Catalog
    from airflow_lineage_provider.model import ColumnEdge, DatasetId, Job, Observation, Run

    def observation(number):
        tree, place = divmod(number, 10_000)
        read, written = (DatasetId(NAMESPACE, f"shop.s{tree}.t{n}") for n in (place // 3, place + 1))
        edges = tuple(ColumnEdge(read, column, written, column) for column in COLUMNS)
        job = Job(f"job{number}", (read,), (written,), columns=edges, origin="event", namespace="spark")
        return Observation(job, Run("run", "success", datetime.now(UTC)))

    with Catalog(location, create=True) as catalog:
        for batch in chunked(map(observation, range(100_000)), 2000):
            catalog.observed.record(batch)


def impact(folder):
    location = folder / "impact.db"
    measure(__spec__.name, "fill", location)
    for subject, column in {"a table": (), "a column": ("--column", "c3")}.items():
        run = measure(COMMAND, "impact", "shop.s4.t0", *column, "--catalog", location, "--format=json")
        assert len(json.loads(run.output)["jobs"]) == 10_000
        print(f"impact of {subject}: {run.seconds:.2f} s, {run.megabytes:.0f} MB")


if __name__ == "__main__":
    if step := {"import": airflows_import, "fill": fill}.get("".join(sys.argv[1:2])):
        step(sys.argv[2])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["AIRFLOW_HOME"] = scratch
            for name in sys.argv[1:] or ("coverage", "impact"):
                {"coverage": coverage, "impact": impact}[name](Path(scratch))
