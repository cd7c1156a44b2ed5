"""Run the main example DAGs in real Airflow, in a home of their own."""

import json
import logging
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from airflow_lineage_provider.api.answer import Answer, File
from airflow_lineage_provider.catalog import Catalog, import_file
from airflow_lineage_provider.dagbag.dbt import dbt_projects, mark_as_built
from airflow_lineage_provider.dagbag.project import Project
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.report import demo as report

log = logging.getLogger(__name__)

DAGS = ("csv_load", "orders", "mistakes")

# Airflow's start makes a million objects, and none is garbage. Collecting them takes a third of its time.
_AIRFLOW = "import gc; gc.set_threshold(200_000, 50, 50); from airflow.__main__ import main; main()"
# One process runs all the commands, so that Airflow is imported once. Exit code 1 only reports findings.
_COMMANDS = """
import sys
from contextlib import redirect_stdout
from airflow_lineage_provider.cli.main import main

for name, _, command in (each.partition(": ") for each in sys.argv[1:]):
    with open(f"{name}.json", "w", encoding="utf-8") as file, redirect_stdout(file):
        if main([*command.split(), "--format=json"]) > 1:
            sys.exit(2)
"""


def demo(home: File | None = None) -> Answer:
    home = _new_home(home)
    events, database = home / "events.jsonl", home / "lineage_catalog.db"
    env = _environment(home, events)

    log.info("Setting up Airflow in %s", home)
    _run(_AIRFLOW, ["db", "migrate"], env)
    with Catalog(str(database), create=True) as catalog:
        import_file(catalog, home / "dags" / "data" / "catalog.yaml")
        for name in DAGS:
            log.info("Running dags/%s.py", name)
            # A task of the last one is blocked, which fails its run.
            _run(_AIRFLOW, ["dags", "test", f"lineage_{name}"], env, may_fail=name == "mistakes")
        log.info("Running dags/board.py under capture")
        _run(_AIRFLOW, ["dags", "test", "board"], env | {"AIRFLOW__LINEAGE_PROVIDER__CAPTURE": "True"})
        loads = [activity.result for activity in catalog.history.activity("load")]

    log.info("Asking about the whole team")
    _propose_renames(home)
    commands = {
        "check": f"check --catalog {database.name} {events.name}",
        # The listener has repaired the events, so only the DAG files still have mistakes to mend.
        "report": f"check --catalog {database.name} --dags dags --html report.html",
    } | {name: f"{command} --html {name}.html" for name, command in report.TEAM_COMMANDS.items()}
    _run(_COMMANDS, [f"{name}: {command}" for name, command in commands.items()], env)
    answers = {name: json.loads((home / f"{name}.json").read_bytes()) for name in commands}
    emitted = [json.loads(line) for line in events.read_bytes().splitlines()]
    document = report.document(loads, emitted, answers["check"])
    document |= {name: answers[name] for name in report.TEAM_COMMANDS}
    document |= {"events": str(events), "report": str(home / "report.html")}
    document["pages"] = {name: str(home / f"{name}.html") for name in report.TEAM_COMMANDS}
    return Answer(lambda: document, text=lambda: report.lines(document))


def _propose_renames(home: Path) -> None:
    """Copies of the DAGs, in which a column is renamed in a task and in a dbt model."""
    proposed = Path(shutil.copytree(home / "dags", home / "proposed"), "orders.py")
    proposed.write_text(proposed.read_text().replace('"amount"', '"total"'))
    # The manifest gets what `dbt compile` would give it.
    shop = Path(shutil.copytree(home / "shop", home / "shop-proposed"), "dbt")
    for file in (shop / "models" / "revenue.sql", shop / "manifest.json"):
        file.write_text(file.read_text().replace("as amount", "as gross"))
    for project in (Project.of(home / name / "dags") for name in ("shop", "shop-proposed")):
        mark_as_built(next(dbt_projects(project, may_build=False)), project)


def _new_home(folder: File | None) -> Path:
    home = Path(folder).expanduser().absolute() if folder else Path(tempfile.mkdtemp(prefix="lineage-demo-"))
    if home.exists() and any(home.iterdir()):
        raise LineageError(f"{home} is not empty. Give a new folder, so that the demo overwrites nothing.")
    package = Path(__file__).parents[2]
    # A wheel has them inside the package, and a checkout beside it.
    examples = package / "example_dags"
    if not examples.is_dir():
        examples = package.parent / "example_dags"
    shutil.copytree(examples / "data", home / "dags" / "data")
    shutil.copytree(examples / "dbt_shop", home / "shop", copy_function=shutil.copy)
    for name in DAGS:
        shutil.copy(examples / f"{name}.py", home / "dags")
    shutil.copy(examples / "acme" / "dags" / "board.py", home / "dags")
    # That DAG starts psql, and the demo has no database.
    shutil.copytree(examples / "acme" / "bin", home / "bin")
    (home / "bin" / "psql").chmod(0o755)
    return home


def _environment(home: Path, events: Path) -> dict[str, str]:
    """Nothing of the user's own Airflow or OpenLineage set-up reaches the demo."""
    transport = {"type": "file", "log_file_path": str(events), "append": True}
    users = ("AIRFLOW", "_AIRFLOW", "OPENLINEAGE")
    return {name: value for name, value in os.environ.items() if not name.startswith(users)} | {
        "PATH": os.pathsep.join(map(str, [home / "bin", Path(sys.executable).parent, *os.get_exec_path()])),
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__OPENLINEAGE__NAMESPACE": "demo",
        "AIRFLOW__OPENLINEAGE__TRANSPORT": json.dumps(transport),
        # The default of 10 s drops events on a busy machine.
        "AIRFLOW__OPENLINEAGE__EXECUTION_TIMEOUT": "120",
    }


def _run(program: str, arguments: list[str], env: dict[str, str], *, may_fail: bool = False) -> None:
    """Run Python code in the home, and keep what it prints in a log there."""
    home = Path(env["AIRFLOW_HOME"])
    command = [sys.executable, "-c", program, *arguments]
    with (home / "demo.log").open("ab") as file:
        code = subprocess.call(command, cwd=home, env=env, stdin=subprocess.DEVNULL, stdout=file, stderr=file)
    if code not in ((0, 1) if may_fail else (0,)):
        raise LineageError(f"A step of the demo failed. Its output is at the end of {home / 'demo.log'}.")
