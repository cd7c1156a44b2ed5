"""PostgreSQL judges: a statement runs, one source column changes, and it runs again.

An edge is right if that changes the target column. None is missing if every change has an edge, or comes
from a column that is said to decide on rows.
"""

import random
from contextlib import closing
from itertools import product

import psycopg2
import pytest

from airflow_lineage_provider.sql import sql_lineage

pytestmark = pytest.mark.slow

TABLES = {"s": ["k", "a", "b", "c"], "u": ["k", "b", "d", "e"], "t": ["k", "p", "q", "r"]}
# Each breaks up ties and orders in its own way, so that a key or a condition shows too.
CHANGES = ("{0} + 1000", "-{0}", "{0} % 2", "NULL")

STATEMENTS = [
    "INSERT INTO t (r, p) SELECT a AS p, b AS r FROM s",
    "INSERT INTO t SELECT * FROM u WHERE d > 20",
    "INSERT INTO t SELECT b, a FROM s",
    "INSERT INTO t (p, q) WITH u AS (SELECT c AS d, a AS e FROM s) SELECT d, e FROM u",
    "INSERT INTO t (p, q) SELECT a, b FROM s UNION ALL SELECT b, d FROM u",
    "INSERT INTO t (p) SELECT a FROM s EXCEPT SELECT k + 12 FROM u",
    "INSERT INTO t (p, q) SELECT sum(a) FILTER (WHERE b > 20), count(*) FROM s GROUP BY k % 2",
    "INSERT INTO t (p, q) SELECT a, sum(b) OVER (PARTITION BY k / 3 ORDER BY c) FROM s",
    "INSERT INTO t (p) SELECT CASE WHEN a > 12 THEN b ELSE c END FROM s",
    "INSERT INTO t (p, q) SELECT (SELECT max(d) + a FROM u WHERE u.k = s.k), c FROM s",
    "INSERT INTO t (p, q) SELECT a, l.n FROM s, LATERAL (SELECT e + c AS n FROM u WHERE u.k = s.k) l",
    "INSERT INTO t (p, q) SELECT x, y FROM s, unnest(ARRAY[a, b], ARRAY[c]) AS z (x, y)",
    "INSERT INTO t (p, q) SELECT a AS b, b AS a FROM s ORDER BY b LIMIT 2",
    "INSERT INTO t (p, q) WITH RECURSIVE z (x, y, n) AS (SELECT a, b, 0 FROM s UNION ALL "
    "SELECT y, y, n + 1 FROM z WHERE n < 2) SELECT x, y FROM z",
    "UPDATE t SET p = a, (q, r) = (SELECT max(d), min(e) FROM u WHERE u.k = s.k) FROM s WHERE s.k = t.k",
    "DELETE FROM t USING s WHERE t.k = s.k AND a > 12",
    "MERGE INTO t USING (SELECT DISTINCT ON (1) k + 2 AS k, a, b, c FROM s ORDER BY 1) z ON t.k = z.k "
    "WHEN MATCHED THEN UPDATE SET p = a WHEN NOT MATCHED THEN INSERT (r, q) VALUES (b, c)",
    "CREATE UNIQUE INDEX ON t (k); INSERT INTO t (k, p) SELECT n, sum(a) "
    "FROM s, generate_series(4, 5) n GROUP BY 1 ON CONFLICT (k) DO UPDATE SET q = excluded.p",
    "WITH gone AS (DELETE FROM s WHERE a > 12 RETURNING c, b) INSERT INTO t (p, q) SELECT * FROM gone",
    "CREATE TEMP TABLE z AS SELECT a, b FROM s; UPDATE z SET a = b; ALTER TABLE z ADD n int; "
    "UPDATE z SET n = (SELECT sum(d) FROM u); INSERT INTO t (p, q, r) TABLE z",
    "CREATE TABLE z AS SELECT a FROM s; INSERT INTO t (p) TABLE z; TRUNCATE z; "
    "INSERT INTO z SELECT d FROM u; INSERT INTO t (q) TABLE z; DROP TABLE z",
    "SAVEPOINT one; INSERT INTO t (p) SELECT a FROM s; ROLLBACK TO one; INSERT INTO t (q) SELECT b FROM s",
]


