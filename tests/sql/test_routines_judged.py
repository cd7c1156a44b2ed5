"""PostgreSQL judges routines: the tables that a call locks are those that it uses.

The definitions are read twice, from the file that made the database and from a sync of that database.
"""

from contextlib import closing

import psycopg2
import pytest

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.queries.sql_contexts import SqlContexts
from airflow_lineage_provider.crawlers import sql as crawler
from airflow_lineage_provider.crawlers.sync import sync
from airflow_lineage_provider.sql.context import SqlContext
from airflow_lineage_provider.sql.definitions import read_definitions

pytestmark = pytest.mark.slow

NAMESPACE = "postgres://db:5432"
SCHEMA = """
CREATE SCHEMA raw; CREATE SCHEMA mart;
CREATE DOMAIN raw.cents AS bigint;
CREATE TABLE raw.orders AS SELECT 1 AS id, 10 AS total, current_date AS day;
CREATE TABLE raw.rates AS SELECT 2 AS factor;
CREATE TABLE raw.totals (amount raw.cents, note varchar(9), tags text[]);
CREATE TABLE mart.totals (day date, amount int);
CREATE TABLE mart.audit (what text);
CREATE TABLE mart.events (id int) PARTITION BY LIST (id);
CREATE TABLE mart.events_1 PARTITION OF mart.events FOR VALUES IN (1) PARTITION BY LIST (id);
CREATE TABLE mart.events_1a PARTITION OF mart.events_1 DEFAULT;
CREATE MATERIALIZED VIEW mart.best (top) AS SELECT max(amount) FROM mart.totals;

-- CREATE FUNCTION mart.rebuild(since date) RETURNS void AS 'TRUNCATE raw.orders' LANGUAGE sql;
CREATE FUNCTION mart.rate() RETURNS int AS 'SELECT factor FROM raw.rates' LANGUAGE sql
SECURITY DEFINER;
CREATE FUNCTION mart.note(what text) RETURNS void LANGUAGE sql AS $$ INSERT INTO mart.audit VALUES ($1) $$;
CREATE FUNCTION mart.note(one text, other text) RETURNS void LANGUAGE sql AS $$ DELETE FROM raw.totals $$;
CREATE FUNCTION mart.rebuild(since date) RETURNS void LANGUAGE plpgsql AS $body$
BEGIN
    DELETE FROM mart.totals WHERE day >= since;
    INSERT INTO mart.totals (day, amount) SELECT since, sum(total) FROM raw.orders;
END $body$;
CREATE PROCEDURE mart.nightly() LANGUAGE plpgsql AS $$
DECLARE n int := mart.rate();
BEGIN
    IF n > 0 THEN PERFORM mart.rebuild(current_date); END IF;
    REFRESH MATERIALIZED VIEW mart.best;
END $$;
CREATE FUNCTION mart.recent() RETURNS TABLE (n int) LANGUAGE plpgsql AS $$
BEGIN RETURN QUERY SELECT total FROM raw.orders; END $$;
CREATE FUNCTION mart.down(n int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN IF n > 0 THEN PERFORM mart.up(n - 1); ELSE PERFORM mart.note('end'); END IF; END $$;
CREATE FUNCTION mart.up(n int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN UPDATE raw.rates SET factor = n; PERFORM mart.down(n); END $$;
CREATE PROCEDURE public.wipe() LANGUAGE plpgsql SET search_path = raw, public AS $$
BEGIN TRUNCATE raw.totals; END $$;
CREATE PROCEDURE mart.own() LANGUAGE plpgsql SET search_path = raw AS $$ BEGIN TRUNCATE totals; END $$;
CREATE PROCEDURE mart.callers() LANGUAGE plpgsql AS $$ BEGIN TRUNCATE totals; END $$;
CREATE PROCEDURE mart.standard() BEGIN ATOMIC INSERT INTO mart.audit SELECT id FROM raw.orders; END;
CREATE PROCEDURE mart.copy_of(kind text, target text, since date DEFAULT NULL) LANGUAGE plpgsql AS $$
DECLARE source text := 'raw.' || kind || 's';
BEGIN EXECUTE format('INSERT INTO mart.%I SELECT %L FROM %s', target, since, source); END $$;
CREATE FUNCTION mart.wipe_one(OUT n int, one text, other text) LANGUAGE plpgsql AS $$
BEGIN EXECUTE format('TRUNCATE mart.%I', one); END $$;
CREATE MATERIALIZED VIEW mart.rated AS SELECT total * mart.rate() AS n FROM raw.orders;
CREATE PROCEDURE mart.add_child() LANGUAGE plpgsql AS $$
BEGIN CREATE TABLE mart.audit_1 () INHERITS (mart.audit); END $$;
CREATE FUNCTION mart.stamp() RETURNS int LANGUAGE sql
AS $$ INSERT INTO mart.audit VALUES ('seen'); SELECT factor FROM raw.rates $$;
CREATE FUNCTION mart.far() RETURNS text LANGUAGE sql AS $$ SELECT 'host=db password=s3cret' $$;
"""
CALLS = [
    "SELECT mart.rebuild('2025-01-01')",
    "CALL mart.nightly()",
    "INSERT INTO mart.totals (amount) SELECT n FROM mart.recent()",
    "INSERT INTO mart.totals (amount) SELECT total * mart.rate() FROM raw.orders",
    "SELECT mart.down(2)",
    "SELECT mart.note('a', 'b')",
    "CALL wipe()",
    "SET search_path = mart; CALL own(); TRUNCATE audit",
    "SET search_path = mart; CALL callers()",
    "CALL mart.standard()",
    "CALL mart.copy_of('order', 'audit')",
    "CALL mart.copy_of(target => 'audit', kind => 'rate')",
    "REFRESH MATERIALIZED VIEW mart.best",
    "REFRESH MATERIALIZED VIEW mart.rated",
    "SELECT mart.wipe_one('audit', 'totals')",
    "CALL mart.add_child()",
    "INSERT INTO mart.events_1a SELECT id FROM raw.orders",
    "INSERT INTO mart.audit SELECT id FROM mart.events_1",
]
LOCKED = """
    SELECT current_database() || '.' || nspname || '.' || relname, bool_or(mode <> 'AccessShareLock')
    FROM pg_locks JOIN pg_class c ON c.oid = coalesce(pg_partition_root(relation), relation)
    JOIN pg_namespace n ON n.oid = relnamespace
    WHERE pid = pg_backend_pid() AND nspname IN ('raw', 'mart') AND relkind IN ('r', 'm', 'p') GROUP BY 1
"""


