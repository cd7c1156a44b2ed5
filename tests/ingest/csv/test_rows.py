"""What each column means, and what is wrong with a row."""

import pytest

from airflow_lineage_provider import datasets, validate
from airflow_lineage_provider.validation import validate_json
from tests.support.mappings import DB, counts, csv_text, row, s3, table
from tests.support.spec import names

GLUE = "arn:aws:glue:us-east-1:123456789012"
SNOWFLAKE = {
    "name": "default/snowflake/1234567890",
    "type": "snowflake",
    "namespace": "snowflake://acme-prod",
}


def source_of(load, cells):
    load([cells | table("TARGET", "z")])
    return load.events[0]["inputs"][0]


def test_the_vendors_example_rows_in_one_file(load, spec):
    load.connections(SNOWFLAKE, {"name": "default/s3/1234567890", "type": "s3"})
    orders = ("ANALYTICS.PUBLIC.RAW_ORDERS", SNOWFLAKE["name"])
    file = ("my-data-bucket", "raw/orders/2024.parquet", "default/s3/1234567890")
    load([s3("SOURCE", *file) | table("TARGET", *orders), table("SOURCE", *orders) | s3("TARGET", *file)])
    for event in load.events:
        spec.check_event(event)
        assert sorted(names(event["inputs"] + event["outputs"])) == [
            ("s3://my-data-bucket", "raw/orders/2024.parquet"),
            ("snowflake://acme-prod", "ANALYTICS.PUBLIC.RAW_ORDERS"),
        ]


@pytest.mark.parametrize(
    ("conn", "name", "built"),
    [
        (DB, "d.s.t", lambda: datasets.postgres(host="db", database="d", schema="s", table="t")),
        ("mysql://db:3306", "d.s.t", lambda: datasets.mysql(host="db", database="s", table="t")),
        ("mysql://db:3306", "d..t", lambda: datasets.mysql(host="db", database="d", table="t")),
        ("bigquery", "p.d.t", lambda: datasets.bigquery(project="p", dataset="d", table="t")),
        (
            GLUE,
            "d..t",
            lambda: datasets.glue(region="us-east-1", account_id="123456789012", database="d", table="t"),
        ),
        (
            "snowflake://a-b",
            "d.s.t",
            lambda: datasets.snowflake(account="a-b", database="d", schema="s", table="t"),
        ),
        ("kafka://broker:9092", "..t", lambda: datasets.kafka(host="broker", topic="t")),
    ],
)
def test_a_table_is_named_as_its_builder_names_it(load, conn, name, built):
    assert names([source_of(load, table("SOURCE", name, conn))]) == [(built().namespace, built().name)]
    assert validate(built()) == []


def test_an_unknown_scheme_is_kept(load):
    assert names([source_of(load, table("SOURCE", "d..t", "clickhouse://ch:9000"))]) == [
        ("clickhouse://ch:9000", "d.t")
    ]


def test_a_snowflake_name_keeps_its_case_where_the_crawl_has_it_so(load):
    load.connections(SNOWFLAKE | {"assets": ["DB.S.quoted", "DB.S.PLAIN"]})
    load([row("DB.S.quoted", "db.s.plain", SNOWFLAKE["name"])])
    assert load.edges() == ["quoted>PLAIN"]


def test_a_redshift_connection_needs_only_its_url(load):
    url = "jdbc:redshift://etl.abc123.us-east-1.redshift.amazonaws.com:5439/prod"
    load.connections(
        {"name": "rs", "type": "redshift", "properties": {"redshift.url": url}, "assets": ["prod.s.t"]}
    )
    assert names([source_of(load, table("SOURCE", "prod.s.t", "rs"))]) == [
        ("redshift://etl.us-east-1:5439", "prod.s.t")
    ]


@pytest.mark.parametrize(
    "where",
    [
        {"properties": {"iceberg.httpuri": "https://ice/main/"}},
        {"namespace": GLUE, "properties": {"aws.region": "us-east-1"}},
    ],
)
def test_an_iceberg_table_links(load, spec, where):
    load.connections({"name": "ice", "type": "iceberg", "assets": ["demo.orders"], **where})
    dataset = source_of(load, table("SOURCE", ".demo.orders", "ice"))
    spec.check_dataset(dataset)
    assert validate_json(dataset) == []
    checked = load.cli("check", load.events_file, "--catalog", load.catalog, "--format", "json").json
    assert checked["datasets"][0]["link"]["asset_uid"] == "ice.demo.orders"


