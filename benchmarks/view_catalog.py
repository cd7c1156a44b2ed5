"""The catalog of a large team, for `benchmarks.view`: 100,000 jobs, with all that the page shows of them.

The jobs form 20 layers, and one in ten also reads the first table. A fifth were loaded from files. The rest
are tasks of 2,000 DAGs, each with three column edges and a run, and one in twenty has a finding.
"""

import random
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.check.collector import DatasetCollector
from airflow_lineage_provider.ingest.result import IngestResult
from airflow_lineage_provider.model import (
    Activity,
    ColumnEdge,
    Connection,
    DatasetId,
    DatasetRecord,
    Finding,
    Job,
    LineageSource,
    Location,
    Observation,
    RejectedEvent,
    Run,
    TaskRun,
)
from airflow_lineage_provider.model.history import DayCoverage
from airflow_lineage_provider.report import check, load

JOBS = 100_000
LAYER = JOBS // 20
LOADED = JOBS // 5
DAGS = [f"dag{number}" for number in range(2000)]
NAMESPACE = "redshift://etl.us-east-1:5439"
URL = "jdbc:redshift://etl.abc123.us-east-1.redshift.amazonaws.com:5439/prod"
NOW = datetime.now(UTC)


def table(number: int) -> DatasetId:
    return DatasetId(NAMESPACE, f"prod.layer{number // LAYER}.table{number}")


def knot(shape: str, number: int) -> DatasetId:
    return DatasetId(NAMESPACE, f"prod.{shape}.knot{number}")


def fill(catalog: Catalog) -> None:
    """One table in twenty has not been crawled."""
    crawled = (table(number).name for number in range(JOBS + LAYER) if number % 20)
    connection = Connection("warehouse", "redshift", properties={"redshift.url": URL}, crawled=True)
    catalog.inventory.replace(connection, crawled)
    jobs = list(layered())
    loaded = store(catalog, "etl", jobs[:LOADED])
    store(catalog, "knots", list(_knots()))
    runs = [_run_of(number, job) for number, job in enumerate(jobs[LOADED:])]
    catalog.observed.record(runs)
    with catalog.transaction():
        _report_coverage(catalog, (run.job for run in runs))
        _store_results(catalog, loaded)


def layered() -> Iterator[Job]:
    choose = random.Random(1).randrange
    for number in range(JOBS):
        near = number // LAYER * LAYER + (number + choose(1, 50)) % LAYER
        inputs = {number, near} | ({0} if number % 10 == 0 else set())
        output = table(number + LAYER)
        columns = tuple(ColumnEdge(table(number), name, output, name) for name in ("id", "day", "amount"))
        yield Job(f"build {number}", tuple(map(table, sorted(inputs))), (output,), columns=columns)


def store(catalog: Catalog, source: str, jobs: list[Job], dry_run: bool = False) -> IngestResult:
    result = IngestResult("mappings.csv", source, len(jobs), dry_run=dry_run)
    with catalog.unit_of_work(LineageSource(source, dag_id=DAGS[0]), result.changes, dry_run=dry_run) as work:
        work.put_datasets(map(DatasetRecord, {dataset for job in jobs for dataset in job.datasets}))
        work.put_jobs(jobs)
    return result


def _knots() -> Iterator[Job]:
    """Hard shapes to draw. In `full`, jobs read and write whole layers. In `tangled`, edges skip layers."""
    for number in range(25, 125):
        first = number // 25 * 25
        both = tuple(knot("full", n) for n in range(first - 25, first + 25))
        yield Job(f"full {number}", both[:25], both[25:])
    sample = random.Random(1).sample
    for number in range(4, 60):
        inputs = tuple(knot("tangled", n) for n in sample(range(number), 4))
        yield Job(f"tangled {number}", inputs, (knot("tangled", number),))


def _run_of(number: int, job: Job) -> Observation:
    dag, task = DAGS[number % len(DAGS)], f"build{number}"
    job = replace(job, name=f"{dag}.{task}", origin="task", namespace="default", dag=dag, task=task)
    finding = Finding("missing-port", "warning", "the namespace has no port", "add it")
    findings = () if number % 20 else (finding.at(Location(position="outlets[0]"), job.outputs[0]),)
    run = Run("daily", "success", NOW, is_whole=True, is_checked=True)
    return Observation(replace(job, owners=(f"team{number % 50}",)), run, findings)


def _report_coverage(catalog: Catalog, jobs: Iterable[Job]) -> None:
    statuses = random.Random(1).choices(["linked", "unverified", "missing", "broken"], [6, 1, 2, 1], k=JOBS)
    tasks = [
        {"dag": job.dag, "task": job.task, "owners": job.owners, "status": status}
        | {"reason": "it declares no lineage", "next_step": "declare its inlets and outlets"}
        | {"file": f"dags/{job.dag}.py", "line": 10}
        for job, status in zip(jobs, statuses, strict=False)
    ]
    catalog.coverage.store_tasks("coverage", NOW, tasks)
    days = [(NOW.date() - timedelta(days=age), age) for age in range(30)]
    catalog.coverage.store_days(
        [DayCoverage(day, dag, 40, 0, 28 - age // 3) for day, age in days for dag in DAGS]
    )


def _store_results(catalog: Catalog, loaded: IngestResult) -> None:
    """Four runs of a pre-flight in each DAG, a load in every tenth, and a full list of rejected events."""
    collector = DatasetCollector(None)
    for number in range(40):
        collector.add_stored(table(number), {})
    results = {"check": check.document(collector.result(catalog)), "load": load.document(loaded, limit=100)}
    for kind, dags in (("check", DAGS), ("load", DAGS[::10])):
        for run in range(4):
            for dag in dags:
                catalog.history.record(
                    Activity(kind, TaskRun(dag, kind, f"run{run}"), NOW, results[kind]), 20
                )
    catalog.history.reject(
        RejectedEvent(f"topic/0/{n}", "{", "invalid-json", "it is not JSON", NOW, DAGS[0])
        for n in range(10_000)
    )
