"""This package installed as a user would have it, and what its demo must report."""

import json
import subprocess

from tests.support.airflow import Airflow
from tests.support.services import ROOT, unavailable

ACCOUNT = {
    "rows loaded and events sent": {"crm": (1, 2), "finance": (2, 2)},
    "linked": {
        "events.order-events",
        "glue.sales.orders",
        "glue.sales.refunds",
        "lake.acme-lake/exports/customers.csv",
        "lakehouse.marts.daily_sales",
        "warehouse.prod.finance.revenue",
        "warehouse.prod.public.customers",
        "warehouse.prod.public.orders",
    },
    "unlinked": {
        "arn:aws:glue:eu-west-1:123456789012/table/sales/refund": "no_asset",
        "pubsub/subscription:acme-prod:order-audit": "format",
    },
    "repaired errors": {"glue-fused-arn", "redshift-jdbc-namespace"},
    "blocked": [("lineage_mistakes.invoice", "placeholder")],
    "captured": {
        "shop.reports.board.day": "shop.mart.revenue.day",
        "shop.reports.board.eur": "shop.mart.revenue.amount",
    },
    "coverage": 71.4,
    "impact": {"prod.finance.revenue": ["revenue"], "marts.daily_sales": None, "table/sales/refunds": None},
    "breaking": [("prod.public.orders", "amount")],
    "broken by dbt": ([("shop.mart.revenue", "amount", job) for job in ("board.publish", "shop.export")], []),
}


def built(name):
    """The `bin` folder of one of the Makefile's environments."""
    folder = ROOT / ".venvs" / name / "bin"
    if not folder.is_dir():
        unavailable(f".venvs/{name} is absent; run `make environments`")
    return folder


def output(*command, cwd):
    done = subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def uv(*args, cwd):
    output(built("tools") / "uv", *args, cwd=cwd)


class Installation:
    """A new environment with only what the package itself asks for, in which the demo has run."""

    def __init__(self, folder, requirement, airflow_version):
        self.folder, self.bin, self.home = folder, folder / "venv" / "bin", folder / "demo"
        # The checkout in the same version of Airflow, and the home that the demo leaves.
        self.airflow = Airflow(folder / "server", built(f"airflow-{airflow_version}"))
        self.airflow.env["AIRFLOW_HOME"] = str(self.home)
        uv("venv", "venv", "--python", self.airflow.bin / "python", cwd=folder)
        pins = ROOT / "requirements" / f"airflow-{airflow_version}.txt"
        uv("pip", "install", requirement, "--constraint", pins, "--python", self.bin / "python", cwd=folder)
        self.demo = json.loads(self.run("airflow-lineage", "demo", "--home", self.home, "--format=json"))

    def run(self, program, *args):
        return output(self.bin / program, *args, cwd=self.folder)


def account(demo):
    return {
        "rows loaded and events sent": {
            load["owner"]: (load["rows"], load["events"]["sent"]) for load in demo["loads"]
        },
        "linked": {each["asset_uid"] for each in demo["linked"]},
        "unlinked": {each["dataset"]: each["reason"] for each in demo["unlinked"]},
        "repaired errors": {each["code"] for each in demo["repaired"] if each["severity"] == "error"},
        "blocked": [(each["task"], each["code"]) for each in demo["blocked"]],
        "captured": {each["target"]: each["source"] for each in demo["captured"]},
        "coverage": demo["coverage"]["summary"]["percent"],
        "impact": {each["name"]: each["columns"] for each in demo["impact"]["datasets"]},
        "broken by dbt": (
            [(e["name"], e["column"], job["name"]) for e in demo["dbt"]["breaking"] for job in e["readers"]],
            demo["dbt"]["unknown"],
        ),
        "breaking": [(each["name"], each["column"]) for each in demo["diff"]["breaking"]],
    }