@pytest.mark.parametrize(
    "cells",
    [
        {"CONN": "s3://lake", "KEY": "/raw/a/"},
        {"CONN": "s3", "BUCKET": "s3://lake/", "KEY": "raw/a"},
        {"CONN": "s3a://lake", "BUCKET": "lake", "OBJECT": "raw/a"},
        {"CONN": "s3://", "BUCKET_ARN": "arn:aws:s3:::lake", "OBJECT": "raw/a"},
        {"CONN": "s3://", "OBJECT_ARN": "arn:aws:s3:::lake/raw/a"},
    ],
)
def test_ways_to_name_an_object(load, cells):
    cells = {f"SOURCE_{field}": value for field, value in {"TYPE": "s3_object", **cells}.items()}
    assert names([source_of(load, cells)]) == [("s3://lake", "raw/a")]


def test_a_misspelt_namespace_is_mended_aloud_and_loses_its_password(load):
    result = load.run(
        [row("a", "b", "postgresql://etl:hunter2@DB"), row("b", "c", "postgresql://etl:hunter2@DB")]
    )
    assert names(load.events[0]["inputs"])[0][0] == DB
    assert [warning["line"] for warning in result.json["warnings"]] == [2]
    assert "hunter2" not in f"{result}{load.events}{load.export()}"


def test_an_unknown_connection_shows_the_entry_to_add(load, tmp_path):
    rows = [row("A.B.C", "A.B.D", SNOWFLAKE["name"])]
    entry = load(rows, code=1)["errors"][0]["message"].partition("with:  ")[2]
    (tmp_path / "entry.yaml").write_text(entry.replace("{account}", "acme-prod"))
    assert load.cli("catalog", "import", tmp_path / "entry.yaml", "--catalog", load.catalog).code == 0
    assert counts(load(rows)) == (1, 0, 0, 0)
    assert (
        SNOWFLAKE["name"]
        in load([row("a", "b", "default/snowflake/123456789")], code=1)["errors"][0]["message"]
    )


def test_every_bad_row_is_reported_with_its_line_and_column(load):
    load.connections({"name": "bare", "type": "glue"})
    bad = [
        ({"SOURCE_TYPE": "View"}, "SOURCE_TYPE"),
        ({"SOURCE_TYPE": ""}, "SOURCE_TYPE"),
        ({"TARGET_CONN": ""}, "TARGET_CONN"),
        ({"TARGET_CONN": "nowhere"}, "TARGET_CONN"),
        ({"TARGET_CONN": "snowflake"}, "TARGET_CONN"),
        ({"TARGET_CONN": "bare"}, "TARGET_CONN"),
        ({"TARGET_CONN": "postgres://None:5432"}, "TARGET_CONN"),
        ({"SOURCE_CONN": "s3://lake"}, "SOURCE_TYPE"),
        ({"SOURCE_TYPE": "S3 Object"}, "SOURCE_TYPE"),
        ({"SOURCE_DB": ""}, "SOURCE_DB"),
        ({"SOURCE_TABLE": " "}, "SOURCE_TABLE"),
        ({"SOURCE_TABLE": "#N/A"}, "SOURCE_TABLE"),
        ({"SOURCE_TABLE": "a\tb"}, "SOURCE_TABLE"),
        ({"SOURCE_TABLE": "a" * 3000}, "SOURCE_TABLE"),
        ({"DESCRIPTION": "a\0b"}, "DESCRIPTION"),
        ({"CREATE_TARGET_IF_NOT_EXISTS": "maybe"}, "CREATE_TARGET_IF_NOT_EXISTS"),
        ({"SOURCE_COLUMN": "id"}, "TARGET_COLUMN"),
        (s3("SOURCE", "lake", ""), "SOURCE_KEY"),
        (s3("SOURCE", "lake", "/ /"), "SOURCE_KEY"),
        (s3("SOURCE", "lake/raw", "a", "s3://"), "SOURCE_BUCKET"),
    ]
    errors = load([row("a", "b") | cells for cells, _ in bad], code=1)["errors"]
    assert [(e["line"], e["column"]) for e in errors] == [
        (line, column) for line, (_, column) in enumerate(bad, 2)
    ]


def test_a_row_can_have_several_faults(load):
    errors = load([row("", "", CREATE_SOURCE_IF_NOT_EXISTS="?")], code=1)["errors"]
    assert [error["column"] for error in errors] == [
        "CREATE_SOURCE_IF_NOT_EXISTS",
        "SOURCE_TABLE",
        "TARGET_TABLE",
    ]


