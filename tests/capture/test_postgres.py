"""Both psycopgs on a real server, which also says what the right answer is."""

import asyncio
import io
import random
import threading
from contextlib import closing, suppress
from importlib import import_module
from importlib.util import find_spec
from urllib.parse import urlsplit

import psycopg2
import psycopg2.extras
import pytest
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.capture import journal, sessions
from tests.support.capture import captured
from tests.support.postgres import PASSWORD, sql

DRIVERS = [name for name in ("psycopg2", "psycopg") if find_spec(name)]
TABLES = [f"t{number}" for number in range(8)]
A, B, C = (f"INSERT INTO s.{table} (id) SELECT id FROM s.source" for table in TABLES[:3])
BAD = "INSERT INTO s.t7 (id) SELECT id / 0 FROM s.source"


@pytest.fixture(scope="module")
def database(new_database):
    url = new_database()
    sql(url, "CREATE SCHEMA s; CREATE TABLE s.source AS SELECT 1 AS id; CREATE TABLE public.t0 (id int)")
    sql(url, ";".join(f"CREATE TABLE s.{each} (id int, note text)" for each in TABLES))
    return url


@pytest.fixture
def url(database):
    # A session that ends reports its statistics later, which may be after a test has reset them.
    emptied = "".join(f"DELETE FROM s.{each};" for each in TABLES)
    sql(database, f"DELETE FROM public.t0; {emptied} SELECT pg_stat_force_next_flush()")
    return database


@pytest.fixture(params=DRIVERS)
def driver(request):
    return import_module(request.param)


def filled(url):
    tables = ["public.t0", *(f"s.{each}" for each in TABLES)]
    return [
        name for (name,) in sql(url, " UNION ALL ".join(f"(SELECT '{t}' FROM {t} LIMIT 1)" for t in tables))
    ]


def short(names):
    return [each.partition(".")[2] for each in names]


def play(driver, url, steps, **options):
    with closing(driver.connect(url, **options)) as connection:
        for step in steps:
            if step == "autocommit":
                connection.autocommit = True
            elif step in ("commit", "rollback"):
                getattr(connection, step)()
            else:
                with suppress(driver.DataError, driver.InternalError):
                    connection.cursor().execute(step)


TRANSACTIONS = [
    [A, "commit", B],
    [A, "rollback", B, "commit"],
    [A, "rollback", A, "commit"],
    [A, BAD, "commit", B, "commit"],
    [A, BAD, "COMMIT", B, "COMMIT"],
    [A, "SAVEPOINT x", B, "ROLLBACK TO SAVEPOINT x", C, "commit"],
    [A, "SAVEPOINT x", BAD, "ROLLBACK TO x", "commit"],
    ["SAVEPOINT x", A, "SAVEPOINT x", B, "RELEASE x", "ROLLBACK TO x", B, "commit"],
    ["autocommit", A, BAD, B],
    ["autocommit", "BEGIN", A, "ROLLBACK", B, "BEGIN", C],
    ["autocommit", f"BEGIN; {A}; ROLLBACK; {B}", f"{C}; {BAD}"],
    ["autocommit", "BEGIN", A, BAD, "END", B],
    [A, "COMMIT AND CHAIN", B, "rollback"],
    ["SELECT 1 FROM pg_tables t, s.source", "INSERT INTO s.t0 (id) VALUES (1)", "commit"],
    [f"EXPLAIN {A}", f"EXPLAIN ANALYZE {B}", "commit"],
    ["CREATE TEMP TABLE t0 AS SELECT id FROM s.source", "INSERT INTO s.t1 (id) SELECT id FROM t0", "commit"],
    ["autocommit", "CREATE TABLE s.x AS TABLE s.source", "INSERT INTO s.t1 (id) TABLE s.x", "DROP TABLE s.x"],
    ["CREATE TABLE s.x AS TABLE s.source", "CREATE TEMP TABLE y (id int)", "DROP TABLE s.x", A, "commit"],
    *(
        ["SET search_path = s", "commit", *steps, A.replace("s.", ""), "commit"]
        for steps in (
            ["CREATE TEMP TABLE t0 (id int) ON COMMIT DROP", "commit"],
            ["CREATE TEMP TABLE source ON COMMIT DROP AS SELECT 1 AS id", "commit"],
            ["CREATE TEMP TABLE source (id int)", "rollback"],
            ["SAVEPOINT x", "CREATE LOCAL TEMPORARY TABLE source (id int)", "ROLLBACK TO x"],
            ["CREATE TEMP TABLE t1 (id int) ON COMMIT DELETE ROWS", "commit", B.replace("s.t1", "t1")],
        )
    ),
    [
        "SET search_path = s",
        A.replace("s.", ""),
        "commit",
        "SET search_path TO 'public'",
        "INSERT INTO t0 SELECT 1",
        "commit",
    ],
    [
        "SET search_path = s",
        "commit",
        "SET LOCAL search_path = public",
        "commit",
        A.replace("s.", ""),
        "commit",
    ],
    ["SET search_path = s", "commit", "SET search_path = public", "rollback", A.replace("s.", ""), "commit"],
    ["SELECT set_config('search_path', 's', false)", "commit", A.replace("s.", ""), "commit"],
    [
        "SET search_path = s",
        "SELECT set_config('search_path', 'public', true)",
        "commit",
        A.replace("s.", ""),
        "commit",
    ],
]


