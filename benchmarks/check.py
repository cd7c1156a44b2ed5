"""`check` beside the first release and jsonschema, and the time to link a dataset as the catalog grows.

    [RUNS=5000] [ROUNDS=5] python -m benchmarks.check [--schema OpenLineage.json] [--release-only]

A run has two events. The first release comes from this repository's history. The schema is the OpenLineage
spec's core one, which is not part of this repository. jsonschema checks only that, with no facet schemas or
formats, which is the fastest way to run it. Times are CPU time.
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from pathlib import Path
from statistics import median
from typing import Any
from uuid import UUID

from jsonschema import Draft202012Validator
from openlineage.client.serde import Serde

from airflow_lineage_provider import datasets
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.cli.main import main as command
from airflow_lineage_provider.linking import Linker
from airflow_lineage_provider.model import Connection
from benchmarks.measure import COMMAND
from tests.support.spec import SHARED_DATA

TARGET_RATIO = 5
FIRST_RELEASE = "234ad25"
ROOT = Path(__file__).parents[1]
RUNS, ROUNDS = int(os.environ.get("RUNS", "5000")), int(os.environ.get("ROUNDS", "5"))
JOBS = (200, RUNS)
LOOK_UPS = 2000
SIZES = (1_000, 100_000, 1_000_000)
CLUSTER = "redshift://etl.us-east-1:5439"
URL = "jdbc:redshift://etl.abc123.us-east-1.redshift.amazonaws.com:5439/prod"
PRODUCER = "https://example.com/benchmark"


def table(number: int) -> dict[str, Any]:
    """One table in ten has a fault."""
    columns = {f"column_{column}": "text" for column in range(10)}
    built = datasets.redshift(
        cluster="etl",
        region="us-east-1",
        database="prod",
        schema="public",
        table=f"t{number}",
        fields=columns,
    )
    return Serde.to_dict(built) | ({} if number % 10 else {"namespace": URL})


def events(runs: int, jobs: int) -> Iterator[dict[str, Any]]:
    """Each job reads two tables and writes one, and reports a new row count on every run."""
    tables = [table(number) for number in range(jobs + 2)]
    facet = {"_producer": PRODUCER, "_schemaURL": PRODUCER}
    for run in range(runs):
        job = run % jobs
        statistics = {"outputFacets": {"outputStatistics": facet | {"rowCount": run}}}
        for kind, more in (("START", {}), ("COMPLETE", statistics)):
            yield {
                "eventType": kind,
                "eventTime": "2025-03-01T00:00:00Z",
                "producer": PRODUCER,
                "schemaURL": PRODUCER,
                "run": {"runId": str(UUID(int=run))},
                "job": {"namespace": "airflow", "name": f"job_{job}"},
                "inputs": tables[job : job + 2],
                "outputs": [tables[job + 2] | more],
            }


def write_events(path: Path, runs: int, jobs: int) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps(event) + "\n" for event in events(runs, jobs))
    return path


def seconds(work: Callable[..., object], *args: object) -> float:
    start = time.process_time()
    work(*args)
    return time.process_time() - start


def check(path: Path) -> None:
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
        assert command(["check", str(path), "--format", "json"]) == 1


def validate(path: Path, schema: Path) -> None:
    validator = Draft202012Validator(json.loads(schema.read_text()))
    with path.open() as file:
        assert all(validator.is_valid(json.loads(line)) for line in file)


def whole_process(code: Path, path: Path) -> tuple[float, str]:
    """The seconds and the summary of the command, as the package in that folder runs it."""
    environment = os.environ | {"PYTHONPATH": str(code), "PYTHONDONTWRITEBYTECODE": ""}
    arguments = [sys.executable, "-m", COMMAND, "check", str(path), "--format", "json"]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(arguments, cwd=code, env=environment, capture_output=True, check=False)
    after = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    assert done.stdout, done.stderr
    return after - before, str(json.loads(done.stdout)["summary"])


def beside_first_release(folder: Path) -> None:
    archive = subprocess.check_output(["git", "archive", FIRST_RELEASE, "airflow_lineage_provider"], cwd=ROOT)
    subprocess.run(["tar", "x"], input=archive, cwd=folder, check=True)
    for code in (ROOT, folder):
        whole_process(code, write_events(folder / "warm.jsonl", 1, 1))
    for jobs in JOBS:
        path = write_events(folder / "events.jsonl", RUNS, jobs)
        times: dict[Path, list[float]] = {ROOT: [], folder: []}
        summaries = set()
        for number in range(ROUNDS):
            for code in (ROOT, folder) if number % 2 else (folder, ROOT):
                took, summary = whole_process(code, path)
                times[code].append(took)
                summaries.add(summary)
        assert len(summaries) == 1, summaries
        today, first = median(times[ROOT]), median(times[folder])
        print(
            f"{2 * RUNS:,} events of {jobs:,} jobs: {today:.2f} s, and {first:.2f} s at {FIRST_RELEASE}: "
            f"{today / first:.2f} times (target 1)"
        )


def throughput(folder: Path, schema: Path) -> None:
    check(write_events(folder / "warm.jsonl", 1, 1))
    for jobs in JOBS:
        path = write_events(folder / "events.jsonl", RUNS, jobs)
        ours, theirs = seconds(check, path), seconds(validate, path, schema)
        print(
            f"{2 * RUNS:,} events of {jobs:,} jobs: check {2 * RUNS / ours:,.0f} a second, "
            f"jsonschema {2 * RUNS / theirs:,.0f}: {theirs / ours:.1f} times (target {TARGET_RATIO})"
        )


def memory(folder: Path) -> None:
    for runs in (2 * RUNS, 6 * RUNS):
        path = write_events(folder / "events.jsonl", runs, 20)
        tracemalloc.start()
        check(path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(
            f"a file of {path.stat().st_size / 1e6:,.0f} MB: peak {peak / 1e6:,.0f} MB (target: about flat)"
        )


def correlation(folder: Path, size: int) -> None:
    with Catalog(str(folder / f"{size}.db"), create=True) as catalog:
        connection = Connection("dw", "redshift", properties={"redshift.url": URL}, crawled=True)
        catalog.inventory.replace(connection, (f"prod.s{n % 100}.t{n}" for n in range(size)))
        numbers = random.Random(0).choices(range(size), k=LOOK_UPS)
        with catalog.snapshot():
            linker = Linker(catalog.inventory)

            def link_all(ending: str, status: str) -> None:
                for n in numbers:
                    assert (
                        linker.link({"namespace": CLUSTER, "name": f"s{n % 100}.t{n}{ending}"}).status
                        == status
                    )

            found, missing = seconds(link_all, "", "linked"), seconds(link_all, "x", "unlinked")
    print(
        f"{size:>9,} assets: {1000 * found / LOOK_UPS:.2f} ms to link a dataset, "
        f"{1000 * missing / LOOK_UPS:.2f} ms to find its near miss (target: flat)"
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    default = SHARED_DATA / "openlineage-spec" / "OpenLineage.json"
    parser.add_argument("--schema", type=Path, default=default, help="default: the one that the tests use")
    parser.add_argument("--release-only", action="store_true", help="only compare with the first release")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["AIRFLOW_HOME"] = folder
        beside_first_release(Path(folder))
        if options.release_only:
            return
        if options.schema.exists():
            throughput(Path(folder), options.schema)
        else:
            print("Give --schema OpenLineage.json to compare with jsonschema.")
        memory(Path(folder))
        for size in SIZES:
            correlation(Path(folder), size)


if __name__ == "__main__":
    main()