@pytest.fixture(scope="module")
def server(new_database):
    url = new_database()
    with closing(psycopg2.connect(url)) as connection:
        connection.cursor().execute(SCHEMA)
        connection.commit()
        yield url, connection


@pytest.fixture(scope="module")
def catalog(server, tmp_path_factory):
    location = str(tmp_path_factory.mktemp("routines") / "catalog.db")
    source = crawler.SqlSource("postgres", lambda: psycopg2.connect(server[0]), None)
    assert sync(location, crawler.crawl(source, "dwh", NAMESPACE)).synced[0].warnings == ()
    with Catalog(location) as opened:
        yield opened


@pytest.fixture(scope="module", params=["file", "sync"])
def context(request, server, catalog, tmp_path_factory):
    if request.param == "sync":
        return SqlContexts(catalog.inventory).named("dwh")
    (file := tmp_path_factory.mktemp("definitions") / "schema.sql").write_text(SCHEMA)
    found, database = read_definitions([file]), server[1].info.dbname
    return SqlContext(NAMESPACE, "postgres", database, "public", definitions=(lambda n: found.get(n, ()),))


@pytest.mark.parametrize("call", CALLS)
def test_a_call_has_the_tables_that_the_server_locks(server, context, call):
    cursor = server[1].cursor()
    try:
        cursor.execute(f"{call}; {LOCKED}")
        locked = dict(cursor.fetchall())
    finally:
        server[1].rollback()
    lineage = context.read(call)
    assert lineage.unknown_datasets is None
    assert set(lineage.outputs) == {name for name, is_written in locked.items() if is_written} != set()
    assert {*lineage.inputs, *lineage.outputs} == set(locked)


