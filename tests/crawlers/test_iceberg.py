"""pyiceberg on a real SQL catalog, on moto's Glue, and on a stand-in for the REST protocol."""

import json
from urllib.parse import parse_qsl

import boto3
import pytest

from tests.crawlers.server import JsonServer
from tests.support.backend import serving

pytestmark = pytest.mark.newest

ICEBERG = ("iceberg", "--connection", "ice", "--conn-id", "ice")
TABLES = ["demo.eu.north.orders", "demo.eu.orders", "demo.orders", "demo.refunds", "hr.pay"]


class Rest(JsonServer):
    """It gives one entry a page."""

    def answer(self, path, query, headers, body):
        if path == "/main/v1/oauth/tokens":
            form = dict(parse_qsl(body.decode()))
            token = {"access_token": f"{form['client_id']}-{form['client_secret']}", "token_type": "bearer"}
            return 200, token
        if headers["Authorization"] != "Bearer etl-s3cret":
            return 401, error(401, "Bad token")
        tables = [name.split(".") for name in TABLES]
        match path.removeprefix("/main/v1/").split("/"):
            case ["config"]:
                return 200, {"defaults": {}, "overrides": {"prefix": "wh", "uri": f"{self.url}/main"}}
            case ["wh", "namespaces"]:
                parent = query["parent"].split("\x1f") if "parent" in query else []
                below = [name[:-1] for name in tables if name[: len(parent)] == parent]
                children = {tuple(name[: len(parent) + 1]) for name in below if name != parent}
                return page("namespaces", sorted(children), query)
            case ["wh", "namespaces", parent, "tables"]:
                inside = [name for name in tables if name[:-1] == parent.split("\x1f")]
                return page(
                    "identifiers", [{"namespace": name[:-1], "name": name[-1]} for name in inside], query
                )
        return 403, error(403, "Only lists")


def page(key, entries, query):
    start = int(query.get("pageToken", 0))
    return 200, {
        key: entries[start : start + 1],
        "next-page-token": str(start + 1) if entries[start + 1 :] else None,
    }


def error(code, message):
    return {"error": {"message": message, "type": "Error", "code": code}}


@pytest.fixture
def connect(monkeypatch):
    return lambda **fields: monkeypatch.setenv(
        "AIRFLOW_CONN_ICE", json.dumps({"conn_type": "iceberg"} | fields)
    )


@pytest.fixture
def rest(connect):
    with serving(Rest()) as server:
        connect(host=f"{server.url}/main/", password="etl-s3cret")
        yield server


def test_a_rest_catalog_is_read_to_every_depth_and_keeps_its_url_as_written(rest, sync):
    (warning,) = sync.ok(*ICEBERG)["ice"]["warnings"]
    assert warning.startswith("The columns of some tables could not be read. ForbiddenError")
    assert sync.assets == {"ice": TABLES}
    connection = sync.connections["ice"]
    assert (connection.type, connection.properties) == ("iceberg", {"iceberg.httpuri": f"{rest.url}/main/"})


def test_oauth_with_the_address_in_separate_fields(rest, connect, sync):
    fields = {"host": "127.0.0.1/main", "port": rest.server_port, "schema": "http", "login": "etl"}
    connect(**fields, password="s3cret", extra={"oauth2-server-uri": f"{rest.url}/main/v1/oauth/tokens"})
    assert sync.ok(*ICEBERG)["ice"]["namespace"] == f"{rest.url}/main"


def test_a_connection_given_as_a_uri(rest, sync, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_ICE", f"iceberg://{rest.url}/main?token=etl-s3cret")
    assert sync.ok(*ICEBERG)["ice"]["namespace"] == f"{rest.url}/main"


def test_the_url_that_emitters_use_can_be_given(rest, sync):
    sync.ok(*ICEBERG, "--namespace", "https://catalog.example.com/")
    assert sync.connections["ice"].properties == {"iceberg.httpuri": "https://catalog.example.com/"}


def test_a_bad_token(rest, connect, sync):
    connect(host=f"{rest.url}/main", password="wrong-s3cret")
    message = sync.error(*ICEBERG)
    assert "Bad token" in message
    assert "s3cret" not in message


@pytest.mark.parametrize(
    "answer", [(200, {"namespaces": [["demo"], ["hr"]]}), (400, error(400, "No nesting"))]
)
def test_a_server_without_nested_namespaces(rest, sync, answer):
    rest.override = lambda path, query: answer if "parent" in query else None
    sync.ok(*ICEBERG)
    assert sync.assets == {"ice": ["demo.orders", "demo.refunds", "hr.pay"]}


def test_a_forbidden_namespace_fails_the_crawl_unless_it_is_left_out(rest, sync):
    rest.override = lambda path, query: (403, error(403, "Keep out")) if "/hr/" in path else None
    assert "Keep out" in sync.error(*ICEBERG)
    sync.ok(*ICEBERG, "--include", "demo.eu.*")
    assert sync.assets == {"ice": ["demo.eu.north.orders", "demo.eu.orders"]}


def test_a_sql_catalog_with_nested_namespaces(connect, sync, tmp_path):
    from pyiceberg.catalog import load_catalog
    from pyiceberg.schema import Schema
    from pyiceberg.types import LongType, NestedField

    options = {"uri": f"sqlite:///{tmp_path}/iceberg.db", "warehouse": tmp_path.as_uri()}
    with load_catalog("prod", **options, **{"py-io-impl": "pyiceberg.io.fsspec.FsspecFileIO"}) as catalog:
        for name in TABLES:
            catalog.create_namespace_if_not_exists(name.rpartition(".")[0])
            catalog.create_table(name, Schema(NestedField(1, "id", LongType())))
    connect(extra=options)
    assert "no namespace" in sync.ok(*ICEBERG, "--iceberg-catalog", "prod")["ice"]["warnings"][0]
    assert sync.columns("ice") == {name: [("id", "long")] for name in TABLES}


def test_a_database_that_is_no_catalog_is_not_made_one(connect, sync, tmp_path):
    connect(extra={"uri": f"sqlite:///{tmp_path}/other.db"})
    assert "no such table" in sync.error(*ICEBERG)
    assert (tmp_path / "other.db").stat().st_size == 0


def test_a_glue_catalog_records_its_region(aws, connect, sync):
    glue = boto3.client("glue", "eu-west-1")
    glue.create_database(DatabaseInput={"Name": "sales"})
    for name, parameters in (("plain", {}), ("frozen", {"table_type": "ICEBERG"})):
        glue.create_table(DatabaseName="sales", TableInput={"Name": name, "Parameters": parameters})
    connect(extra={"type": "glue", "glue.region": "eu-west-1", "glue.endpoint": aws})
    sync.ok(*ICEBERG)
    assert sync.assets == {"ice": ["sales.frozen"]}
    assert sync.connections["ice"].properties == {"aws.region": "eu-west-1"}
