import subprocess
import sys

import pytest

from airflow_lineage_provider.validation import Policy, validate_json
from tests.validation.cases import TABLE, codes, columns, dataset, repaired


def test_an_ignored_code_is_neither_reported_nor_repaired():
    policy = Policy(ignore={"missing-port"})
    assert codes(dataset("postgresql://db", TABLE), policy) == ["scheme-alias"]
    assert repaired("postgresql://db", TABLE, policy) == ("postgres://db", TABLE)


def test_credentials_are_removed_even_when_ignored():
    policy = Policy(ignore="credentials")
    assert codes(dataset("postgres://a:b@db:5432", TABLE), policy) == []
    assert repaired("postgres://a:b@db:5432", TABLE, policy) == ("postgres://db:5432", TABLE)


def test_a_severity_can_be_changed():
    given = dataset("postgres://db", TABLE)
    assert validate_json(given)[0].severity == "warning"
    assert validate_json(given, Policy(severities={"missing-port": "error"}))[0].severity == "error"


@pytest.mark.parametrize("source", ["postgres://cname:5432", "postgres://cname", "postgresql://CNAME/"])
@pytest.mark.parametrize("given", ["postgres://cname:5432", "jdbc:postgresql://cname/shop"])
def test_an_alias_holds_for_every_spelling(source, given):
    policy = Policy(aliases={source: "postgres://db"})
    assert "namespace-alias" in codes(dataset(given, TABLE), policy)
    assert repaired(given, TABLE, policy) == ("postgres://db:5432", TABLE)


def test_aliases_chain_and_reach_references():
    policy = Policy(aliases={"snowflake://xy12345": "snowflake://old", "snowflake://old": "snowflake://a-b"})
    assert repaired("snowflake://xy12345", "A.B.C", policy) == ("snowflake://a-b", "A.B.C")
    assert codes(dataset(columnLineage=columns("snowflake://old", "A.B.C")), policy) == ["namespace-alias"]


def test_an_alias_can_supply_a_scheme_or_a_folder():
    policy = Policy(aliases={"query:8080": "trino://query:8080", "file://nas": "s3://lake/nas"})
    assert repaired("query:8080", TABLE, policy) == ("trino://query:8080", TABLE)
    assert repaired("file://nas", "/a/b", policy) == ("s3://lake", "nas/a/b")


def test_an_alias_of_one_folder_or_database_leaves_the_rest():
    policy = Policy(aliases={"s3://lake/raw": "s3://raw", "postgres://db/shop": "postgres://shop:5432"})
    assert repaired("s3://lake", "clean", policy) == ("s3://lake", "clean")
    assert repaired("postgres://db:5432", TABLE, policy) == ("postgres://db:5432", TABLE)


def test_aliases_that_undo_each_other_change_nothing():
    policy = Policy(aliases={"postgres://a": "postgres://b:5432", "postgres://b": "postgres://a:5432"})
    assert repaired("postgres://a:5432", TABLE, policy) == ("postgres://a:5432", TABLE)


@pytest.mark.parametrize(
    ("name", "whole"),
    [
        ("orders/year=2025/month=03", "orders"),
        ("orders/dt=2025-03-01/part-0.parquet", "orders"),
        ("raw/orders/2025/03/01", "raw/orders"),
        ("orders/20250301T0901Z", "orders"),
        ("orders/2025-03/hour=01", "orders"),
        ("dt=2025-03-01", "dt=2025-03-01"),
        ("orders/12345", "orders/12345"),
    ],
)
def test_partitions_are_trimmed_on_request(name, whole):
    assert repaired("s3://lake", name, Policy(trim_partitions=True)) == ("s3://lake", whole)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ignore": ["missing-prot"]}, "unknown code 'missing-prot'. The closest is 'missing-port'"),
        ({"ignore": 3}, "ignore must be a list"),
        ({"severities": {"nope": "error"}}, "severities has the unknown code"),
        ({"severities": {"slashes": "fatal"}}, "use error or warning"),
        ({"aliases": ["a"]}, "aliases must map"),
        ({"aliases": {"a": ""}}, "aliases must map"),
        ({"aliases": {"a": "b", "b": "a"}}, "circle"),
        ({"aliases": {"a": "postgres://u:p@db"}}, "holds a credential"),
        ({"trim_partitions": "false"}, "True or False"),
    ],
)
def test_a_bad_policy_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        Policy(**arguments)


def test_a_policy_knows_the_codes_of_rules_that_are_not_yet_imported():
    script = (
        "import sys; from airflow_lineage_provider.validation import Policy, validate_json; "
        "print(any(name.endswith(('marquez', 'rules.runs')) for name in sys.modules)); "
        "Policy(ignore={'marquez-refuses'}, severities={'run-without-end': 'error'})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