@pytest.mark.parametrize("steps", TRANSACTIONS, ids=range(len(TRANSACTIONS)))
def test_the_outputs_are_the_tables_that_hold_rows_afterwards(driver, url, steps):
    seen = captured(lambda: play(driver, url, steps))
    assert filled(url)
    assert (short(seen.inputs), short(seen.outputs), seen.gaps) == (["s.source"], filled(url), [])


def generated(rng):
    steps = ["autocommit"] * rng.randrange(2)
    for _ in range(rng.randint(1, 5)):
        one, two, target = rng.sample(TABLES, 3)
        forms = [
            [f"SELECT count(*) FROM s.{one}"],
            [f"SELECT * FROM s.{one} a LEFT JOIN s.{two} b USING (id) WHERE a.note IS DISTINCT FROM 'x'"],
            [f"INSERT INTO s.{target} VALUES ({rng.random()}, 'x')"],
            [f"INSERT INTO s.{target} SELECT * FROM s.{one} UNION SELECT * FROM s.{two} LIMIT 2"],
            [f"WITH {two} AS (SELECT * FROM s.{one} LIMIT 1) INSERT INTO s.{target} SELECT * FROM {two}"],
            [f"UPDATE s.{target} SET note = (SELECT max(note) FROM s.{one})"],
            [
                f"CREATE TEMP TABLE {two} AS TABLE s.{one}",
                f"INSERT INTO s.{target} SELECT * FROM {two} LIMIT 1",
                f"DROP TABLE {two}",
            ],
            ["SELECT relname FROM pg_class JOIN information_schema.tables ON table_name = relname LIMIT 1"],
        ]
        steps += rng.choice(forms)
    return [*steps, "commit", "SELECT pg_stat_force_next_flush()", "commit", "SELECT 1", "commit"]


@pytest.mark.parametrize("seed", range(25))
def test_postgresqls_statistics_agree(driver, url, seed):
    def statistics():
        query = "SELECT 's.' || relname, seq_scan, n_tup_ins + n_tup_upd, n_tup_upd FROM pg_stat_user_tables"
        return {name: counts for name, *counts in sql(url, f"{query} WHERE schemaname = 's'")}

    steps = generated(random.Random(seed))
    play(driver, url, [*(f"INSERT INTO s.{each} VALUES (1)" for each in TABLES), *steps[-5:]])
    sql(url, "SELECT pg_stat_reset()")
    seen, counts = captured(lambda: play(driver, url, steps)), statistics()
    read, written, updated = ({name for name, own in counts.items() if own[at]} for at in range(3))
    # An UPDATE scans its own table, which does not make that an input.
    assert (set(short(seen.inputs)) | updated, set(short(seen.outputs))) == (read, written), steps


def test_a_name_with_no_known_schema_is_a_gap(driver, url):
    steps = ["INSERT INTO t0 SELECT id FROM s.source", "commit"]
    seen = captured(lambda: play(driver, url, steps))
    assert (short(seen.inputs), seen.outputs) == (["s.source"], [])
    assert seen.gaps == ["nothing gives the whole name of t0"]
    assert short(captured(lambda: play(driver, url, steps, options="-c search_path=S")).outputs) == ["s.t0"]


@pytest.mark.parametrize(
    "steps",
    [
        ["SET search_path = s", "SET SCHEMA 'public'", "INSERT INTO t0 SELECT 1"],
        ["DO $$ BEGIN EXECUTE 'INSERT INTO s.t0 VALUES (1)'; END $$"],
    ],
)
def test_a_name_in_a_string_that_is_taken_out_is_a_gap(url, steps):
    seen = captured(lambda: play(psycopg2, url, [*steps, B, "commit"]))
    assert (short(seen.outputs), len(filled(url)), len(seen.gaps)) == (["s.t1"], 2, 1)


