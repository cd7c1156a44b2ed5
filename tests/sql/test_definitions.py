"""Which definition a call means, among files."""

import pytest

from airflow_lineage_provider.sql import sql_lineage
from airflow_lineage_provider.sql.definitions import read_definitions


def procedure(name, table):
    return f"CREATE OR REPLACE PROCEDURE {name}() LANGUAGE sql AS $$\nDELETE FROM m.{table};\n$$;\n"


@pytest.fixture
def read(tmp_path):
    def run(files, sql="CALL m.p()", dialect="postgres", **options):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        found = read_definitions([tmp_path])
        lineage = sql_lineage(sql, dialect, strict=True, definitions=[lambda n: found.get(n, ())], **options)
        return [name.removeprefix("m.") for name in lineage.outputs], bool(lineage.undefined)

    return run


A, B = procedure("m.p", "a"), procedure("m.p", "b")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"V2__x.sql": A, "V10__x.sql": B}, (["b"], False)),
        ({"p.sql": A + B}, (["b"], False)),
        ({"V1__x.sql": A, "V2__x.sql": "DROP PROCEDURE m.p();"}, ([], True)),
        ({"p.sql": f"DROP PROCEDURE IF EXISTS m.p(); {A}", "undo.sql": "DROP PROCEDURE m.p"}, (["a"], False)),
        ({"p.sql": f"{A} ALTER PROCEDURE m.p() RENAME TO q;"}, ([], True)),
        ({"1_x.sql": f"-- +goose Up\n{A}-- +goose Down\n{B}"}, (["a"], False)),
        ({"1_x.up.sql": A, "2_x.down.sql": B}, (["a"], False)),
        ({"p.sql": A, "old/p.sql": A}, (["a"], False)),
        ({"p.sql": A, "old/p.sql": B}, ([], True)),
        ({"p.sql": f"/* {B} */ {A} TRUNCATE m.seed; SELECT 'open"}, (["a"], False)),
        ({"p.SQL": A.replace("\n", "\r\n").encode("utf-16")}, (["a"], False)),
        ({"p.sql": f"-- caf\xe9's\n{A}".encode("latin-1"), "notes.txt": B}, (["a"], False)),
        ({"p.sql": A[:-6]}, ([], True)),
        ({"p.sql": procedure("other.p", "a")}, ([], True)),
        ({"p.sql": procedure('"m"."p"', "a") + procedure("p", "b")}, (["a"], False)),
        ({"p.sql": procedure("${schema}.p", "a")}, (["a"], False)),
    ],
)
def test_the_definition_that_a_call_means(read, files, expected):
    assert read(files) == expected


def test_a_detached_partition_is_a_table_of_its_own(read):
    text = "CREATE TABLE m.a_1 PARTITION OF m.a DEFAULT; ALTER TABLE m.a DETACH PARTITION m.a_1;"
    assert read({"a.sql": text}, "TRUNCATE m.a_1") == (["a_1"], False)


def test_the_search_path_picks_among_schemas(read):
    files = {"p.sql": A + procedure("n.p", "b")}
    assert read(files, "CALL p()", default_schema="n") == (["b"], False)
    assert read(files, "CALL p()", default_schema="public") == ([], True)
    assert read(files, "CALL p()") == ([], True)


@pytest.mark.parametrize("is_in_the_script", [False, True])
@pytest.mark.parametrize(
    ("call", "default", "is_meant"),
    [
        ("p", None, True),
        ("public.p", None, True),
        ("m.p", None, False),
        ("m.p", "m", True),
        ("m.p", "n", False),
    ],
)
def test_a_definition_with_no_schema_is_not_in_every_schema(read, call, default, is_meant, is_in_the_script):
    text, sql = procedure("p", "a"), f"CALL {call}()"
    given = ({}, text + sql) if is_in_the_script else ({"p.sql": text}, sql)
    assert read(*given, default_schema=default) == ((["a"], False) if is_meant else ([], True))


def test_nor_is_a_partition_or_a_view_with_none(read):
    files = {"a.sql": "CREATE TABLE a_1 PARTITION OF a DEFAULT; CREATE MATERIALIZED VIEW v AS SELECT 1;"}
    assert read(files, "TRUNCATE m.a_1") == (["a_1"], False)
    assert read(files, "REFRESH MATERIALIZED VIEW m.v") == (["v"], True)


@pytest.mark.parametrize(
    ("kind", "tables"),
    [("varchar(6)", ["orders"]), ("nvarchar(max)", ["orders"]), ("varchar(5)", []), ("varchar", [])],
)
def test_sql_server_cuts_a_text_to_its_variables_length(read, kind, tables):
    run = "EXEC ('TRUNCATE TABLE m.' + @t)"
    assert read({}, f"DECLARE @t {kind} = 'orders'; {run}", "tsql")[0] == tables
    assert read({"p.sql": f"CREATE PROC p @t {kind} AS {run}"}, "EXEC dbo.p 'orders'", "tsql")[0] == tables


@pytest.mark.parametrize(
    ("dialect", "text", "call"),
    [
        (None, A, "CALL m.p()"),
        ("redshift", A.replace("LANGUAGE sql", "LANGUAGE plpgsql"), "CALL M.P()"),
        (
            "mysql",
            "DELIMITER $$\nCREATE PROCEDURE q() BEGIN SELECT 'it\\'s'; END$$\n"
            "CREATE PROCEDURE m.p() BEGIN DELETE FROM a; END$$\nDELIMITER ;\nTRUNCATE b;",
            "CALL m.p",
        ),
        ("tsql", "USE x\nGO\nALTER PROC [m].[p] AS DELETE FROM m.a\nGO\nDELETE FROM m.b", "EXEC m.p"),
        (
            "bigquery",
            "CREATE PROCEDURE `x.m.p`() BEGIN DELETE m.a WHERE true; END; TRUNCATE m.b",
            "CALL m.p()",
        ),
        ("databricks", "CREATE PROCEDURE m.p() LANGUAGE SQL AS BEGIN DELETE FROM m.a; END;", "CALL m.p()"),
        ("teradata", "REPLACE PROCEDURE m.p() BEGIN DELETE FROM a; END;", "CALL m.p()"),
        ("snowflake", "CREATE PROCEDURE m.p() RETURNS INT AS 'BEGIN DELETE FROM a; END';", "CALL m.p()"),
        (
            "oracle",
            "CREATE PACKAGE BODY m.k AS PROCEDURE p IS BEGIN DELETE FROM a; END; END;\n/",
            "CALL k.p()",
        ),
        ("oracle", "CREATE PUBLIC SYNONYM s FOR m.a;", "DELETE FROM s"),
        ("postgres", "ALTER TABLE ONLY m.a ATTACH PARTITION m.a_1 DEFAULT;", "DROP TABLE m.a_1"),
    ],
)
def test_each_dialects_form(read, dialect, text, call):
    outputs, is_undefined = read({"p.sql": text}, call, dialect)
    assert ([name.lower().removeprefix("m.") for name in outputs], is_undefined) == (["a"], False)


def test_calls_that_never_end_are_refused(read):
    chain = "".join(f"CREATE PROCEDURE p{n}() AS $$ CALL p{n + 1}() $$ LANGUAGE sql;" for n in range(30))
    lineage = sql_lineage(f"{chain} CALL p0()", "postgres", strict=True)
    assert [each.code for each in lineage.warnings] == ["sql-too-large"]
    cycle = {"p.sql": "CREATE SYNONYM m.a FOR m.b; CREATE SYNONYM m.b FOR m.a;"}
    assert read(cycle, "DELETE FROM m.a", "tsql")[0] in (["a"], ["b"])
