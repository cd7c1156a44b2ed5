"""What the builders, the loader and the receiver send, as the spec and an independent backend read it."""

import copy
import io
import json
from contextlib import redirect_stdout
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

import pytest
from jsonschema import ValidationError
from referencing.exceptions import Unresolvable

from airflow_lineage_provider.cli.main import main
from airflow_lineage_provider.producer import PRODUCER
from tests.ingest.process_events.events import event, write_lines
from tests.support.mappings import DB, csv_text, row, s3, table

pytestmark = pytest.mark.newest

KEPT = [
    row(
        "orders",
        "revenue",
        PROCESS="sum",
        SOURCE_COLUMN="amount",
        TARGET_COLUMN="total",
        DESCRIPTION="Sums the orders",
        EXPRESSION="select sum(amount) as total from orders",
    ),
    table("SOURCE", "orders") | s3("TARGET", "lake", "exports/orders.csv") | {"PROCESS": "unload"},
]
DROPPED = row("orders", "legacy", PROCESS="copy")
INVOICE = {
    "id": "Invoice",
    "properties": {
        "total": {"type": "number", "description": "With tax", "formula": "net + tax"},
        "buyer": {"type": "object", "properties": {"name": {"type": "string"}}},
    },
}


@dataclass
class Sent:
    events: list
    deprecated_after: datetime


@pytest.fixture(scope="module")
def sent(rentgen, new_airflow, tmp_path_factory):
    """Runs a DAG that also loads a file, receives an event, and loads the file less one row: all to Kafka."""
    folder, airflow = tmp_path_factory.mktemp("sent"), new_airflow()
    airflow.env["AIRFLOW__OPENLINEAGE__TRANSPORT"] = rentgen.transport

    def command(*args):
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(io.StringIO()) as output:
            patch.setenv("AIRFLOW__OPENLINEAGE__TRANSPORT", rentgen.transport)
            main([*map(str, args), "--catalog", str(airflow.home / "lineage_catalog.db"), "--format", "json"])
        assert json.loads(output.getvalue())["events"] == {"sent": 2, "pending": 0}

    (mappings := folder / "mappings.csv").write_text(csv_text([*KEPT, DROPPED]))
    run = airflow.run("shop", Path(__file__).with_name("dags") / "shop.py", MAPPINGS=str(mappings))
    assert set(run.states.values()) == {"success"}, run.log

    about = {"Name": "Billing", "Team": "Payments", "Description": "Bills", "Bounded Context": "Sales"}
    file = write_lines(
        folder / "in.jsonl", [event(reads=["shop.public.revenue"], schemas=[INVOICE], **about)]
    )
    command("receive", file, "--input-namespace", DB, "--topic-namespace", "kafka://broker:9092")

    moment = datetime.now(UTC)
    mappings.write_text(csv_text(KEPT))
    command("load", mappings, "--instance-id", "finance")
    return Sent(rentgen.catch_up(), moment)


def flows(graph):
    """Each read and write, as a pair of names."""

    def name(end):
        return graph["nodes"][f"{end['kind'].lower()}s"][end["id"]]["name"].removeprefix("shop.public.")

    relations = graph["relations"]["inputs"] + graph["relations"]["outputs"]
    return {(name(relation["from"]), name(relation["to"])) for relation in relations}


def schema(graph, name):
    (dataset,) = (node for node in graph["nodes"]["datasets"].values() if node["name"] == name)
    return {field["name"]: field for field in dataset["schema"]["fields"]}


def test_no_event_is_refused(rentgen, sent):
    assert rentgen.refused() == []
    runs = {job["data"]["name"]: job["last_run"]["status"] for job in rentgen.get("jobs")["items"]}
    assert runs == dict.fromkeys({event["job"]["name"] for event in sent.events}, "SUCCEEDED")