@pytest.mark.parametrize(("yes", "no"), [("TRUE", "FALSE"), ("yes", "No"), ("1", "0"), (" y ", "n")])
def test_flags(load, yes, no):
    load([row("a", "b", CREATE_SOURCE_IF_NOT_EXISTS=yes), row("c", "d", CREATE_SOURCE_IF_NOT_EXISTS=no)])
    assert load.edges() == ["a>b"]


def test_repeated_rows_count_once(load):
    result = load([row("a", "b", DESCRIPTION="x")] * 3)
    assert (result["rows"], counts(result), result["errors"]) == (1, (1, 0, 0, 0), [])


def test_conflicting_rows_name_both_lines(load):
    rows = [row("a", "b", EXPRESSION="x"), row("c", "d"), row("a", "b", EXPRESSION="y")]
    (error,) = load(rows, code=1)["errors"]
    assert (error["line"], error["column"]) == (4, "EXPRESSION")
    assert "Line 2 and line 4" in error["message"]
    load(rows, "--skip-bad-rows", code=1)
    assert load.edges() == ["c>d"]


def test_the_same_names_in_other_namespaces_are_another_process(load):
    assert counts(load([row("a", "b"), row("a", "b", "postgres://replica:5432")])) == (2, 0, 0, 0)


def test_a_process_keeps_its_name_in_every_release(load):
    load([row("a", "b")])
    assert load.events[0]["job"]["name"] == "etl.shop.public.a -> shop.public.b [48df6a99]"


def test_rows_join_into_one_process_with_column_lineage(load, spec):
    def mapped(source, column, target, into, **more):
        return row(source, target, PROCESS="enrich", SOURCE_COLUMN=column, TARGET_COLUMN=into, **more)

    load(
        [
            mapped("a", "x", "y", "sum"),
            mapped("b", "n", "y", "sum", DESCRIPTION="adds"),
            mapped("a", "id", "z", "id"),
        ]
    )
    assert load.edges() == ["a,b>y,z"]
    event = load.events[1]
    spec.check_event(event)
    assert (event["job"]["name"], event["job"]["facets"]["documentation"]["description"]) == (
        "etl.enrich",
        "adds",
    )
    assert [columns(output) for output in event["outputs"]] == [{"sum": ["a.x", "b.n"]}, {"id": ["a.id"]}]


def columns(dataset):
    fields = dataset["facets"].get("columnLineage", {"fields": {}})["fields"]
    return {
        name: [f"{source['name'].rpartition('.')[2]}.{source['field']}" for source in field["inputFields"]]
        for name, field in fields.items()
    }


@pytest.mark.parametrize(
    "sql",
    [
        "COPY t FROM 's3://b/k' CREDENTIALS 'aws_access_key_id=AKIA;aws_secret_access_key={0};token={0}'",
        "COPY t FROM 's3://b/k' ACCESS_KEY_ID 'AKIA' SECRET_ACCESS_KEY '{0}'",
        "COPY INTO t FROM 's3://b' CREDENTIALS = (AWS_KEY_ID='AKIA' AWS_SECRET_KEY='{0}')",
        "SELECT * FROM dblink('postgresql://etl:{0}@db/shop', 'SELECT 1')",
        "SELECT * FROM dblink('host=db password={0} user=etl', 'SELECT 1')",
        "SELECT a.password FROM a JOIN b ON a.api_key = b.api_key AND a.password=b.password",
        "CREATE TABLE t WITH ('user' = 'etl', 'password' = '{0}')",
        "SELECT * FROM events WHERE kind IN ('reset password', 'password') AND n > 1",
        "SELECT 'password=' || secret_name || ';' FROM a",
    ],
)
def test_secrets_in_sql_are_hidden_and_nothing_else(load, sql):
    result = load([row("a", "b", EXPRESSION=sql.format("hunter2"))])
    assert load.events[0]["job"]["facets"]["sql"]["query"] == sql.format("***")
    assert len(result["warnings"]) == ("{0}" in sql)


def test_users_text_stays_text_in_a_terminal(load):
    text = csv_text([row("a", "b", DESCRIPTION="[red]x\x1b[2J\nerror forged")])
    assert (
        "    + description: [red]x\\x1b[2J\\nerror forged"
        in load.run(text, "--dry-run", form="text").out.splitlines()
    )
