"""`airflow-lineage load` beside the script that a user would write, each as a whole process.

    python -m benchmarks.load [ratio] [file] [reload] [hourly] [million] [sql] [http] [--once]

Every row has two datasets of its own, a description and SQL. Ours is the median of three runs.
`ratio` is the first load alone, with the script run between two of ours. `reload` is `file` without the
script.
"""

import csv
import json
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.measure import COMMAND, Run, measure

TARGET = 8
LATENCY = 0.02
SOURCE = "postgres://orders-db:5432"
LARGE_SQL = "insert into b select id, total from a where id > 1;\n" * 65_400


class SlowBackend(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(LATENCY)
        self.wfile.write(b"HTTP/1.1 201 Created\r\nContent-Length: 0\r\n\r\n")


class Server(ThreadingHTTPServer):
    request_queue_size = 128


def mapping_file(folder: str, rows: int, more_sql: str = "", edited: int = -1) -> Path:
    path = Path(folder, f"{rows}.csv")
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        fields = ("TYPE", "CONN", "DB", "SCHEMA", "TABLE")
        writer.writerow(
            [*(f"{s}_{f}" for s in ("SOURCE", "TARGET") for f in fields), "DESCRIPTION", "EXPRESSION"]
        )
        for n in range(rows):
            source = ("Table", SOURCE, "shop", f"region_{n % 50}", f"orders_{n}")
            target = ("Table", "snowflake://acme-prod", "ANALYTICS", f"REGION_{n % 50}", f"ORDERS_{n}")
            sql = f"INSERT INTO ORDERS_{n} SELECT id, customer_id, amount FROM orders_{n} WHERE amount > 0"
            description = f"{'Hourly' if n == edited else 'Nightly'} copy of the orders of shop {n}"
            writer.writerow([*source, *target, description, more_sql + sql])
    return path


def load(file: Path, folder: str, sent: int, url: str | None = None) -> Run:
    options = ["--instance-id=benchmark", f"--catalog={folder}/catalog.db", "--format=json"]
    run = measure(COMMAND, "load", file, *options, "--events", url or f"{folder}/events")
    assert json.loads(run.output)["events"] == {"sent": sent, "pending": 0}
    return run


def medians(trial: Callable[[str], list[Run]], times: int) -> list[Run]:
    trials = []
    for _ in range(times):
        with tempfile.TemporaryDirectory() as folder:
            trials.append(trial(folder))
    return [sorted(runs)[times // 2] for runs in zip(*trials, strict=True)]


def reloads(file: Path, folder: str) -> list[Run]:
    """A first load into a new catalog, a reload of the same bytes, and one of the same rows saved again."""
    runs = [load(file, folder, 2 * int(file.stem)), load(file, folder, 0)]
    with file.open("a") as text:
        text.write("\n")
    return [*runs, load(file, folder, 0)]


def edit_after_sync(rows: int, folder: str) -> list[Run]:
    """A first load whose sources are crawled, and a load of one edited row after the crawl has changed."""

    def sync(tables: int) -> None:
        assets = [f"shop.region_{n % 50}.orders_{n}" for n in range(tables)]
        crawl = {"name": "orders", "type": "postgres", "namespace": SOURCE, "assets": assets}
        Path(folder, "crawl.json").write_text(json.dumps({"connections": [crawl]}))
        measure(COMMAND, "catalog", "import", f"{folder}/crawl.json", f"--catalog={folder}/catalog.db")

    sync(rows)
    first = load(mapping_file(folder, rows), folder, 2 * rows)
    sync(rows + 1)
    return [first, load(mapping_file(folder, rows, edited=7), folder, 2)]


def share(title: str, run: Run, first: Run, target: float) -> None:
    print(
        f"{title}: {run.seconds:.1f} s, {run.seconds / first.seconds:.2f} of a first load (target {target}); "
        f"in CPU time {run.cpu_seconds:.1f} s, {run.cpu_seconds / first.cpu_seconds:.2f}"
    )


def compare(title: str, run: Run, baseline: Run, target: int) -> None:
    print(
        f"{title}: {run.seconds:.1f} s against {baseline.seconds:.1f} s, "
        f"{baseline.seconds / run.seconds:.1f}x (target {target}x); in CPU time {run.cpu_seconds:.1f} s "
        f"against {baseline.cpu_seconds:.1f} s, {baseline.cpu_seconds / run.cpu_seconds:.1f}x"
    )


def ratio(folder: str) -> None:
    file = mapping_file(folder, 100_000)

    def first(new: str) -> list[Run]:
        return [load(file, new, 200_000)]

    (before,) = medians(first, 1)
    baseline = measure("benchmarks.load_baseline", file, f"{folder}/script-events")
    (after,) = medians(first, 1)
    for title, run in (("before", before), ("after", after)):
        compare(f"100,000 rows to a file, {title} the script", run, baseline, TARGET)


def large_sql() -> None:
    def trial(rows: int, folder: str) -> list[Run]:
        return reloads(mapping_file(folder, rows, LARGE_SQL), folder)

    small, large = (medians(partial(trial, rows), 1) for rows in (25, 250))
    print(
        f"25 and 250 rows of 3.4 MB of SQL: {small[0].cpu_seconds:.1f} and {large[0].cpu_seconds:.1f} s "
        f"of CPU, {large[0].cpu_seconds / small[0].cpu_seconds:.1f} times (target 12); "
        f"at most {max(run.megabytes for run in large):.0f} MB to load or reload (target 500)"
    )


def main(parts: list[str], times: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if "ratio" in parts:
            ratio(folder)
        if {"file", "reload", "million"} & set(parts):
            file = mapping_file(folder, 100_000)
            first, reload, resave = medians(partial(reloads, file), times)
            print(
                f"100,000 rows: {first.seconds:.1f} s, {first.cpu_seconds:.1f} s of CPU, "
                f"{first.megabytes:.0f} MB (target 300)"
            )
            share("Unchanged", reload, first, 0.35)
            share("Same rows, saved again", resave, first, 0.35)
        if "file" in parts:
            baseline = measure("benchmarks.load_baseline", file, f"{folder}/events")
            compare("100,000 rows to a file", first, baseline, TARGET)
        if "hourly" in parts:
            crawled, edited = medians(partial(edit_after_sync, 100_000), times)
            share("One edited row after a sync", edited, crawled, 0.35)
        if "million" in parts:
            (large,) = medians(lambda new: [load(mapping_file(new, 1_000_000), new, 2_000_000)], 1)
            print(
                f"1,000,000 rows: {large.seconds:.1f} s, {large.seconds / first.seconds:.1f} times 100,000 "
                f"(target 12), {large.megabytes:.0f} MB (target 1,000)"
            )
        if "sql" in parts:
            large_sql()
        if "http" in parts:
            with Server(("127.0.0.1", 0), SlowBackend) as server:
                threading.Thread(target=server.serve_forever, daemon=True).start()
                file, url = mapping_file(folder, 2000), f"http://127.0.0.1:{server.server_port}"
                (run,) = medians(lambda new: [load(file, new, 4000, url)], times)
                compare("2,000 rows over HTTP", run, measure("benchmarks.load_baseline", file, url), 8)
                server.shutdown()


if __name__ == "__main__":
    named = [word for word in sys.argv[1:] if word != "--once"]
    main(named or ["file", "hourly", "million", "sql", "http"], 1 if "--once" in sys.argv else 3)
