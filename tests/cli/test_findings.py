import pytest
from msgspec.structs import replace

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.model import Connection, Finding
from tests.support.observed import seen


@pytest.fixture
def run(cli, tmp_path):
    location = str(tmp_path / "catalog.db")
    theirs = seen(50, faults="x", dag="billing")
    error = Finding("empty-name", "error", "it is empty", "name it")
    with Catalog(location, create=True) as catalog:
        catalog.inventory.replace(Connection("shop", "postgres"), ["shop.public.a"])
        catalog.observed.record(
            [
                seen(1, faults="a b"),
                seen(2, faults="a"),
                replace(theirs, job=replace(theirs.job, owners=("Bo",)), findings=(error,)),
            ]
        )
    return lambda *args: cli(*args, "--catalog", location)


def codes(result):
    return [(each["dag"], each["code"]) for each in result.json["findings"]]


def test_it_says_what_where_how_often_and_whose(run):
    result = run("findings", "--dag", "orders", "--format", "json")
    (finding,) = result.json["findings"]
    expected = {
        "code": "missing-port",
        "severity": "warning",
        "dag": "orders",
        "task": "load",
        "owners": ["ann"],
        "namespace": "postgres://db:5432",
        "name": "shop.public.a",
        "count": 2,
        "first_seen": "2025-03-01T01:00:00Z",
        "last_seen": "2025-03-01T02:00:00Z",
    }
    assert (result.code, expected.items() <= finding.items()) == (0, True)
    assert "in 2 runs, 2025-03-01 01:00 to 2025-03-01 02:00 UTC" in run("findings").out


def test_filters(run):
    def listed(*options):
        return codes(run("findings", *options, "--format", "json"))

    theirs, ours = ("billing", "empty-name"), ("orders", "missing-port")
    assert (listed(), run("findings").code) == ([theirs, ours], 1)
    assert listed("--owner", "bo") == listed("--since", "2025-03-02") == [theirs]
    assert (listed("--since", "24h"), listed("--closed")) == ([], [theirs, ours, ours])
    assert run("findings", "--since", "soon").code == 2


def test_an_empty_catalog_is_not_reported_as_clean(run):
    for dag in ("orders", "billing"):
        assert run("catalog", "forget", "--dag", dag).out == "Forgot 1 job.\n"
    assert "nothing is known" in run("findings").out


def test_forgetting_is_all_or_nothing(run):
    refused = run("catalog", "forget", "--dag", "orders", "--connection", "shoop")
    assert (refused.code, "no connection 'shoop'" in refused.err) == (2, True)
    gone = run("catalog", "forget", "--job", "orders.load", "--connection", "shop", "--format", "json").json
    assert (gone["jobs"], gone["connections"]) == (1, 1)
    left = run("catalog", "export").json
    assert (left["connections"], [job["name"] for job in left["jobs"]]) == ([], ["billing.load"])
    assert run("catalog", "forget").code == 2
