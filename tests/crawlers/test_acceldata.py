"""The real SDK against a stand-in."""

import json
from pathlib import Path

import pytest

from airflow_lineage_provider.connections.acceldata import ask_acceldata
from airflow_lineage_provider.errors import LineageError
from tests.crawlers.adoc import asset_type, serving_adoc

pytestmark = pytest.mark.newest

URL = "jdbc:redshift://etl.abc123.us-east-1.redshift.amazonaws.com:5439/prod"
REGION = {"aws.region": "us-east-1"}
ADOC = ("acceldata", "--conn-id", "adoc")


@pytest.fixture
def adoc(monkeypatch):
    with serving_adoc() as server:
        monkeypatch.setenv("AIRFLOW_CONN_ADOC", server.connection)
        yield server


def ask(*wanted):
    with ask_acceldata("adoc", wanted) as catalog:
        return {
            each.name: list(catalog.inventory.assets(each.name)) for each in catalog.inventory.connections()
        }


def test_assemblies_come_with_their_assets_and_only_the_properties_that_rules_read(adoc, sync):
    others = {"password": "hunter2", "aws.accessKey": "hunter2", "user": "hunter2"}
    adoc.add(
        "dwh", "REDSHIFT", {"redshift.url": f"{URL}?PWD=hunter2&x=hunter2"} | others, ["prod.public.orders"]
    )
    adoc.add("glue", "AWS_GLUE", {"aws": {"region": "us-east-1"}} | others, ["sales.orders"], "configuration")
    adoc.add(
        "rest", "ICEBERG", {"iceberg.httpuri": "https://u:hunter2@rest.example.com/main/"}, ["demo.orders"]
    )
    topics = {"topics": ["orders", "refunds"], "assets": [{"topic": {"name": "orders"}, "key": "hunter2"}]}
    adoc.add("bus", "PUBSUB", {"projectId": "shop", "pubsub": topics}, ["orders"], "assemblyProperties")
    adoc.add("old", "AWS_GLUE", REGION, ["sales.orders"], status="MARKED_FOR_DELETED")

    result = sync(*ADOC)

    assert {name: (each.type, each.properties) for name, each in sync.connections.items()} == {
        "dwh": ("redshift", {"redshift.url": URL}),
        "glue": ("glue", REGION),
        "rest": ("iceberg", {"iceberg.httpuri": "https://rest.example.com/main/"}),
        "bus": (
            "pubsub",
            {
                "projectId": "shop",
                "pubsub.topics.0": "orders",
                "pubsub.topics.1": "refunds",
                "pubsub.assets.0.topic.name": "orders",
            },
        ),
    }
    assert sync.assets == {
        "dwh": ["prod.public.orders"],
        "glue": ["sales.orders"],
        "rest": ["demo.orders"],
        "bus": ["orders"],
    }
    everything = (result.out + result.err).encode() + Path(sync.location).read_bytes()
    assert b"hunter2" not in everything
    assert b"adoc-s3cret" not in everything


@pytest.mark.parametrize(
    "value", [None, "", "********", "us-****-1", "<masked>", "XXXXXX", "${vault:region}"]
)
def test_a_property_that_is_not_revealed_is_unknown(adoc, sync, value):
    adoc.add("glue", "AWS_GLUE", {"aws.region": value}, ["sales.orders"], "configuration")
    assert "did not reveal aws.region" in sync.ok(*ADOC)["glue"]["warnings"][0]
    assert (sync.connections["glue"].properties, sync.connections["glue"].unknown_properties) == (
        {},
        ("aws.region",),
    )


def test_one_masked_topic_makes_the_whole_list_unknown(adoc, sync):
    adoc.add("bus", "PUBSUB", {"projectId": "shop", "pubsub.topics.0": "orders", "pubsub.topics.1": "****"})
    sync.ok(*ADOC)
    assert sync.connections["bus"].properties == {"projectId": "shop"}
    assert sync.connections["bus"].unknown_properties == ("pubsub.topics.0", "pubsub.assets.0.topic.name")


@pytest.mark.parametrize("size", [500, 1001])
def test_every_page_is_read(adoc, sync, size):
    names = [f"sales.t{number:04}" for number in range(size)]
    adoc.add("glue", "AWS_GLUE", REGION, names)
    sync.ok(*ADOC)
    assert sync.assets == {"glue": names}


def test_columns_containers_and_deleted_tables_are_not_assets(adoc, sync):
    others = [
        ("sales", asset_type("DATABASE")),
        ("sales.orders.id", asset_type("COLUMN")),
        ("sales.old", {"isDeleted": True}),
    ]
    adoc.add("glue", "AWS_GLUE", REGION, ["sales.orders", ("sales.recent", asset_type("VIEW")), *others])
    sync.ok(*ADOC)
    assert sync.assets == {"glue": ["sales.orders", "sales.recent"]}