def test_each_table_is_one_node_whoever_named_it(rentgen, sent):
    """A builder, a JDBC URL that the listener repaired, a CSV row and a process event."""
    tables = [dataset for dataset in rentgen.datasets() if dataset["location"]["type"].startswith("postgres")]
    assert sorted(dataset["name"] for dataset in tables) == [
        f"shop.public.{name}" for name in ("legacy", "orders", "revenue", "staged")
    ]
    assert len({dataset["location"]["id"] for dataset in tables}) == 1


def test_a_topic_is_traced_through_a_service_a_csv_row_and_two_tasks_to_a_glue_table(rentgen, sent):
    graph = rentgen.lineage("invoices", "UPSTREAM")
    path = ["raw/orders", "shop.stage", "staged", "shop.clean", "orders", "finance.sum", "revenue", "billing"]
    assert flows(graph) == set(pairwise([*path, "invoices"]))
    assert "table/raw/orders" in {node["name"] for node in graph["nodes"]["datasets"].values()}


def test_column_lineage_arrives(rentgen, sent):
    graph = rentgen.lineage("shop.public.revenue")
    (edge,) = graph["relations"]["direct_column_lineage"]
    source, target = (graph["nodes"]["datasets"][edge[end]["id"]]["name"] for end in ("from", "to"))
    assert (source, target) == ("shop.public.orders", "shop.public.revenue")
    assert [column["field"] for column in edge["fields"]["total"]] == ["amount"]


def test_the_schemas_of_a_topic_and_of_a_builder_arrive(rentgen, sent):
    graph = rentgen.lineage("shop.public.revenue")
    invoice = schema(graph, "invoices")
    assert (invoice["total"]["type"], invoice["total"]["description"]) == ("number", "With tax")
    assert [field["name"] for field in invoice["buyer"]["fields"]] == ["name"]
    assert list(schema(graph, "shop.public.orders")) == ["id", "amount"]


def test_a_deprecation_is_a_run_with_no_datasets_and_the_older_run_stays(rentgen, sent):
    """Data.Rentgen draws every run of a period, so the edges go only once the period starts after theirs."""
    assert ("finance.copy", "legacy") in flows(rentgen.lineage("shop.public.legacy"))
    assert flows(rentgen.lineage("shop.public.legacy", since=sent.deprecated_after)) == set()
    (job,) = (job for job in rentgen.get("jobs")["items"] if job["data"]["name"] == "finance.copy")
    assert datetime.fromisoformat(job["last_run"]["created_at"]) >= sent.deprecated_after


def our_facets(events):
    for sample in events:
        holders = {"run": [sample["run"]], "job": [sample["job"]]}
        for kind, some in (holders | {"dataset": sample["inputs"] + sample["outputs"]}).items():
            for key, facet in (item for holder in some for item in holder.get("facets", {}).items()):
                if facet["_producer"] == PRODUCER:
                    yield kind, key, facet


def test_every_event_and_every_kind_of_facet_follows_its_schema(spec, sent):
    for sample in sent.events:
        spec.check_event(sample)
    kinds = {
        "run": "processing_engine lineageProvider_findings",
        "job": "jobType tags documentation sql ownership",
        "dataset": "schema documentation ownership tags symlinks catalog columnLineage",
    }
    assert {found[:2] for found in our_facets(sent.events)} == {
        (kind, key) for kind, keys in kinds.items() for key in keys.split()
    }


@pytest.mark.parametrize("fault", ["wrong types", "an unknown schema", "a schema that allows anything"])
def test_no_facet_goes_unchecked(spec, sent, fault):
    samples = {found[:2]: sample for sample in sent.events for found in our_facets([sample])}
    for wanted, sample in samples.items():
        spoilt = copy.deepcopy(sample)
        facet = next(found[2] for found in our_facets([spoilt]) if found[:2] == wanted)
        facet |= {
            "wrong types": {name: 1 for name in facet if not name.startswith("_")},
            "an unknown schema": {"_schemaURL": "urn:example:unknown"},
            "a schema that allows anything": {"_schemaURL": f"{spec.core}#/$defs/BaseFacet"},
        }[fault]
        with pytest.raises((ValidationError, Unresolvable, AssertionError)):
            spec.check_event(spoilt)
