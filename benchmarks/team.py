"""The cost of `coverage`, `diff` and `impact` for a large team.

Run `python -m benchmarks.team [coverage] [impact]`. FILES sets the number of DAG files, each with ten tasks.
"""

import json
import os
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from more_itertools import chunked

from benchmarks.measure import COMMAND, measure

FILES = int(os.environ.get("FILES", "500"))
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


def write(folder):
    """A repository with one commit, and a catalog that has all its tables."""
    dags = folder / "dags"
    dags.mkdir()
    for dag in range(FILES):
        tables = (dag * 10 + 2 * n for n in range(5))
        tasks = (TASKS.format(n=n, a=a, b=a + 1, c=a + 2) for n, a in enumerate(tables))
        (dags / f"dag{dag}.py").write_text(HEAD.format(dag=dag, owner=dag % 20) + "".join(tasks))
    names = [f"shop.public.t{number}" for number in range(10 * FILES + 1)]
    connection = {"name": "warehouse", "type": "postgres", "namespace": NAMESPACE, "assets": names}
    connection |= {"default_database": "shop", "default_schema": "public"}
    connection["columns"] = dict.fromkeys(names, COLUMNS)
    (folder / "catalog.json").write_text(json.dumps({"connections": [connection]}))
    catalog = ("--catalog", folder / "coverage.db")
    measure(COMMAND, "catalog", "import", folder / "catalog.json", *catalog)
    for command in ("init -q", "add dags", "-c user.name=a -c user.email=a@example.com commit -qm first"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True)
    return dags, catalog


def coverage(folder):
    dags, catalog = write(folder)
    measure(__spec__.name, "import", dags)  # Airflow then finds the files' bytecode cached.
    theirs = measure(__spec__.name, "import", dags)
    ours = measure(COMMAND, "coverage", "--dags", dags, *catalog, "--format=json")
    assert json.loads(ours.output)["summary"]["linked"] == 10 * FILES
    changed = dags / "dag0.py"
    changed.write_text(changed.read_text().replace("max(d.c1)", "max(d.c4)", 1))
    diff = measure(COMMAND, "diff", dags, "--base=HEAD", *catalog, "--format=json")
    assert [each["column"] for each in json.loads(diff.output)["added"]] == ["c4"]
    print(f"{FILES:,} files with {10 * FILES:,} tasks, on {len(os.sched_getaffinity(0))} cores")
    for name, run in {"Airflow's import": theirs, "coverage": ours, "diff --base": diff}.items():
        wall, cpu = run.seconds / theirs.seconds, run.cpu_seconds / theirs.cpu_seconds
        print(f"{name}: {figures(run)}. That is {wall:.2f} times the time, and {cpu:.2f} times the CPU.")


def figures(run):
    return f"{run.seconds:.2f} s, {run.cpu_seconds:.2f} s of CPU, {run.megabytes:.0f} MB"


def airflows_import(dags):
    from airflow_lineage_provider.compat.dag_files import empty_dag_bag

    bag = empty_dag_bag(dags)
    files = (bag.process_file(str(file)) for file in Path(dags).glob("*.py"))
    assert sum(len(dag.tasks) for file in files for dag in file) == 10 * FILES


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
        print(f"impact of {subject}: {figures(run)}")


if __name__ == "__main__":
    if step := {"import": airflows_import, "fill": fill}.get("".join(sys.argv[1:2])):
        step(sys.argv[2])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["AIRFLOW_HOME"] = scratch
            for name in sys.argv[1:] or ("coverage", "impact"):
                {"coverage": coverage, "impact": impact}[name](Path(scratch))