def test_a_declared_input_lends_no_schema_to_an_output(url):
    parts = urlsplit(url)
    table = Dataset(f"postgres://{parts.hostname}:{parts.port}", f"{parts.path[1:]}.s.t0")
    steps = ["INSERT INTO t0 SELECT id FROM s.t0", "commit"]
    seen = captured(lambda: play(psycopg2, url, steps), inlets=[table])
    assert (short(seen.inputs), seen.outputs) == (["s.t0"], [])


@pytest.mark.parametrize(
    ("host", "expected"),
    [("meta", ["s.asset_prices"]), ("warehouse", ["public.job", "s.asset_prices"])],
)
def test_only_airflows_own_tables_on_its_own_server_are_left_out(monkeypatch, host, expected):
    import_module("airflow.jobs.job")
    monkeypatch.setenv("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN", "postgresql://u@Meta/postgres")
    session = sessions.Session((f"postgres://{host}:5432", "postgres", "public"))
    text = "UPDATE job SET a = 1; INSERT INTO s.asset_prices VALUES (1)"
    assert short(captured(lambda: session.ran(session.read(text), False)).outputs) == expected


def test_a_job_does_not_write_what_it_rolls_back():
    def body():
        sessions.submit("job", ("redshift://etl.eu-west-1:5439", "d", None), f"BEGIN; {A}; ROLLBACK; {B}")
        journal.write("end", "job", True)

    assert captured(body).outputs == ["d.s.t1"]


def test_a_routine_that_the_task_defines_is_a_gap(driver, url):
    steps = [f"CREATE PROCEDURE s.fill() LANGUAGE sql AS $$ {A} $$", "CALL s.fill()", B]
    seen = captured(lambda: play(driver, url, steps))
    assert [gap.code for gap in seen.job.gaps] == ["unknown-routine"]


def test_one_statement_gives_column_edges_and_rows_in_python_give_a_gap(driver, url):
    seen = captured(lambda: play(driver, url, [A, "commit"]))
    assert ([(e.source_column, e.target_column) for e in seen.job.columns], seen.job.gaps) == (
        [("id", "id")],
        (),
    )
    assert seen.namespaces == {"postgres://" + url.partition("@")[2].partition("/")[0]}
    seen = captured(
        lambda: play(driver, url, ["SELECT id FROM s.source", "INSERT INTO s.t0 (id) VALUES (1)", "commit"])
    )
    assert (seen.job.columns, [gap.code for gap in seen.job.gaps]) == ((), ["unknown-columns"])


def test_psycopg2s_other_ways_are_seen_and_leave_no_value(url):
    def body():
        rows = [(987654, "hunter's")] * 300
        with psycopg2.connect(url, connection_factory=psycopg2.extras.RealDictConnection) as connection:
            cursor = connection.cursor()
            psycopg2.extras.execute_values(cursor, "INSERT INTO s.t0 VALUES %s", rows)
            psycopg2.extras.execute_batch(cursor, "INSERT INTO s.t1 VALUES (%s, %s)", rows)
            cursor.executemany("INSERT INTO s.t2 VALUES (%s, %s)", iter(rows))
            cursor.copy_expert("COPY s.t3 FROM STDIN", io.StringIO("987654\thunter\n"))
            compose = import_module("psycopg2.sql")
            parts = compose.Identifier("s", "t4"), compose.Literal("hunter")
            cursor.execute(compose.SQL("INSERT INTO {} (note) SELECT {}").format(*parts))
            cursor.execute("SET search_path = s")
            cursor.copy_from(io.StringIO("987654\thunter\n"), "t5")
            connection.cursor("named").execute(query="SELECT * FROM s.source")
        thread = threading.Thread(target=play, args=(psycopg2, url, [A.replace("t0", "t6"), "commit"]))
        thread.start()
        thread.join()

    seen = captured(body)
    assert (short(seen.inputs), short(seen.outputs), len(seen.outputs)) == (["s.source"], filled(url), 7)
    assert [word for word in ("987654", "hunter", PASSWORD) if word in seen.text] == []


