import pytest

from airflow_lineage_provider import datasets
from airflow_lineage_provider.jinja import Mask
from airflow_lineage_provider.naming import redshift_namespace, table_namer
from airflow_lineage_provider.naming.names import split_parts
from tests.support.stores import STORES, example, key

TABLES = [store for store in STORES if len(store.name_fields) > 1]


@pytest.mark.parametrize("store", TABLES, ids=key)
@pytest.mark.parametrize("table", ["Orders", '"Orders"', "[order lines]", "o'brien"])
def test_the_namer_agrees_with_the_builder(store, table):
    parts = ["shop", "sales", table][-len(store.name_fields) :]
    built = example(store, **dict(zip(store.name_fields, parts, strict=True)))
    assert table_namer(built.namespace)("shop", "sales", table) == built.name


def test_the_namer_agrees_on_a_part_with_a_dot():
    built = datasets.snowflake(account="acme", database="a", schema="b", table='"c.d"')
    assert table_namer(built.namespace)("a", "b", '"c.d"') == built.name == 'A.B."c.d"'


@pytest.mark.parametrize(
    ("namespace", "parts", "name"),
    [
        ("mysql://db:3306", ("shop", "", "orders"), "shop.orders"),
        ("mysql://db:3306", ("", "", "orders"), "orders"),
        ("postgres://db:5432", ("", "public", "orders"), "public.orders"),
        ("kafka://broker:9092", ("a", "b", "orders"), "orders"),
        ("custom", ("a", "", "Orders"), "a.Orders"),
    ],
)
def test_the_namer_skips_absent_parts(namespace, parts, name):
    assert table_namer(namespace)(*parts) == name


def test_a_dot_between_quotes_does_not_split():
    assert split_parts('a."b.c".[d.e].f\'g.') == ["a", '"b.c"', "[d.e]", "f'g", ""]


@pytest.mark.parametrize(
    "text", ["a{{ b }}c{{ {'d': {'e': 1}} }}", "{% if a %}B{% endif %}", "\U000f0000{{ a }}"]
)
def test_masked_jinja_survives_a_change_of_case(text):
    mask = Mask()
    hidden = mask.hide(text)
    assert "{" not in hidden
    assert mask.show(hidden.lower()) == text


@pytest.mark.parametrize(
    ("endpoint", "namespace"),
    [
        ("etl.abc.eu-west-1.redshift.amazonaws.com", "redshift://etl.eu-west-1:5439"),
        (
            "jdbc:redshift://a:b@etl.abc.eu-west-1.redshift.amazonaws.com:5440/x",
            "redshift://etl.eu-west-1:5440",
        ),
        ("DWH.example.com", "redshift://dwh.example.com:5439"),
        ("", None),
    ],
)
def test_the_namespace_of_a_redshift_endpoint(endpoint, namespace):
    assert redshift_namespace(endpoint) == namespace