def query(rng, depth, ctes):
    """A query and its columns. Names are drawn from a few, so that they hide and swap with each other."""
    if depth and rng.random() < 0.2:
        name, (body, columns) = rng.choice("suz"), query(rng, depth - 1, ctes)
        rest, names = query(rng, depth - 1, ctes | {name: columns})
        return f"WITH {name} AS ({body}) SELECT * FROM ({rest}) y", names
    members = []
    for alias in rng.sample("suz", rng.choice([1, 1, 2])):
        known = {"s": TABLES["s"], "u": TABLES["u"]} | ctes
        if depth and rng.random() < 0.6:
            body, columns = query(rng, depth - 1, ctes)
            members.append((f"({body}) {alias}", alias, columns))
        else:
            members.append((f"{(table := rng.choice(list(known)))} {alias}", alias, known[table]))
    every = [name for *_, columns in members for name in columns]
    values = [f"{alias}.{name}" for _, alias, columns in members for name in columns]
    values += [name for name in every if every.count(name) == 1]
    source = " CROSS JOIN ".join(text for text, *_ in members)
    if rng.random() < 0.2:
        _, alias, names = rng.choice(members)
        return f"SELECT {alias}.* FROM {source}", names

    def listed():
        return ", ".join(f"{' + '.join(rng.sample(values, rng.choice([1, 1, 2])))} AS {n}" for n in names)

    names = rng.sample("kabcde", 4)
    return " UNION ALL ".join(f"SELECT {listed()} FROM {source}" for _ in range(rng.choice([1, 1, 2]))), names


GENERATED = [f"INSERT INTO t {query(random.Random(seed), 2, {})[0]}" for seed in range(40)]


@pytest.fixture(scope="module")
def database(new_database):
    with closing(psycopg2.connect(new_database())) as connection:
        for table, columns in TABLES.items():
            values = ", ".join(f"n + {(100 if table == 't' else 10) * place}" for place in range(4))
            rows = f"SELECT {values} FROM generate_series(1, 4) n"
            connection.cursor().execute(f"CREATE TABLE {table} ({', '.join(columns)}) AS {rows}")
        connection.commit()
        yield connection


def outcome(database, statement):
    """The values of each column of the target."""
    try:
        cursor = database.cursor()
        values = (f"array_remove(array_agg({name} ORDER BY {name}), NULL)" for name in TABLES["t"])
        cursor.execute(f"{statement}; SELECT {', '.join(values)} FROM t")
        return dict(zip(TABLES["t"], cursor.fetchone(), strict=True))
    finally:
        database.rollback()


def changes(database, statement, ways):
    usual, found = outcome(database, statement), set()
    for table in "su":
        for column, way in product(TABLES[table], ways):
            changed = outcome(database, f"UPDATE {table} SET {column} = {way.format(column)}; {statement}")
            found |= {(table, column, name) for name in usual if usual[name] != changed[name]}
    return found


def claimed(statement, schemas):
    lineage = sql_lineage(statement, "postgres", schemas=schemas, strict=True)
    edges, rows = (
        {
            (edge.source, edge.source_column, edge.target_column)
            for edge in each
            if edge.source != edge.target == "t"
        }
        for each in (lineage.columns, lineage.row_columns)
    )
    return edges, {row[:2] for row in rows}, lineage.warnings


@pytest.mark.parametrize("statement", STATEMENTS)
def test_no_edge_is_wrong_and_none_is_missing(database, statement):
    seen = changes(database, statement, CHANGES)
    edges, rows, warnings = claimed(statement, TABLES)
    assert seen
    assert not warnings
    assert edges <= seen
    assert rows <= {change[:2] for change in seen}
    assert {change for change in seen if change[:2] not in rows} <= edges
    assert claimed(statement, {})[0] <= seen


def test_generated_queries_have_just_the_edges_that_the_server_shows(database):
    for statement in GENERATED:
        seen = changes(database, statement, CHANGES[:1])
        assert claimed(statement, TABLES) == (seen, set(), ()), statement
        edges, _, warnings = claimed(statement, {"t": TABLES["t"]})
        assert edges <= seen if warnings else edges == seen, statement