def test_an_assembly_with_no_rule_links_by_the_namespace_that_it_is_given(adoc, sync):
    adoc.add("snow", "SNOWFLAKE", {"password": "x"}, ["DB.PUBLIC.ORDERS"])
    adoc.add("glue", "AWS_GLUE", REGION, ["sales.orders"])
    assert "no namespace" in sync.ok(*ADOC, "--connection", "sn*")["snow"]["warnings"][0]
    assert list(sync.connections) == ["snow"]
    assert sync.ok(*ADOC, "--namespace", "snow=snowflake://acme-prod")["snow"]["warnings"] == []
    snow = sync.connections["snow"]
    assert (snow.type, snow.namespace, snow.properties) == ("snowflake", "snowflake://acme-prod", {})


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((500, {"message": "Database is down"}), "Database is down"),
        ((404, {}), "can ask ADOC directly"),
        ((200, {"data": {"assets": []}, "meta": {"count": 600}}), "broke off at asset 500"),
        ((200, {"data": {"items": []}}), "other than a list of assets"),
        ((200, {"assets": [{"name": "orders"}]}), "other than a list of assets"),
    ],
)
def test_a_bad_second_page_changes_no_assembly(adoc, sync, answer, message):
    adoc.add("first", "AWS_GLUE", REGION, ["sales.orders"])
    sync.ok(*ADOC)
    adoc.assets[0]["uid"] = "first.sales.renamed"
    adoc.add("second", "AWS_GLUE", REGION, [f"sales.t{number}" for number in range(600)])
    adoc.override = lambda path, query: answer if query.get("page") == "1" else None
    assert message in sync.error(*ADOC)
    assert sync.assets == {"first": ["sales.orders"]}


def test_a_server_that_ignores_paging_ends_the_crawl(adoc, sync):
    adoc.add("glue", "AWS_GLUE", REGION)
    page = {"assets": [{"assetUid": "glue.sales.orders", "assetType": "TABLE"}]}
    adoc.override = lambda path, query: (200, page) if "page" in query else None
    assert "broke off at asset 1." in sync.error(*ADOC)


def test_an_answer_that_the_sdk_rejects_is_not_quoted(adoc, sync):
    adoc.add("glue", "AWS_GLUE", {"password": ["hunter2"]})
    message = sync.error(*ADOC)
    assert "ValidationError" in message
    assert "hunter2" not in message


@pytest.mark.parametrize(
    ("change", "message"),
    [({"password": "wrong"}, "Invalid keys"), ({"login": None}, "access key as its login")],
)
def test_bad_keys(adoc, sync, monkeypatch, change, message):
    monkeypatch.setenv("AIRFLOW_CONN_ADOC", json.dumps(json.loads(adoc.connection) | change))
    assert message in sync.error(*ADOC)
    with pytest.raises(LineageError, match=message):
        ask(("glue", "sales.orders"))


def test_tls_is_verified_against_a_private_ca(private_ca, sync, monkeypatch):
    context, ca_file = private_ca
    with serving_adoc(context) as adoc:
        adoc.add("glue", "AWS_GLUE", REGION, ["sales.orders"])
        monkeypatch.setenv("AIRFLOW_CONN_ADOC", adoc.connection)
        assert "CERTIFICATE_VERIFY_FAILED" in sync.error(*ADOC)
        extra = {"ca_file": ca_file, "path": "/torch-pipeline/api/v1/lineage"}
        monkeypatch.setenv("AIRFLOW_CONN_ADOC", json.dumps(json.loads(adoc.connection) | {"extra": extra}))
        assert sync.ok(*ADOC)["glue"]["assets"] == 1


def test_asking_finds_every_uid_with_the_suffix_and_lists_nothing(adoc):
    adoc.add(
        "dwh", "REDSHIFT", {"redshift.url": URL}, ["prod.public.orders", "dev.public.orders", "prod.a.b"]
    )
    adoc.add("dwh.prod", "REDSHIFT", {})
    adoc.add("snow", "SNOWFLAKE", {}, ["prod.public.orders"])
    assert ask(("redshift", "public.orders"), ("redshift", "public.missing")) == {
        "dwh": ["dev.public.orders", "prod.public.orders"],
        "dwh.prod": [],
    }
    assert not any("discover" in path for path, _ in adoc.requests)


@pytest.mark.parametrize("search", ["cut short", "absent"])
def test_asking_fetches_the_likely_uids_that_a_search_misses(adoc, search):
    adoc.search_limit = 0
    adoc.override = lambda path, query: (404, {}) if search == "absent" and "search" in path else None
    adoc.add("dwh", "REDSHIFT", {"redshift.url": URL}, ["prod.public.orders"])
    adoc.add("R&D glue", "AWS_GLUE", REGION, ["sales.a+b#c", "sales.other"])
    adoc.add("bus", "PUBSUB", {}, ["orders-events"])
    assert ask(("redshift", "public.orders"), ("glue", "sales.a+b#c"), ("pubsub", "orders-events")) == {
        "dwh": ["prod.public.orders"],
        "R&D glue": ["sales.a+b#c"],
        "bus": ["orders-events"],
    }


def test_an_outage_is_not_taken_for_a_missing_asset(adoc):
    adoc.add("glue", "AWS_GLUE", REGION)
    adoc.override = lambda path, query: (503, {"message": "Try later"}) if "uid" in query else None
    with pytest.raises(LineageError, match=r"ADOC could not be asked.*Try later"):
        ask(("glue", "sales.orders"))
