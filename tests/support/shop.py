"""A small shop's catalog, events and stored lineage, for the tests of what people look at."""

import json
from uuid import NAMESPACE_URL, uuid5

from airflow_lineage_provider.check.inspection import inspect_changes
from airflow_lineage_provider.graph import GraphDiff
from airflow_lineage_provider.ingest.result import IngestResult
from airflow_lineage_provider.model import ColumnEdge, DatasetId, DatasetRecord, Job, LineageSource
from airflow_lineage_provider.model.keys import owned_job_key

HOSTILE = "</script><script>alert(1)</script><img src=x onerror=alert(2)>\"'[red]<!--"

REDSHIFT = "redshift://etl.eu-west-1:5439"
ENDPOINT = "jdbc:redshift://etl.abc123.eu-west-1.redshift.amazonaws.com:5439/prod"
CONNECTIONS = [
    {
        "name": "warehouse",
        "type": "redshift",
        "properties": {"redshift.url": ENDPOINT},
        "assets": [f"prod.public.{table}" for table in ("orders", "customers", "revenue", "churn")],
    },
    {"name": "lake", "type": "s3", "assets": ["lake/raw/orders"]},
    {
        "name": "glue-eu",
        "type": "glue",
        "properties": {"aws.region": "eu-west-1", "aws.account.id": "123456789012"},
        "assets": ["finance.daily_revenue"],
    },
]
REVENUE_SQL = """INSERT INTO revenue
SELECT o.day, c.region, sum(o.amount)
FROM orders o
JOIN customers c ON c.id = o.customer_id
GROUP BY 1, 2"""


def facet(**fields):
    return {"_producer": "https://example.com", "_schemaURL": "https://example.com", **fields}


def dataset(namespace, name, **columns):
    fields = [{"name": column, "type": kind} for column, kind in columns.items()]
    return {
        "namespace": namespace,
        "name": name,
        "facets": {"schema": facet(fields=fields)} if fields else {},
    }


def task_event(dag, task, inputs, outputs, sql=None):
    return {
        "eventType": "COMPLETE",
        "eventTime": "2025-03-01T06:00:00Z",
        "producer": "https://example.com",
        "schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",
        "run": {
            "runId": str(uuid5(NAMESPACE_URL, f"{dag}.{task}")),
            "facets": {"airflow": facet(dag={"dag_id": dag}, task={"task_id": task})},
        },
        "job": {
            "namespace": "default",
            "name": f"{dag}.{task}",
            "facets": {"sql": facet(query=sql)} if sql else {},
        },
        "inputs": inputs,
        "outputs": outputs,
    }


def events():
    """Four datasets link, two do not, and one is out of scope."""
    orders = dataset(REDSHIFT, "prod.public.orders", id="bigint", customer_id="bigint", amount="numeric")
    customers = dataset(REDSHIFT, "prod.public.customers")
    revenue = dataset(REDSHIFT, "prod.public.revenue", day="date", region="varchar", amount="numeric")
    daily = dataset("arn:aws:glue:us-east-1:123456789012", "table/finance/daily_revenue")
    ends = [
        task_event("orders", "load_orders", [dataset("s3://lake", "raw/orders")], [orders]),
        task_event(
            "orders", "copy_customers", [dataset("postgres://crm:5432", "crm.public.people")], [customers]
        ),
        task_event("finance", "build_revenue", [orders, customers], [revenue], REVENUE_SQL),
        task_event("finance", "publish", [revenue], [daily]),
        task_event("finance", "score_churn", [customers], [dataset(ENDPOINT, "prod.public.churn")]),
    ]
    return [end | {"eventType": kind} for end in ends for kind in ("START", "COMPLETE")]


def write_json(path, value):
    path.write_text(json.dumps(value))
    return path


def table(name):
    return DatasetId(REDSHIFT, f"prod.public.{name}")


def step(name, inputs, outputs, **fields):
    """A process between tables, whose names are separated by spaces."""
    return Job(name, tuple(map(table, inputs.split())), tuple(map(table, outputs.split())), **fields)


def processes():
    amount = ColumnEdge(table("orders"), "amount", table("revenue"), "total")
    return [
        step("clean orders", "raw_orders", "orders"),
        step("build revenue", "orders customers", "revenue", sql=REVENUE_SQL, columns=(amount,)),
        step("score churn", "customers", "churn"),
        step("export revenue", "revenue", "export"),
    ]


def store(catalog, wanted, owner="etl", dag_id=None, dry_run=False):
    """Makes these an owner's processes, as a load does, and returns that load's result."""
    result = IngestResult("mappings.csv", owner, len(wanted), GraphDiff(), dry_run=dry_run)
    refs = {ref: None for process in wanted for ref in process.inputs + process.outputs}
    with catalog.unit_of_work(LineageSource(owner, dag_id=dag_id), result.changes, dry_run=dry_run) as work:
        kept = {owned_job_key(owner, process.name) for process in wanted}
        gone = [key for key in work.stored.active_keys() if key not in kept]
        work.put_datasets(map(DatasetRecord, refs))
        work.put_jobs(wanted)
        work.deprecate_jobs(gone)
        work.release(record for record in work.stored.datasets() if record.id not in refs)
    return result


def inspected(result, catalog):
    return inspect_changes(catalog, result.source, result.stored_changes)
