import re

import pytest

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.model import DatasetId, Job
from tests.support.shop import HOSTILE, processes, step, store


@pytest.fixture
def lineage(cli, tmp_path):
    def run(stored, *args):
        with Catalog(str(tmp_path / "catalog.db"), create=True) as catalog:
            store(catalog, stored)
        result = cli("catalog", "lineage", *args, "--catalog", tmp_path / "catalog.db")
        result.out = result.out.replace("redshift://etl.eu-west-1:5439/prod.public.", "")
        return result

    return run


def test_the_tree(lineage):
    assert lineage(processes(), "revenue").out.splitlines() == [
        "revenue",
        "",
        "Upstream",
        "└── build revenue  [etl]",
        "    ├── orders",
        "    │   └── clean orders  [etl]",
        "    │       └── raw_orders",
        "    └── customers",
        "",
        "Downstream",
        "└── export revenue  [etl]",
        "    └── export",
    ]


def test_a_cycle_ends(lineage):
    out = lineage([step("merge", "a", "a")], "a", "--direction", "downstream").out
    assert out.splitlines()[2:] == ["Downstream", "└── merge  [etl]", "    └── a  (see above)"]


def test_a_side_with_nothing_says_so(lineage):
    assert "Upstream\nNo job writes it." in lineage(processes(), "customers").out


def test_depth_and_limit_say_what_they_left_out(lineage):
    assert "orders\n    │   └── … 1 more" in lineage(processes(), "revenue", "--depth", 1).out
    hub = [step(f"p{n}", "hub", f"t{n}") for n in range(50)]
    assert lineage(hub, "hub", "--limit", 10).out.endswith("└── … 45 more\n")
    assert 'n0 -.-> downstream0["45 more"]' in lineage(hub, "hub", "--limit", 10, "--format", "mermaid").out


def test_a_chain_longer_than_the_stack(lineage):
    chain = [step(f"p{n}", f"t{n}", f"t{n + 1}") for n in range(600)]
    assert lineage(chain, "t0", "--limit", 2000).out.endswith("└── t600\n")


def test_mermaid_and_json_hold_the_same_edges(lineage):
    document = lineage(processes(), "orders", "--format", "json").json
    names = [node["name"].rpartition(".")[2] for node in document["nodes"]]
    edges = {(names[source], names[target]) for source, target in document["edges"]}
    assert len(edges) == 6
    assert {("clean orders", "orders"), ("orders", "build revenue")} <= edges
    chart = lineage(processes(), "orders", "--format", "mermaid").out
    assert chart.startswith(
        'flowchart LR\n  n0["prod.public.orders<br>redshift#58;//etl.eu-west-1#58;5439"]\n'
    )
    assert [[int(a), int(b)] for a, b in re.findall(r"n(\d+) --> n(\d+)", chart)] == document["edges"]


def test_names_stay_text(lineage):
    name = f'{HOSTILE}"]\nclick n0 call x() `**b**` _i_ %%{{init}}%% \x1b[2J'
    stored = [Job(name, (DatasetId("ns", "a"),), (DatasetId(name, name),))]
    tree = lineage(stored, "a").out
    assert f"└── {HOSTILE}" in tree
    assert "\x1b" not in tree
    assert "\nclick" not in tree
    chart = lineage(stored, "a", "--format", "mermaid").out.splitlines()
    assert len(chart) == 7
    assert re.fullmatch(r'  n1\(\["([a-zA-Z0-9 /]|#\d+;)+"\]\)', chart[2])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        (
            "orders",
            "More than one dataset is named 'orders'. Give one of these in full:\n  a/orders\n  b/orders",
        ),
        ("ord", "These have it in their name:\n  a/orders"),
        ("postgres://me:hunter2@db/x", "`airflow-lineage catalog export` lists it"),
    ],
)
def test_a_name_that_is_not_one_datasets(lineage, name, message):
    result = lineage([Job("copy", (DatasetId("a", "orders"),), (DatasetId("b", "orders"),))], name)
    assert result.code == 2
    assert message in result.err
    assert "hunter2" not in result.err


def test_a_bad_number_is_refused(lineage):
    assert "not a whole number" in lineage([], "a", "--depth", 0).err


def test_a_missing_catalog_is_not_created(cli, tmp_path):
    assert cli("catalog", "lineage", "orders", "--catalog", tmp_path / "typo.db").code == 2
    assert not (tmp_path / "typo.db").exists()
