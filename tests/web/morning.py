"""A real Airflow behind a path prefix, after a night in which tasks failed and were cleared."""

import shutil
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.exchange.importing import import_file
from airflow_lineage_provider.cli.main import main
from airflow_lineage_provider.model import (
    Activity,
    ColumnEdge,
    DatasetRecord,
    LineageSource,
    RejectedEvent,
    TaskRun,
)
from airflow_lineage_provider.model.keys import dataset_key
from tests.support import fab, shop
from tests.support.api_server import api_server
from tests.support.mappings import csv_text, row
from tests.support.observed import event
from tests.support.scheduler import Deployment
from tests.support.services import ROOT

SECRETS = ("payroll", "salaries", "hilda", "by-hand", "bonuses", "hired", "gross_pay", "archive")
"""What the user who may read only `orders` must never see."""


def key(name):
    return dataset_key(shop.table(name))


@contextmanager
def morning(airflow):
    """Gives a `Deployment`, with the path of its `catalog`."""
    home = airflow.home
    catalog = home / "lineage.db"
    airflow.env |= fab.ENV | {
        "AIRFLOW__LINEAGE_PROVIDER__CATALOG": str(catalog),
        "AIRFLOW__CORE__PARALLELISM": "2",
        "PYTHONPATH": str(ROOT),
    }
    _write_inputs(home, catalog)
    shutil.copy(Path(__file__).parent / "dags" / "teams.py", airflow.dags)
    for command in (
        [airflow.bin / "python", "-m", fab.__name__],
        airflow.command("dags", "reserialize"),
    ):
        done = subprocess.run(command, env=airflow.environment(), capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    with api_server(airflow, "/airflow") as server:
        deployment = Deployment(airflow, server)
        with deployment.service("scheduler", "--skip-serve-logs"):
            _run_and_clear(deployment)
        _store_the_rest(catalog)
        _ingest_events(home, catalog)
        deployment.catalog = catalog
        yield deployment


def _write_inputs(home, location):
    shop.write_json(home / "shop.json", shop.events())
    for name in "good.json", "once.json":
        shop.write_json(home / name, shop.events()[:2])
    shop.write_json(home / "flaky.json", shop.dataset(shop.ENDPOINT, "prod.public.ordrs", id="bigint"))
    rows = [
        row(
            "prod.public.orders",
            f"prod.public.{name}",
            "warehouse",
            SOURCE_COLUMN="amount",
            TARGET_COLUMN="total",
        )
        for name in ("revenue", "lost", "gone")
    ]
    (home / "rows.csv").write_text(csv_text(rows))
    archive = {"name": "cold", "type": "postgres", "assets": ["old.public.archive"]}
    archive["columns"] = {"old.public.archive": [{"name": "total", "type": "numeric"}]}
    with Catalog(str(location), create=True) as catalog:
        import_file(
            catalog, shop.write_json(home / "catalog.json", {"connections": [*shop.CONNECTIONS, archive]})
        )


def _run_and_clear(deployment):
    """One check is mended, another and the load lose their files, and then all three are cleared."""
    home = deployment.airflow.home
    for dag_id in ("orders", "payroll"):
        deployment.start(dag_id)
    deployment.wait_for(lambda: len(deployment.finished_runs()) == 2, "the runs")
    shutil.copy(home / "good.json", home / "flaky.json")
    for name in "rows.csv", "once.json":
        (home / name).unlink()
    run = deployment.tasks()["orders.check"]["dag_run_id"]
    cleared = {
        "task_ids": ["check", "vanished", "load"],
        "dag_run_id": run,
        "only_failed": False,
        "dry_run": False,
    }
    deployment.api("dags/orders/clearTaskInstances", "POST", **cleared)
    deployment.wait_for(lambda: len(deployment.finished_runs()) == 2, "the cleared tasks")
    failed = {name for name, task in deployment.tasks().items() if task["state"] != "success"}
    expected = {"orders.mapped[0]", "orders.vanished", "orders.load", "payroll.check", "payroll.load"}
    assert failed == expected, deployment.logs()["scheduler.log"]


def _ingest_events(home, location):
    """Two runs of a Spark job, of which the later no longer reads `old`."""
    runs = [
        event("COMPLETE", [read], ["out"], run=read, hour=hour) for hour, read in enumerate(["old", "new"])
    ]
    assert (
        main(
            ["catalog", "ingest", str(shop.write_json(home / "spark.json", runs)), "--catalog", str(location)]
        )
        == 0
    )


def _store_the_rest(location):
    """What is quicker stored than run: a shared receiver, the command line's load, a hub and rejections."""
    now, table = datetime.now(UTC), shop.table
    with Catalog(str(location)) as catalog:
        pay = ColumnEdge(table("revenue"), "total", table("hired"), "gross_pay")
        for dag, job in (
            ("orders", shop.processes()[1]),
            (
                "payroll",
                shop.step("hire", "revenue", "hired", sql="SELECT total AS gross_pay", columns=(pay,)),
            ),
        ):
            with catalog.unit_of_work(LineageSource("receiver", "receiver", dag_id=dag)) as work:
                work.put_datasets(map(DatasetRecord, job.datasets))
                work.put_jobs([job])
        readers = [
            shop.step(f"report {n:04}", "hub", f"t{n:04}", owners=(f"team{n % 3}",)) for n in range(1500)
        ]
        shop.store(catalog, [shop.step(shop.HOSTILE, "customers", "bonuses"), *readers], "by-hand")
        for kind in ("check", "load"):
            catalog.history.record(
                Activity(kind, TaskRun("payroll", kind, "run"), now, {}, "no salaries"), keep=5
            )
        catalog.history.reject(
            [
                RejectedEvent(f"topic/0/{n}", shop.HOSTILE, "invalid-json", "not JSON", now, "orders")
                for n in range(21)
            ]
            + [RejectedEvent("topic/1/0", "salaries", "invalid-json", "not JSON", now, "payroll")]
            + [RejectedEvent("by-hand.json:1", "bonuses", "invalid-json", "not JSON", now)]
        )
