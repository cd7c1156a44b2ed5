"""Counts the requests of a load into the tests' stand-in for Atlan, at the highest rate that Atlan allows."""

import json
import os
import tempfile
from pathlib import Path

from benchmarks.measure import COMMAND, measure
from tests.delivery.atlan.tenant import CONNECTIONS, ETL, Tenant, row
from tests.support.backend import serving
from tests.support.mappings import csv_text

ROWS = 10_000
TARGET = 1_000


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, serving(Tenant()) as atlan:
        rows = [row(f"ANALYTICS.RAW.ORDERS_{n}", f"ANALYTICS.PUBLIC.ORDERS_{n}") for n in range(ROWS)]
        Path(folder, "rows.csv").write_text(csv_text(rows))
        Path(folder, "connections.json").write_text(json.dumps({"connections": CONNECTIONS}))
        measure(COMMAND, "catalog", "import", "connections.json", "--catalog=catalog.db", cwd=folder)
        env = os.environ | {"AIRFLOW_CONN_ATLAN": atlan.connection(requests_per_minute=400)}
        load = ["load", "rows.csv", "--instance-id=etl", "--catalog=catalog.db", "--format=json"]
        load += ["--atlan-conn-id=atlan", f"--connection={ETL}"]
        for title, options in (
            (f"{ROWS:,} new rows (target {TARGET:,} requests)", []),
            ("The same file (target 0 writes)", []),
            ("The same file, with reconcile", ["--reconcile"]),
        ):
            atlan.requests.clear()
            run = measure(COMMAND, *load, *options, cwd=folder, env=env)
            assert (len(atlan.of_type("Process")), len(atlan.of_type("Table"))) == (ROWS, 2 * ROWS)
            print(
                f"{title}: {len(atlan.requests):,} requests, {len(atlan.writes):,} of them writes, "
                f"{run.seconds:.0f} s, {run.cpu_seconds:.1f} CPU seconds"
            )


if __name__ == "__main__":
    main()
