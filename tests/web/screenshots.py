"""Takes the pictures in docs/, of a made-up shop: `python -m tests.web.screenshots`."""

import json
import os
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from airflow_lineage_provider import Policy, api
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.exchange.importing import import_file
from airflow_lineage_provider.check.collector import DatasetCollector
from airflow_lineage_provider.cli.main import main as command
from airflow_lineage_provider.model import (
    Activity,
    ColumnEdge,
    DatasetId,
    Job,
    Location,
    Observation,
    Run,
    TaskRun,
)
from airflow_lineage_provider.model.history import DayCoverage
from airflow_lineage_provider.model.json import dataset_json
from airflow_lineage_provider.model.keys import dataset_key
from airflow_lineage_provider.report import check, load
from airflow_lineage_provider.validation import validate_json
from benchmarks.view import serving
from tests.support import shop
from tests.support.services import ROOT

NOW = datetime.now(UTC)
OWNERS = {"orders": "data-platform", "crm": "growth", "finance": "finance", "marketing": "growth"}
OTHERS = {
    "raw": DatasetId("s3://lake", "raw/orders"),
    "churn": DatasetId(shop.ENDPOINT, "prod.public.churn"),
    "leads": DatasetId("postgres://crm", "crm.public.leads"),
}
COLUMNS = {"orders": "id customer_id day amount", "revenue": "day region total", "margins": "day margin"}
TASKS = {
    "orders.load": "raw > orders",
    "orders.split_refunds": "orders > refunds",
    "orders.count_stock": "deliveries > stock",
    "crm.import_leads": "leads > customers",
    "crm.score_churn": "customers > churn",
    "finance.build_revenue": "orders customers > revenue",
    "finance.build_margins": "revenue > margins",
    "finance.forecast": "revenue > forecast",
    "finance.close_month": "invoices > ledger",
    "marketing.attribute": "clicks > campaigns",
    "marketing.send_report": ">",
}
EDGES = {
    "finance.build_revenue": ["orders amount revenue total", "customers region revenue region"],
    "finance.build_margins": ["revenue total margins margin"],
}


def dataset(name):
    return OTHERS.get(name) or shop.table(name)


def observation(name, flow):
    dag, task = name.split(".")
    inputs, outputs = (tuple(map(dataset, side.split())) for side in flow.split(">"))
    edges = tuple(
        ColumnEdge(dataset(a), x, dataset(b), y) for a, x, b, y in map(str.split, EDGES.get(name, ()))
    )
    job = Job(name, inputs, outputs, columns=edges, owners=(OWNERS[dag],), origin="task", namespace="shop")
    findings = [
        finding.at(Location(), each)
        for each in job.datasets
        for finding in validate_json(dataset_json(each), Policy())
    ]
    run = Run("daily", "failed" if task == "send_report" else "success", NOW, is_whole=True, is_checked=True)
    return Observation(replace(job, dag=dag, task=task), run, tuple(findings))


def fill(folder, location):
    names = {name for flow in TASKS.values() for name in flow.replace(">", " ").split()} | {"board_pack"}
    warehouse = shop.CONNECTIONS[0] | {
        "assets": [f"prod.public.{name}" for name in names],
        "columns": {f"prod.public.{name}": columns.split() for name, columns in COLUMNS.items()},
    }
    runs = [observation(*each) for each in TASKS.items()]
    with Catalog(location, create=True) as catalog:
        import_file(
            catalog, shop.write_json(folder / "c.json", {"connections": [warehouse, shop.CONNECTIONS[1]]})
        )
        catalog.observed.record(runs)
        loaded = shop.store(catalog, [shop.step("board pack", "revenue", "board_pack")], "bi", "finance")
        results = [("load", "finance", load.document(loaded, limit=0))]
        for dag in OWNERS:
            collector = DatasetCollector(None)
            for each in {each for run in runs if run.job.dag == dag for each in run.job.datasets}:
                collector.add_stored(each, {})
            results.append(("check", dag, check.document(collector.result(catalog))))
        for kind, dag, result in results:
            catalog.history.record(
                Activity(kind, TaskRun(dag, kind, "daily"), NOW, json.loads(json.dumps(result))), 1
            )
    report = api.coverage(catalog=location).json()
    days = [
        DayCoverage(
            NOW.date() - timedelta(age),
            each["dag"],
            each["tasks"],
            0,
            max(each["covered"] - age // (5 + 3 * n), 0),
        )
        for age in range(14)
        for n, each in enumerate(report["dags"])
    ]
    with Catalog(location) as catalog:
        catalog.coverage.store_tasks("report", NOW, report["tasks"])
        catalog.coverage.store_days(days)


def main(folder):
    location = str(folder / "catalog.db")
    os.environ |= {"AIRFLOW_HOME": str(folder), "AIRFLOW__LINEAGE_PROVIDER__CATALOG": location}
    fill(folder, location)
    report, events = folder / "check.html", shop.write_json(folder / "events.json", shop.events())
    connections = shop.write_json(folder / "shop.json", {"connections": shop.CONNECTIONS})
    os.chdir(folder)
    command(["check", events.name, "--catalog", str(connections), "--html", str(report)])
    orders, revenue = (f"d{dataset_key(dataset(name))}" for name in ("orders", "revenue"))
    pictures = {
        "overview": ("{url}/#overview", 660),
        "graph": (f"{{url}}/#explore?node={orders}&side=downstream&at={revenue}", 660),
        "report": (report.as_uri(), 560),
    }
    with serving(None) as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(locale="en-GB")
        for name, (address, height) in pictures.items():
            page.goto("about:blank")
            page.set_viewport_size({"width": 1280, "height": height})
            page.goto(address.format(url=url))
            page.wait_for_selector("main > [aria-busy=false]")
            page.screenshot(path=ROOT / "docs" / f"{name}.png", animations="disabled")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
