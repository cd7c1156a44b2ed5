"""What a manifest adds to `coverage`, and what `impact` through it costs. MODELS sets its size."""

import json
import os
import tempfile
from pathlib import Path

from benchmarks.measure import COMMAND, measure
from tests.support.dbt import write_project

MODELS = int(os.environ.get("MODELS", "2000"))
COLUMNS, FILES = [f"c{number}" for number in range(20)], 20
ENTRY = '[[dbt]]\nmanifest = "dbt/target/manifest.json"\nnamespace = "postgres://db:5432"\n'
HEAD = "from airflow.sdk import DAG\nfrom airflow.providers.standard.operators.bash import BashOperator\n"


def model(number):
    """It joins two earlier ones, so every model is downstream of the first."""
    if number == 0:
        return f"select {', '.join(COLUMNS)} from {{{{ source('raw', 'orders') }}}}"
    columns = ", ".join(f"coalesce(a.{each}, b.{each}) as {each}" for each in COLUMNS)
    return (
        f"with a as (select * from {{{{ ref('m{number // 2}') }}}} where c1 > 0) "
        f"select {columns} from a left join {{{{ ref('m{number // 3}') }}}} b on a.c0 = b.c0"
    )


def write(root):
    """One task builds the whole project. Each model also has a task that runs it, and one that tests it."""
    # A real manifest holds much that lineage does not need.
    described = {"columns": {each: {"name": each, "description": "word " * 150} for each in COLUMNS}}
    models = {f"m{number}": model(number) for number in range(MODELS)}
    tests = [(name, column) for name in models for column in COLUMNS[:2]]
    manifest = write_project(root / "dbt", models, tests=tests, **dict.fromkeys(models, described))
    (root / "dags").mkdir()
    for file in range(FILES):
        commands = [f"dbt {verb} -s {name}" for name in list(models)[file::FILES] for verb in ("run", "test")]
        tasks = f"for n, text in enumerate({commands + ['dbt build'] * (file == 0)}):"
        body = f"with DAG('d{file}'):\n {tasks} BashOperator(task_id=f't{{n}}', bash_command=text)\n"
        (root / f"dags/d{file}.py").write_text(HEAD + body)
    return manifest


def main(root):
    size = write(root).stat().st_size / 2**20
    coverage = (COMMAND, "coverage", "--dags", root / "dags", "--format=json")
    without = measure(*coverage)
    (root / "airflow-lineage.toml").write_text(ENTRY)
    with_it = measure(*coverage)
    assert json.loads(with_it.output)["summary"]["covered"] == 2 * MODELS + 1
    print(f"The manifest has {MODELS:,} models and {2 * MODELS:,} tests in {size:.0f} MB.")
    impact = measure(COMMAND, "impact", "raw.orders", "--column=c5", *coverage[2:])
    assert len(json.loads(impact.output)["datasets"]) == MODELS
    for name, run in {"coverage without it": without, "coverage with it": with_it, "impact": impact}.items():
        print(f"{name}: {run.cpu_seconds:.1f} s of CPU, {run.megabytes:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["AIRFLOW_HOME"] = scratch
        main(Path(scratch))
