"""`derive_columns`: which dataset each table of a row's SQL stands for."""

import pytest

from tests.support.mappings import DB, row, s3, table

MERGE = """
MERGE INTO z d USING (SELECT o.id AS id, o.total AS total FROM a o) s ON d.id = s.id
WHEN MATCHED THEN UPDATE SET amount = s.total
WHEN NOT MATCHED THEN INSERT (order_no, amount) VALUES (s.id, s.total)
"""


def derived(load, rows, sql):
    """Each edge that is sent, and the warnings."""
    result = load([cells | {"PROCESS": "p", "EXPRESSION": sql} for cells in rows], "--derive-columns")
    assert all((each["line"], each["column"]) == (2, "EXPRESSION") for each in result["warnings"])
    edges = [
        f"{short(output)}.{name}<{short(source)}.{source['field']}"
        for output in load.events[-1]["outputs"]
        for name, field in output["facets"].get("columnLineage", {"fields": {}})["fields"].items()
        for source in field["inputFields"]
    ]
    return " ".join(sorted(edges)), " ".join(each["message"] for each in result["warnings"])


def short(dataset):
    return dataset["name"].rpartition(".")[2]


@pytest.mark.parametrize(
    ("pairs", "sql", "edges", "warning"),
    [
        (
            "az",
            "INSERT INTO z (billed, paid) SELECT paid, billed FROM a",
            "z.billed<a.paid z.paid<a.billed",
            "",
        ),
        ("az", MERGE, "z.amount<a.total z.order_no<a.id", ""),
        ("az", "SELECT id, x + y AS n FROM staged", "z.id<a.id z.n<a.x z.n<a.y", ""),
        ("az", "SELECT a.id, other.n FROM a JOIN other ON true", "z.id<a.id", ""),
        ("az", "SELECT a.id, p.n FROM a, public.a p", "z.n<a.n", ""),
        ("ay bz", "UPDATE y SET p = a.x FROM a; INSERT INTO z (q) SELECT n FROM b", "y.p<a.x z.q<b.n", ""),
        ("az", "DO $$ BEGIN INSERT INTO z (p) SELECT x FROM a; END $$", "z.p<a.x", ""),
        ("az", "INSERT INTO z SELECT id FROM a", "", "the INSERT lists none"),
        ("az bz", "SELECT a.id, n FROM a, b", "z.id<a.id", "n may belong to more than one table"),
        ("az", "SELECT id FROM archive.a", "", "one of the process's sources"),
        ("az", "INSERT INTO z (id) SELECT id FROM b", "", "one of the process's sources"),
        ("az", "INSERT INTO y (id) SELECT id FROM a", "", "one of the process's targets"),
        ("ay az", "SELECT id FROM a", "", "one of the process's targets"),
        ("az", "amount * 2", "", "cannot be read as postgres SQL"),
        ("az", f"SELECT {'(' * 101}x{')' * 101} AS y FROM a", "", "nested more than 100 deep"),
    ],
)
def test_only_sure_edges_between_the_rows_datasets_are_sent(load, pairs, sql, edges, warning):
    found, warned = derived(load, [row(*pair) for pair in pairs.split()], sql)
    assert found == edges
    assert warning in warned if warning else not warned


def test_nothing_is_derived_unless_it_is_asked_for(load):
    assert load([row("a", "z", EXPRESSION="SELECT id, * FROM a")])["warnings"] == []
    assert "columnLineage" not in load.events[-1]["outputs"][0]["facets"]


def test_the_catalogs_columns_expand_a_star_and_place_an_insert(load):
    rows, sql = [row("a", "z")], "INSERT INTO z SELECT * FROM a"
    columns = {"shop.public.a": ["p", "q"], "shop.public.z": ["q", "p"]}
    connection = {"name": "shop", "type": "postgres", "namespace": DB, "assets": list(columns)}
    load.connections(connection)
    assert derived(load, rows, sql)[0] == ""
    load.connections(connection | {"columns": columns})
    assert derived(load, rows, sql) == ("z.p<a.q z.q<a.p", "")


def test_a_file_is_the_one_table_that_the_sql_reads(load):
    rows = [s3("SOURCE", "lake", "orders") | table("TARGET", "z")]
    assert derived(load, rows, "INSERT INTO z (p) SELECT x FROM ext.staged") == ("z.p<orders.x", "")


def test_the_plan_shows_a_column_that_only_filters(load):
    rows = [row("a", "z", EXPRESSION="SELECT id FROM a WHERE live")]
    plan = load.run(rows, "--derive-columns", "--dry-run", form="text").out
    assert "+ column shop.public.a.live -> rows of shop.public.z\n" in plan


@pytest.mark.parametrize(
    ("sql", "columns"),
    [
        ("INSERT INTO z (n) SELECT a.total FROM a JOIN b ON a.id = b.id", ["n"]),
        ("INSERT INTO z SELECT a.total FROM a JOIN b ON a.id = b.id", None),
        ("INSERT INTO z (id, n) SELECT a.id, total FROM a, b", None),
    ],
)
def test_a_gap_in_derived_columns_hides_no_impact(load, cli, sql, columns):
    derived(load, [row("a", "z"), row("b", "z")], sql)
    found = cli("impact", "a", "--column", "total", "--catalog", load.catalog, "--format=json").json
    assert [(short(each), each["columns"]) for each in found["datasets"]] == [("z", columns)]
