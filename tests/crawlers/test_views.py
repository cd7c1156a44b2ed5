"""Columns and views, whatever their source."""

from airflow_lineage_provider.crawlers.crawl import COLUMNS, Crawl, CrawledColumn, View, if_readable
from airflow_lineage_provider.crawlers.sync import sync as run_sync
from airflow_lineage_provider.model import Connection

DECLARED = """
connections:
  - {name: dwh, type: mssql, default_schema: sales, airflow_conn_ids: [etl], assets: [db.dbo.a, db.dbo.b],
     columns: {db.dbo.a: [x], db.dbo.b: [y]}}
"""


def synced(sync, entries, name="dwh"):
    return run_sync(sync.location, [Crawl.of(Connection(name, "mssql", "mssql://db:1433"), entries)]).synced[
        0
    ]


def view(name, sql):
    return [f"db.mart.{name}", View(f"db.mart.{name}", sql, "db", "mart")]


def test_what_a_catalog_file_declares_outlives_a_source_that_does_not_say(sync, cli, tmp_path):
    (tmp_path / "declared.yaml").write_text(DECLARED)
    assert cli("catalog", "import", tmp_path / "declared.yaml", "--catalog", sync.location).code == 0
    connection = synced(sync, ["db.dbo.a"]).connection
    assert (connection.default_schema, connection.airflow_conn_ids) == ("sales", ("etl",))
    assert sync.columns("dwh") == {"db.dbo.a": [("x", None)]}


def test_a_list_of_columns_that_breaks_off_leaves_none_and_says_so(sync):
    def columns():
        yield CrawledColumn("db.dbo.a", "x", 1, "int")
        raise OSError("Reset")

    report = synced(sync, ["db.dbo.a", *if_readable(COLUMNS, columns())])
    assert (report.assets, report.warnings) == (1, ("The columns could not be read. OSError: Reset",))
    assert sync.columns("dwh") == {}


def test_sql_server_looks_in_the_views_schema_and_then_in_dbo(sync):
    tables = ["db.dbo.a", "db.dbo.b", "db.mart.b"]
    synced(sync, [*tables, *view("v", "CREATE VIEW v WITH SCHEMABINDING AS SELECT a.x, b.y FROM a, B")])
    assert sync.views == {"db.mart.v": ["db.dbo.a.x > x", "db.mart.b.y > y"]}


def test_views_that_cannot_be_read_are_named_and_then_counted(sync):
    broken = [entry for number in range(6) for entry in view(f"v{number}", "SELECT FROM WHERE (")]
    warnings = synced(sync, [*view("hidden", None), *broken]).warnings
    assert "db.mart.hidden is not complete: these credentials may not read" in warnings[0]
    assert "cannot be read as tsql SQL" in warnings[1]
    assert warnings[5:] == ("Nor is the lineage of 2 more of its views.",)
    assert sync.views == {}


def test_a_view_of_two_connections_is_stored_once(sync):
    for name in ("one", "two", "one"):
        assert synced(sync, view("v", f"SELECT {name} FROM dbo.a"), name).views == 1
    assert sync.views == {"db.mart.v": ["db.dbo.a.one > one"]}
