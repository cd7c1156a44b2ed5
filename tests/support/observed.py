"""Makes runs and OpenLineage events for the tests of recorded lineage."""

from datetime import UTC, datetime, timedelta

from airflow_lineage_provider.model import DatasetId, Finding, Job, Location, Observation, Run
from tests.support.mappings import DB

START = datetime(2025, 3, 1, tzinfo=UTC)
STAMP = {"_producer": "https://example.com/p", "_schemaURL": "https://example.com/s"}


def named(namespace, name, **facets):
    return {
        "namespace": namespace,
        "name": name,
        "facets": {key: STAMP | each for key, each in facets.items()},
    }


def table(name):
    return DatasetId(DB, f"shop.public.{name}")


def seen(hour, reads="", writes="", state="success", faults="", task="load", dag="orders", **run):
    """A task's run at that hour. Tables, and the tables that have a finding, are separated by spaces."""
    inputs, outputs = (tuple(map(table, names.split())) for names in (reads, writes))
    job = Job(
        f"{dag}.{task}",
        inputs,
        outputs,
        owners=("ann",),
        origin="task",
        namespace="default",
        dag=dag,
        task=task,
    )
    finding = Finding("missing-port", "warning", "it has no port", "add it")
    findings = tuple(finding.at(Location(position="outlets[0]"), table(name)) for name in faults.split())
    at = START + timedelta(hours=hour)
    return Observation(
        job, Run(f"run{hour}", state, at, **{"is_whole": True, "is_checked": True} | run), findings
    )


def event(kind, inputs=(), outputs=(), job="etl", run="run", hour=0, **job_facets):
    """A dataset is a table's name, or its JSON."""
    sides = {
        side: [
            {"namespace": DB, "name": table(each).name} if isinstance(each, str) else each
            for each in datasets
        ]
        for side, datasets in (("inputs", inputs), ("outputs", outputs))
    }
    return {
        "eventType": kind,
        "eventTime": (START + timedelta(hours=hour)).isoformat(),
        "run": {"runId": run},
        "job": {"namespace": "spark", "name": job, "facets": job_facets},
        **sides,
    }


def short(job):
    """An exported job's tables, as `a,b>c`."""
    return ">".join(
        ",".join(each["name"].rpartition(".")[2] for each in job[side]) for side in ("inputs", "outputs")
    )
