"""The cost of recording tasks and of ingesting events: `python -m benchmarks.record [POSTGRESQL_URL]`.

With the URL of an empty database, it also records from 32 processes during a load of 100,000 rows.
"""

import json
import multiprocessing
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from airflow_lineage_provider.catalog import Catalog
from tests.support.mappings import chain, csv_text
from tests.support.observed import event, seen

COMMAND = [sys.executable, "-m", "airflow_lineage_provider.cli"]
TABLES = " ".join(f"t{number}" for number in range(10)), " ".join(f"u{number}" for number in range(10))


def record(location, hour, task="load"):
    """What the listener does after a task's last event: connect, record and close."""
    with Catalog(location, create=True, wait=2) as catalog:
        catalog.observed.record([seen(hour, *TABLES, task=task)])


def unchanged(location):
    costs = []
    for hour in range(100):
        start = time.process_time()
        record(location, hour)
        costs.append((time.process_time() - start) * 1000)
    print(f"record 20 unchanged datasets: {statistics.median(costs):.1f} ms of CPU")


def one_index(location):
    """Each index has tables of its own, and the second day replaces them."""
    for count in (10, 1000, 10_000):

        def index(day, number, count=count):
            tables = f"shared in{day}_{number}", f"out{day}_{number}"
            return seen(day, *tables, task=f"mapped{count}", map_index=number, map_length=count)

        costs = []
        with Catalog(location, create=True) as catalog:
            catalog.observed.record(index(1, number) for number in range(count))
            for number in range(10):
                start = time.perf_counter()
                catalog.observed.record([index(2, number)])
                costs.append((time.perf_counter() - start) * 1000)
        print(f"record one of {count:,} indexes: {statistics.median(costs):.1f} ms")


def ingest(folder, jobs, runs=10_000):
    schema = {"schema": {"fields": [{"name": f"column{number}", "type": "text"} for number in range(15)]}}
    file = folder / "events.jsonl"
    with file.open("w") as out:
        for number in range(runs):
            job, run = number % jobs, str(uuid.uuid4())
            inputs, outputs = (
                [
                    {"namespace": "postgres://db:5432", "name": f"shop.public.t{job + n}", "facets": schema}
                    for n in side
                ]
                for side in ((0, 1, 2), (3,))
            )
            sql = {"query": f"INSERT INTO t{job + 3} SELECT * FROM t{job} WHERE day = '{number}'"}
            for kind in ("START", "COMPLETE"):
                out.write(json.dumps(event(kind, inputs, outputs, f"job{job}", run, number, sql=sql)) + "\n")
    start = time.perf_counter()
    subprocess.run(
        [*COMMAND, "catalog", "ingest", file, "--catalog", folder / f"{jobs}.db"],
        check=True,
        capture_output=True,
    )
    rate = 2 * runs / (time.perf_counter() - start)
    print(f"ingest {2 * runs:,} events of {jobs:,} jobs: {rate:,.0f} a second")


def record_until(location, number, stop, results):
    waits = []
    while not stop.wait(1):
        start = time.perf_counter()
        record(location, 1, f"p{number}_{len(waits)}")
        waits.append(time.perf_counter() - start)
    results.put(waits)


def during_a_load(folder, url):
    (folder / "rows.csv").write_text(csv_text(chain(100_000)))
    with Catalog(url, create=True) as catalog:
        before = catalog.findings.count_recorded_jobs()
    stop, results = multiprocessing.Event(), multiprocessing.Queue()
    recorders = [
        multiprocessing.Process(target=record_until, args=(url, n, stop, results)) for n in range(32)
    ]
    for recorder in recorders:
        recorder.start()
    start = time.perf_counter()
    load = ["load", folder / "rows.csv", "--instance-id", "etl", "--events", folder / "sent.jsonl"]
    subprocess.run([*COMMAND, *load, "--catalog", url], check=True, capture_output=True)
    took = time.perf_counter() - start
    stop.set()
    waits = [wait for _ in recorders for wait in results.get(timeout=60)]
    with Catalog(url) as catalog:
        kept = catalog.findings.count_recorded_jobs() - before
    print(f"32 processes during a load of {took:.0f} s: {kept:,} of {len(waits):,} records kept")
    print(f"  each took {statistics.median(waits):.2f} s, and the longest {max(waits):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        unchanged(f"{scratch}/catalog.db")
        one_index(f"{scratch}/catalog.db")
        for count in (500, 10_000):
            ingest(Path(scratch), count)
        for postgres in sys.argv[1:]:
            unchanged(postgres)
            one_index(postgres)
            during_a_load(Path(scratch), postgres)
