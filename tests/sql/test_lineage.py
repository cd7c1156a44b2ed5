"""What the cases do not show: spelling, types, limits and broken input."""

import random
import subprocess
import sys

import pytest

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.sql import MAX_CHARACTERS, SqlLineage, Table, sql_lineage
from tests.sql.test_cases import CASES, SCHEMAS

DOUBLING = ", ".join(f"c{n + 1} AS (SELECT * FROM c{n} p, c{n} q)" for n in range(40))


def codes(lineage):
    return [warning.code for warning in lineage.warnings]


@pytest.mark.parametrize(
    ("dialect", "sql", "edge"),
    [
        ("postgres", 'INSERT INTO T ("A") SELECT X FROM "S"', ("S", "x", "t", "A")),
        ("snowflake", 'insert into t ("a") select x from s', ("S", "X", "T", "a")),
        ("redshift", 'INSERT INTO "T" ("A") SELECT "X" FROM "S"', ("s", "x", "t", "a")),
        ("databricks", "INSERT INTO `T` (a) SELECT x FROM csv.`s3://b/In`", ("s3://b/In", "x", "t", "a")),
        ("mssql", "INSERT INTO Tgt (Ab) SELECT Xy FROM Src", ("Src", "Xy", "Tgt", "Ab")),
        ("mssql", "INSERT INTO t (a) SELECT TOTAL FROM ORDERS", ("orders", "total", "t", "a")),
    ],
)
def test_names_are_spelled_as_the_database_stores_them(dialect, sql, edge):
    assert [each[:4] for each in sql_lineage(sql, dialect, schemas=SCHEMAS).columns] == [edge]


def test_edges_have_openlineages_types():
    lineage = sql_lineage("""
        CREATE TABLE t AS WITH c AS (SELECT s.*, b + 1 AS more FROM s)
        SELECT c.a, more, sum(c.n) AS n, CASE WHEN c.flag THEN 1 END AS f, rank() OVER (ORDER BY c.w) AS r
        FROM c JOIN u ON c.k = u.k WHERE c.x > 0 GROUP BY c.g ORDER BY c.o
    """)
    assert {(edge.source_column, edge.type, edge.subtype) for edge in lineage.columns} == {
        ("a", "DIRECT", "IDENTITY"),
        ("b", "DIRECT", "TRANSFORMATION"),
        ("n", "DIRECT", "AGGREGATION"),
        ("flag", "INDIRECT", "CONDITIONAL"),
        ("w", "INDIRECT", "WINDOW"),
    }
    rows = {edge.source_column: edge.subtype for edge in lineage.row_columns}
    assert rows == {"k": "JOIN", "x": "FILTER", "g": "GROUP_BY", "o": "SORT"}


def test_strict_assumes_no_name_and_runs_no_procedure():
    assumed = sql_lineage("INSERT INTO t SELECT x FROM s", strict=True)
    assert (assumed.outputs, assumed.columns, codes(assumed)) == (("t",), (), ["unknown-columns"])
    assert (
        sql_lineage("CREATE PROC p AS INSERT INTO t (a) SELECT x FROM s", "tsql", strict=True) == SqlLineage()
    )


def test_a_query_fills_the_table_that_it_is_said_to_define():
    lineage = sql_lineage("SELECT x, y FROM s", into=Table("v", ["a", "b"]))
    assert [edge[:4] for edge in lineage.columns] == [("s", "x", "v", "a"), ("s", "y", "v", "b")]


def test_an_unknown_dialect_is_refused_with_the_known_ones():
    with pytest.raises(LineageError, match=r"no SQL dialect 'postgress'.*postgres"):
        sql_lineage("SELECT 1", "postgress")


@pytest.mark.parametrize(
    ("sql", "limit"),
    [
        (" " * (MAX_CHARACTERS + 1), "1,000,000 characters"),
        (f"SELECT {'(' * 101}1{')' * 101}", "nested more than 100"),
        (f"SELECT {'CASE WHEN a THEN ' * 5000}1{' END' * 5000}", "nested too deeply"),
        (f"WITH c0 AS (SELECT a FROM s), {DOUBLING} SELECT * FROM c40", "more than 20,000 columns"),
    ],
    ids=["size", "brackets", "depth", "width"],
)
def test_sql_past_a_limit_is_refused_whole(sql, limit):
    lineage = sql_lineage(["INSERT INTO t (a) SELECT x FROM s", sql])
    assert (lineage.outputs, codes(lineage)) == ((), ["sql-too-large"])
    assert limit in lineage.warnings[0].message