@pytest.mark.parametrize(
    "script",
    [
        "CREATE VIEW mart.v AS SELECT mart.stamp() AS n",
        "CREATE VIEW mart.v AS SELECT mart.stamp() AS n; SELECT n FROM mart.v",
        "CREATE TEMP VIEW v AS SELECT mart.stamp() AS n; CREATE TEMP VIEW w AS SELECT n FROM v",
        "CREATE TEMP VIEW v AS SELECT mart.stamp(); CREATE TEMP VIEW w AS SELECT * FROM v; SELECT * FROM w",
        "CREATE VIEW mart.v AS SELECT mart.stamp() AS n; CREATE OR REPLACE VIEW mart.v AS SELECT factor AS n "
        "FROM raw.rates; SELECT n FROM mart.v",
        "CREATE TABLE mart.v AS SELECT mart.stamp() AS n",
        "CREATE TABLE mart.v AS SELECT mart.stamp() AS n WITH NO DATA; SELECT n FROM mart.v",
        "CREATE MATERIALIZED VIEW mart.v AS SELECT mart.stamp() AS n",
        "CREATE MATERIALIZED VIEW mart.v AS SELECT mart.stamp() AS n WITH NO DATA",
        "CREATE MATERIALIZED VIEW v AS SELECT mart.stamp() WITH NO DATA; REFRESH MATERIALIZED VIEW v",
    ],
)
def test_a_function_in_a_query_writes_only_when_the_server_runs_it(server, context, script):
    cursor, database = server[1].cursor(), server[1].info.dbname
    try:
        cursor.execute(f"{script}; SELECT count(*) > 0 FROM mart.audit")
        (has_run,) = cursor.fetchone()
    finally:
        server[1].rollback()
    lineage = context.read(script)
    assert (f"{database}.mart.audit" in lineage.outputs) == has_run
    assert (f"{database}.mart.audit" in lineage.kinds) == has_run
    assert f"{database}.raw.rates" in lineage.inputs


@pytest.mark.parametrize(
    "form",
    [
        "CREATE PROCEDURE p(v {0}) LANGUAGE plpgsql AS $$ BEGIN {2}; END $$; CALL p({1})",
        "DO $$ DECLARE v {0} := {1}; BEGIN {2}; END $$",
        "DO $$ DECLARE v {0}; BEGIN v := {1}; {2}; END $$",
        "DO $$ DECLARE v text := {1}::{0}; BEGIN {2}; END $$",
    ],
)
@pytest.mark.parametrize(
    ("kind", "value", "is_known"),
    [
        ("text", "'01'", True),
        ("varchar(5)", "'ab'", True),
        ("int", "'12'", True),
        ("date", "'2025-01-31'", True),
        ("int", "'01'", False),
        ("bigint", "007", False),
        ("date", "'20250131'", False),
        ("boolean", "'yes'", False),
        ("numeric(5, 2)", "1", False),
        ("varchar(2)", "'ab  '", False),
    ],
)
def test_a_value_in_dynamic_sql_is_the_servers_or_unknown(server, form, kind, value, is_known):
    script = form.format(kind, value, "EXECUTE format('CREATE TABLE public.%I ()', 'made_' || v)")
    cursor = server[1].cursor()
    try:
        cursor.execute(f"{script}; SELECT 'public.' || relname FROM pg_class WHERE relname LIKE 'made%'")
        made = cursor.fetchone()
    finally:
        server[1].rollback()
    lineage = SqlContext(NAMESPACE, "postgres").read(script)
    assert (lineage.outputs, bool(lineage.unknown_tables)) == ((made, False) if is_known else ((), True))


def test_every_table_of_the_servers_own_is_left_out(server):
    cursor = server[1].cursor()
    cursor.execute("SELECT relname FROM pg_class WHERE relnamespace = 11 AND relkind IN ('r', 'v')")
    names = ", ".join(name for (name,) in cursor.fetchall())
    assert SqlContext(NAMESPACE, "postgres").read(f"SELECT 1 FROM {names}, pg_payments").inputs == (
        "pg_payments",
    )


def test_columns_pass_through_a_function_and_a_refresh(context):
    lineage = context.read("CALL mart.nightly()")
    assert {(edge.source_column, edge.target_column) for edge in lineage.columns} == {
        ("total", "amount"),
        ("amount", "top"),
    }
    assert "defines" not in {each.kind for each in lineage.effects}


def test_a_sync_stores_no_password_of_a_body(catalog):
    (body,) = catalog.inventory.definitions("dwh", "far")
    assert "host=db" in body
    assert "s3cret" not in body


def test_a_sync_names_types_as_airflows_extractor_does(server, catalog):
    cursor, name = server[1].cursor(), f"{server[1].info.dbname}.raw.totals"
    cursor.execute(
        "SELECT udt_name FROM information_schema.columns WHERE (table_schema, table_name) = ('raw', 'totals')"
        " ORDER BY ordinal_position"
    )
    ((_, columns),) = catalog.inventory.columns("dwh", [name])
    assert (
        [(column.type,) for column in columns] == cursor.fetchall() == [("int8",), ("varchar",), ("_text",)]
    )


def test_a_synced_partition_leads_to_its_table(server, catalog, cli):
    jobs = cli("catalog", "export", "--catalog", catalog.location, "--format", "json").json["jobs"]
    short = [[each["name"].partition(".")[2] for each in (*job["inputs"], *job["outputs"])] for job in jobs]
    assert ["mart.events_1a", "mart.events_1"] in short
    assert ["mart.events_1", "mart.events"] in short
