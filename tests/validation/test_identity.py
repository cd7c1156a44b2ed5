from pathlib import Path

import pytest

from airflow_lineage_provider.validation import Policy, validate_json
from airflow_lineage_provider.validation.engine.identity import _passed
from airflow_lineage_provider.validation.engine.steps import Subject
from tests.support.stores import STORES, example, identity, key
from tests.validation.cases import TABLE, codes, dataset, repaired

LINES = Path(__file__).with_name("names.txt").read_text().splitlines()


def stores(test):
    return pytest.mark.parametrize("store", list(filter(test, STORES)), ids=key)


@pytest.mark.parametrize("line", [line for line in LINES if line and not line.startswith("#")])
def test_case(line):
    namespace, name, expected, *mended = (cell.strip() for cell in line.split("|"))
    assert set(codes(dataset(namespace, name))) == set(expected.split())
    assert repaired(namespace, name) == (tuple(mended) or (namespace, name))


@pytest.mark.parametrize("loose", [False, True])
def test_a_step_that_is_skipped_for_a_namespace_finds_nothing_with_any_name(loose):
    cases = [line.split("|") for line in LINES if line and not line.startswith("#")]
    names = {
        "",
        "/",
        "orders",
        "sales.orders",
        TABLE,
        "table/sales/orders",
        "s3://lake/raw",
        "5432/shop.orders",
    }
    for namespace, name, *_ in cases:
        passed = _passed(namespace.strip(), loose)
        for subject in (Subject.of(namespace.strip(), each, loose) for each in (name.strip(), *names)):
            assert [step for step in passed if step(subject)] == [], subject


def test_a_finding_quotes_what_was_given_and_the_whole_repair():
    url = "jdbc:redshift://etl.abc.eu-west-1.redshift.amazonaws.com/prod"
    (finding,) = validate_json(dataset(url, "public.orders"))
    assert finding.message == f"namespace {url!r} is a JDBC URL, which no backend matches"
    assert finding.fix == "use namespace 'redshift://etl.eu-west-1:5439' and name 'prod.public.orders'"


def test_what_a_jdbc_url_implies_is_reported_where_the_policy_would_lose_it():
    given = dataset("jdbc:postgresql://db", TABLE)
    assert codes(given, Policy(ignore={"jdbc-namespace"})) == ["missing-port"]
    assert codes(given, Policy(severities={"missing-port": "error"})) == ["jdbc-namespace", "missing-port"]


def test_a_long_name_is_cut_short_in_a_message():
    (finding,) = validate_json(dataset("postgres://db:5432", "x" * 5000))
    assert len(finding.message) < 300


@stores(lambda store: store.sure_port)
@pytest.mark.parametrize(
    ("port", "code"), [("", "missing-port"), (":-1", "placeholder"), (":null", "placeholder")]
)
def test_the_default_port_is_filled_in(store, port, code):
    namespace, name = identity(example(store))
    assert codes(dataset(namespace.replace(":4321", port), name)) == [code]
    assert repaired(namespace.replace(":4321", port), name) == identity(example(store, port=store.port))


@stores(lambda store: store.has_host)
@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda url: url + "/", "slashes"),
        (lambda url: url + "?ssl=true", "query-in-namespace"),
        (lambda url: url + "?password=hunter2", "credentials"),
        (
            lambda url: url.replace("://", "://etl:hunter2@") if "@" not in url else url + "?sig=x",
            "credentials",
        ),
        (lambda url: "/".join(p.upper() if i == 2 else p for i, p in enumerate(url.split("/"))), "host-case"),
        (lambda url: f"{url.partition('://')[0]}://{url}", "malformed-namespace"),
        (lambda url: url[0].upper() + url[1:], "scheme-alias"),
        (lambda url: f" {url}\n", "whitespace"),
    ],
)
def test_every_store_has_its_namespace_repaired(store, spoil, code):
    namespace, name = identity(example(store))
    assert codes(dataset(spoil(namespace), name)) == [code]
    assert repaired(spoil(namespace), name) == (namespace, name)


@stores(lambda store: store.aliases)
def test_every_scheme_alias_is_repaired(store):
    namespace, name = identity(example(store))
    for alias in store.aliases:
        assert repaired(namespace.replace(store.scheme, alias, 1), name) == (namespace, name)


@stores(lambda store: store.layout == "table")
def test_every_table_is_unquoted_and_has_its_parts_counted(store):
    namespace, name = identity(example(store))
    assert repaired(namespace, ".".join(f'"{part}"' for part in name.split("."))) == (namespace, name)
    assert codes(dataset(namespace, "ORDERS")) == codes(dataset(namespace, "A.B.C.D")) == ["name-parts"]


@stores(lambda store: store.layout == "table" and store.key not in ("athena", "bigquery"))
def test_every_table_takes_its_database_back_from_the_namespace(store):
    namespace, name = identity(example(store))
    database, _, rest = ("shop." + name if store.key == "synapse" else name).partition(".")
    assert repaired(f"{namespace}/{database}", rest) == (namespace, f"{database}.{rest}")


@stores(lambda store: store.holds_files)
def test_every_file_store_has_slashes_and_partitions_checked(store):
    namespace, name = identity(example(store))
    assert repaired(namespace, name + "/") == (namespace, name)
    assert codes(dataset(*repaired(namespace, "None"))) == ["placeholder"]
    assert codes(dataset(namespace, name + "/dt=2025-03-01")) == ["partition-folder"]


@pytest.mark.parametrize(
    ("namespace", "name"),
    [
        ("s3://{{ var.value.Bucket }}", "{{ ds }}/{{ params.Key | replace('/', '.') }}"),
        ("postgres://{{ conn.db.host }}:{{ conn.db.port }}", "{{ params.table }}"),
        ("postgres://{{ var.value.address }}", "shop.{{ params.table }}"),
        ("{{ var.value.namespace }}", "orders"),
        ("snowflake://acme-prod", "{% if x %}a{% else %}b{% endif %}.PUBLIC.ORDERS"),
        ("arn:aws:glue:{{ params.Region }}:{{ params.account }}", "table/{{ params.a.b }}/orders"),
        ("pubsub", "topic:{{ params.project }}:orders"),
        ("file", "{{ var.value.home }}/orders"),
    ],
)
def test_jinja_is_an_error_unless_it_will_be_rendered(namespace, name):
    assert codes(dataset(namespace, name), templates=True) == []
    assert set(codes(dataset(namespace, name))) == {"unrendered-jinja"}
    assert repaired(namespace, name) == repaired(namespace, name, templates=True) == (namespace, name)


def test_faults_around_jinja_are_repaired():
    mended = repaired("S3A://Lake-{{ params.Env }}", "/{{ ds }}/", templates=True)
    assert mended == ("s3://lake-{{ params.Env }}", "{{ ds }}")


def test_a_login_that_jinja_would_render_is_removed():
    namespace = "postgres://{{ conn.db.login }}:{{ conn.db.password }}@db:5432"
    assert repaired(namespace, TABLE, templates=True) == ("postgres://db:5432", TABLE)


def test_a_json_connection_read_as_a_uri_loses_its_password_and_keeps_an_error():
    given = ("postgres://None:None", '"login":"demo","password":"EXAMPLE"}.public.orders')
    assert "EXAMPLE" not in str([validate_json(dataset(*given)), repaired(*given)])
    assert codes(dataset(*repaired(*given))) == ["placeholder"]