@pytest.mark.parametrize(
    "sql",
    [f"SELECT 1 FROM s {'JOIN u ' * 60}", f"SELECT {'ARRAY[' * 25}x{']' * 25}", "SELECT 1;" * 100_000],
    ids=["joins", "arrays", "long"],
)
def test_sql_past_its_time_is_refused(sql):
    assert sql_lineage(sql, seconds=0.05).warnings == (
        ("sql-too-large", "the SQL takes more than 0.05 s to read"),
    )


def test_long_chains_and_the_stated_depth_are_read():
    terms = " + ".join(f"c{n}" for n in range(1500))
    union = " UNION ALL ".join(f"SELECT x FROM s{n}" for n in range(1200))
    doubling = ", ".join(f"c{n + 1} AS (SELECT p.x + q.x AS x FROM c{n} p, c{n} q)" for n in range(60))
    for query, count in (
        (f"SELECT {terms} FROM s", 1500),
        (union, 1200),
        (f"WITH c0 AS (SELECT x FROM s), {doubling} SELECT x FROM c60", 1),
        (f"{'SELECT x FROM (' * 30}SELECT x FROM s{') z' * 30}", 1),
    ):
        assert len(sql_lineage(f"INSERT INTO t (a) {query}").columns) == count


def test_no_secret_in_the_sql_reaches_the_result_or_a_log(caplog):
    lineage = sql_lineage(
        "COPY t FROM 's3://key:s3cret@lake/in?token=s3cret' CREDENTIALS 'aws_secret_access_key=s3cret';"
        "CREATE USER u PASSWORD 's3cret'; CREATE TABLE 's3cret' AS AS; FROBNICATE 's3cret'",
        "redshift",
    )
    assert "t" in lineage.outputs
    assert "s3cret" not in f"{lineage}{caplog.text}"


def test_damaged_sql_never_raises():
    rng = random.Random(0)
    for case in CASES:
        words = case.sql.split(" ")
        start = rng.randrange(len(words))
        for damaged in (words[:start], words[:start] + words[start + rng.randint(1, 3) :]):
            lineage = sql_lineage(" ".join(damaged), case.dialect, schemas=SCHEMAS)
            for edge in lineage.columns:
                assert edge.target in lineage.outputs, damaged
                assert edge.source in lineage.inputs + lineage.outputs, damaged


def test_sqlglot_is_imported_only_by_the_first_call():
    code = "import sys, airflow_lineage_provider.sql.context; sys.exit('sqlglot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("dialect", "sql", "is_refused"),
    [
        ("postgres", "SELECT k FROM a JOIN b ON a.k = b.k", True),
        ("postgres", "CREATE VIEW v AS SELECT * FROM a JOIN b ON a.k = b.k", True),
        ("postgres", "UPDATE a SET x = k FROM b", True),
        ("postgres", "SELECT * FROM a JOIN b ON a.k = b.k", False),
        ("postgres", "CREATE VIEW v (p, q) AS SELECT a.k, b.k FROM a, b", False),
        ("postgres", "CREATE TABLE t AS SELECT k, x FROM a JOIN b USING (k) WHERE k > 0", False),
        ("postgres", "CREATE TABLE t AS SELECT * FROM a NATURAL JOIN b", False),
        ("postgres", "SELECT a.k FROM a, b ORDER BY k", False),
        ("postgres", "SELECT x FROM a WHERE k IN (SELECT k FROM b)", False),
        ("postgres", "INSERT INTO a SELECT k, y FROM b ON CONFLICT (k) DO UPDATE SET x = excluded.x", False),
        ("mysql", "SELECT a.k FROM a, b GROUP BY k HAVING k > 0", False),
        ("spark", "SELECT k FROM a LEFT SEMI JOIN b ON a.k = b.k", False),
        ("bigquery", "SELECT x FROM a, UNNEST(x) AS x", False),
        ("clickhouse", "SELECT k FROM a JOIN b ON a.k = b.k", False),
        ("mssql", "UPDATE a SET x = y FROM a JOIN b ON a.k = b.k WHERE x > 0", False),
        ("snowflake", "MERGE INTO a USING b ON a.k = b.k WHEN NOT MATCHED THEN INSERT (k) VALUES (k)", False),
    ],
)
def test_a_name_is_ambiguous_only_where_the_database_refuses_it(dialect, sql, is_refused):
    lineage = sql_lineage(sql, dialect, schemas={"a": ["k", "x"], "b": ["k", "y"]})
    assert lineage.ambiguous == ({"a": {"k"}, "b": {"k"}} if is_refused else {})
