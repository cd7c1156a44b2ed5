"""Adds the catalog of a release to catalogs/. Run it once, when the stored format changes.

Copy the three input files of the last folder to catalogs/FORMAT, then run
`python -m tests.compatibility.write_catalog`. A folder that was released is never written again.
"""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import chdir, closing
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.db.tables import REVISION
from airflow_lineage_provider.model.history import Activity, DayCoverage, TaskRun
from tests.support.cli import COMMAND
from tests.support.observed import seen

CATALOGS = Path(__file__).with_name("catalogs")
LOAD = ("load", "mappings.csv", "--instance-id", "finance", "--workflow-name", "Finance")
RECEIVE = ("receive", "events.jsonl", "--topic-namespace", "kafka://broker:9092")
RETIRED = "Table,shop,shop,public,revenue,,Table,shop,shop,public,legacy,,retired,,\n"


def write(folder):
    def run(*args):
        command = [COMMAND, *args, "--catalog", "catalog.db", "--format", "json"]
        env = os.environ | {"AIRFLOW_HOME": str(Path.cwd())}
        return subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True).stdout

    mappings = Path("mappings.csv")
    lines = mappings.read_text().splitlines(keepends=True)
    run("catalog", "import", "connections.yaml")
    results = {"receive": run(*RECEIVE, "--events", "sent.jsonl")}
    for earlier in ([*lines[:-1], RETIRED], lines[:-1]):
        mappings.write_text("".join(earlier))
        run(*LOAD, "--events", "sent.jsonl")
    mappings.write_text("".join(lines))
    results["load"] = run(*LOAD)  # with no transport, so the last row stays pending
    with Catalog("catalog.db") as catalog:
        catalog.observed.record([seen(1, "a", "b"), seen(2, "b", "c", task="next")])
        mapped = [seen(3, f"in{n}", f"out{n}", task="each", map_index=n, map_length=2) for n in range(2)]
        catalog.observed.record([*mapped, seen(3, "c", "d", task="retired")])
        catalog.gone.update({"orders": ["load", "next", "each"]}, "default", now := datetime.now(UTC))
        reported = {"dag": "orders", "task": "load", "status": "missing", "owners": []}
        catalog.coverage.store_tasks("report", now, [reported])
        catalog.coverage.store_days([DayCoverage(now.date(), "orders", 1, 0, 0)])
        for kind, result in results.items():
            task = TaskRun("finance", kind, "manual")
            catalog.history.record(Activity(kind, task, datetime.now(UTC), json.loads(result)), keep=1)

    with closing(sqlite3.connect("catalog.db")) as database:
        database.execute("VACUUM INTO ?", [str(folder / "catalog.db")])
    (folder / "export.json").write_text(run("catalog", "export"))
    run(*LOAD, "--events", folder / "pending.jsonl")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, chdir(scratch):
        shutil.copytree(CATALOGS / REVISION, scratch, dirs_exist_ok=True)
        write(CATALOGS / REVISION)
