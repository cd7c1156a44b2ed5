"""The view of a catalog of 100,000 processes: each request of the page in Airflow, and a load's file.

    python -m benchmarks.view

The processes form 20 layers, and one in ten also reads the same table. Times are CPU time on SQLite, without
Airflow's login. With Playwright and Chromium, it also times opening the file, by the clock.
"""

import json
import random
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.graph_reader import GraphReader
from airflow_lineage_provider.check.inspection import inspect_changes
from airflow_lineage_provider.graph import DIRECTIONS
from airflow_lineage_provider.ingest.result import IngestResult
from airflow_lineage_provider.model import Connection, DatasetId, DatasetRecord, Job, LineageSource
from airflow_lineage_provider.model.keys import dataset_key
from airflow_lineage_provider.report import lineage
from airflow_lineage_provider.report.html import write_load_page
from airflow_lineage_provider.web.catalog_view import CatalogView

PROCESSES = 100_000
LAYER = PROCESSES // 20
OWNERS = 10
URL = "jdbc:redshift://etl.abc123.us-east-1.redshift.amazonaws.com:5439/prod"


def table(number: int) -> DatasetId:
    return DatasetId("redshift://etl.us-east-1:5439", f"prod.layer{number // LAYER}.table{number}")


def processes() -> Iterator[Job]:
    choose = random.Random(1).randrange
    for number in range(PROCESSES):
        near = number // LAYER * LAYER + (number + choose(1, 50)) % LAYER
        inputs = {number, near} | ({0} if number % 10 == 0 else set())
        yield Job(f"build {number}", tuple(map(table, sorted(inputs))), (table(number + LAYER),))


def fill(catalog: Catalog) -> IngestResult:
    """One table in twenty has not been crawled. Returns the result of the last owner's load."""
    crawled = (table(number).name for number in range(PROCESSES + LAYER) if number % 20)
    connection = Connection("warehouse", "redshift", properties={"redshift.url": URL}, crawled=True)
    catalog.mirror.replace(connection, crawled)
    everything, share = list(processes()), PROCESSES // OWNERS
    for number in range(OWNERS):
        own, result = (
            everything[number * share :][:share],
            IngestResult("mappings.csv", f"etl{number}", share),
        )
        with catalog.ledger(LineageSource(result.source, dag_id=f"dag{number}"), result.changes) as ledger:
            ledger.put_datasets(
                map(DatasetRecord, {ref for process in own for ref in process.inputs + process.outputs})
            )
            ledger.put_jobs(own)
    return result


def report(what: str, seconds: float, target: float) -> None:
    print(f"{what:52} {seconds:6.2f} s   target {target:g} s")


def timed(what: str, target: float, work: Callable[[], object]) -> None:
    start = time.process_time()
    json.dumps(work())
    report(what, time.process_time() - start, target)


def open_in_chromium(file: Path) -> None:
    if not (find_spec("playwright") and (program := shutil.which("chromium"))):
        return
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.goto(file.as_uri())
        loaded = page.evaluate("performance.getEntriesByType('navigation')[0].domContentLoadedEventEnd")
        report("open that file in Chromium", loaded / 1000, 2)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Catalog(f"{folder}/catalog.db", create=True) as catalog:
        result, file = fill(catalog), Path(folder, "page.html")
        middle, busy = table(PROCESSES // 2), table(0)
        for who, dags in (("every DAG", None), ("half the DAGs", {f"dag{n}" for n in range(OWNERS // 2)})):
            view = CatalogView(catalog, dags)
            with catalog.snapshot():
                timed(f"{who}: totals", 1, view.inventory)
                timed(f"{who}: first batch, with its graph", 1, lambda view=view: view.batch("", 0))
                timed(f"{who}: a batch from the middle", 1, lambda view=view: view.batch("", 50_000))
                timed(f"{who}: a search", 1, lambda view=view: view.batch("table4242", 0))
                for name, ref in (("a table", middle), ("a table with 10,000 readers", busy)):
                    timed(f"{who}: around {name}", 0.5, lambda v=view, r=ref: v.around("d", dataset_key(r)))

        def tree() -> list[str]:
            browser = GraphReader(catalog)
            found = browser.trace(browser.named(middle.name)[0], DIRECTIONS, 200, None)
            return [line.plain for line in lineage.tree(found)]

        timed("catalog lineage, by name", 1, tree)
        timed(
            "write the file of a load of 10,000 processes",
            5,
            lambda: write_load_page(file, result, inspect_changes(catalog, result.source, result.changes)),
        )
        print(f"{'the size of that file':52} {file.stat().st_size / 1e6:6.2f} MB  target 10 MB")
        open_in_chromium(file)


if __name__ == "__main__":
    main()