@pytest.mark.newest
def test_psycopgs_other_ways_are_seen(url):
    psycopg = import_module("psycopg")
    fill = [A.replace("t0", each) for each in TABLES]

    async def later():
        async with await psycopg.AsyncConnection.connect(url) as connection:
            await connection.execute(fill[5])

    def body():
        with psycopg.connect(url, autocommit=True) as connection:
            with connection.transaction():
                connection.execute(fill[0])
                with connection.transaction():
                    connection.execute(fill[6])
                    raise psycopg.Rollback
            with connection.cursor().copy("COPY s.t1 (id) FROM STDIN") as copy:
                copy.write_row([1])
            with suppress(psycopg.DataError), connection.cursor().copy("COPY s.t6 (id) FROM STDIN") as copy:
                copy.write_row(["hunter"])
            connection.cursor().executemany("INSERT INTO s.t2 VALUES (%s)", [[1], [2]])
            with suppress(psycopg.DataError):
                connection.cursor().executemany("INSERT INTO s.t6 VALUES (%s)", [[1], [2**40]])
            with suppress(psycopg.DataError), connection.pipeline() as pipeline:
                connection.execute(fill[3])
                pipeline.sync()
                connection.execute(fill[6])
                connection.execute(BAD)
            list(connection.cursor().stream(f"{fill[4]} RETURNING id"))
        with psycopg.connect(url) as connection:
            connection.cursor("named").execute("SELECT * FROM public.t0").fetchall()
            with suppress(psycopg.DataError), connection.pipeline():
                connection.execute(fill[6])
                connection.execute(BAD)
        asyncio.run(later())

    seen = captured(body)
    assert (short(seen.outputs), len(seen.outputs), seen.gaps) == (filled(url), 6, [])
    assert short(seen.inputs) == ["public.t0", "s.source"]


def test_a_loop_that_makes_and_drops_a_table_stays_small_and_right(driver, url):
    turn = ["CREATE TABLE s.x AS TABLE s.source", "INSERT INTO s.t1 (id) TABLE s.x", "DROP TABLE s.x"]
    seen = captured(lambda: play(driver, url, [*turn * 250, "commit"]))
    assert (short(seen.inputs), short(seen.outputs), seen.gaps) == (["s.source"], ["s.t1"], [])


@pytest.mark.parametrize("is_dropped_last", [True, False])
def test_a_table_that_one_session_makes_and_another_drops_counts_if_it_is_left(url, is_dropped_last):
    make = ["CREATE TABLE s.x AS SELECT id FROM s.source", "commit"]
    use = ["CREATE TEMP TABLE y (id int)", "INSERT INTO s.t1 (id) SELECT id FROM s.x", "commit"]
    drop = ["SET search_path = s", "DROP TABLE IF EXISTS x", "commit"]
    sessions = (make, use, drop) if is_dropped_last else (drop, make, use)
    seen = captured(lambda: [play(psycopg2, url, each) for each in sessions])
    left = ["s.x"] if sql(url, "SELECT to_regclass('s.x')") != [(None,)] else []
    sql(url, "DROP TABLE IF EXISTS s.x")
    assert (short(seen.inputs), short(seen.outputs), seen.gaps) == (["s.source", *left], ["s.t1", *left], [])
    assert (bool(left), bool(seen.job.columns)) == (not is_dropped_last,) * 2


def test_a_fault_leaves_the_task_alone_and_is_logged_once(driver, url, monkeypatch, caplog):
    monkeypatch.setattr(sessions.Session, "read", lambda *_: {}["hunter2"])
    seen = captured(lambda: play(driver, url, ["autocommit", A, B]))
    assert (filled(url), seen.outputs, seen.job.exempt) == (["s.t0", "s.t1"], [], None)
    assert (caplog.text.count("Capture failed on"), len(seen.gaps), "hunter2" in caplog.text) == (1, 1, False)


@pytest.mark.parametrize(
    ("server", "namespace"),
    [
        (
            sessions.server("postgres", "etl.ab1.eu-west-1.redshift.amazonaws.com", 5439),
            "redshift://etl.eu-west-1:5439",
        ),
        (sessions.server("postgres", "/var/run/postgresql", 5432), "postgres://localhost:5432"),
        (sessions.server("postgres", "::1", 5432), "postgres://[::1]:5432"),
        ("snowflake://acme-prod.snowflakecomputing.com", "snowflake://acme-prod"),
    ],
)
def test_a_server_is_named_as_the_builders_name_it(server, namespace):
    session = sessions.Session((server, "SHOP" if "snowflake" in server else "shop", None))
    assert captured(lambda: session.ran(session.read(A), False)).namespaces == {namespace}


def test_a_run_that_touches_nothing_says_so(driver, url):
    seen = captured(lambda: play(driver, url, ["SELECT 1", "SELECT * FROM pg_tables"]))
    assert (seen.gaps, seen.job.exempt) == (["capture saw it use no dataset"], None)
