import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import inspect

from airflow_lineage_provider.catalog import Catalog, MissingCatalogError
from airflow_lineage_provider.catalog.db import tables
from airflow_lineage_provider.catalog.db.engines import engine_for
from airflow_lineage_provider.catalog.db.migrations import upgrade
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import Connection
from tests.catalog import first_format
from tests.support.observed import seen
from tests.support.postgres import PASSWORD
from tests.support.read_only import read_only


def schema(connection):
    """The order of columns counts too, since some rows are read whole."""
    inspector = inspect(connection)
    return {
        name: (
            [(c["name"], str(c["type"]), c["nullable"], c["default"]) for c in inspector.get_columns(name)],
            inspector.get_pk_constraint(name)["constrained_columns"],
            sorted((i["name"], i["column_names"], i["unique"]) for i in inspector.get_indexes(name)),
            inspector.get_table_options(name),
        )
        for name in inspector.get_table_names()
    }


def test_a_new_catalog_has_the_tables_that_the_migrations_make(catalog_location):
    with engine_for(catalog_location).connect(True) as connection, connection.begin() as transaction:
        connection.exec_driver_sql("BEGIN")
        first_format.create(Operations(migration_context(connection)))
        upgrade(connection, None)
        migrated = schema(connection)
        assert compare_metadata(migration_context(connection), tables.metadata) == []
        transaction.rollback()
    with Catalog(catalog_location, create=True), engine_for(catalog_location).connect(False) as connection:
        assert migration_context(connection).get_current_revision() == tables.REVISION
        assert schema(connection) == migrated


def migration_context(connection):
    return MigrationContext.configure(connection, opts={"version_table": tables.VERSION_TABLE})


def test_an_insert_keeps_each_value_among_empty_ones_and_refuses_a_missing_one(catalog_location):
    row = (1, "active", "s3://a", "b", None, None, None)
    rows = [(key, *row) for key in range(1200)]
    rows[700] = (700, *row[:-2], "{}", None)
    with Catalog(catalog_location, create=True) as catalog:
        catalog.database.insert(tables.datasets, [*rows, rows[0]])
        with pytest.raises(LineageError, match=r"(?i)not.null"):
            catalog.database.insert(tables.datasets, [(-1, *row), (-2, 1, None, *row[2:])])
        assert sorted(map(tuple, catalog.database.rows(tables.datasets.select()))) == rows


def test_reading_never_creates_a_catalog(catalog_location, tmp_path):
    for _ in range(2):
        with pytest.raises(MissingCatalogError) as error:
            Catalog(catalog_location)
    assert list(tmp_path.iterdir()) == []
    assert PASSWORD not in str(error.value)


@pytest.mark.parametrize("folder_mode", [0o555, 0o777])
def test_a_read_only_catalog_is_read_and_leaves_nothing_in_a_writers_way(folder_mode):
    with TemporaryDirectory() as folder:
        file = Path(folder, "what?#%41 é.db")
        with Catalog(str(file), create=True) as catalog:
            catalog.observed.record([seen(1)])
        file.parent.chmod(folder_mode)
        with read_only(file):
            reader = Catalog(str(file))
        with reader:
            assert len(reader.graph().tasks()) == 1
            with pytest.raises(LineageError, match="readonly"):
                reader.observed.record([seen(2)])
            assert list(file.parent.iterdir()) == [file]

            file.parent.chmod(0o755)
            with Catalog(str(file)) as writer:
                writer.observed.record([seen(2, task="new")])
                with read_only(file), Catalog(str(file)) as beside:
                    assert len(beside.graph().tasks()) == 2
            with pytest.raises(LineageError, match="changed while it was read"):
                reader.graph().tasks()


def test_a_failed_transaction_leaves_nothing(catalog_location):
    with Catalog(catalog_location, create=True) as catalog:
        catalog.inventory.replace(Connection("a", "s3", crawled=True), ["b/old"])
        with pytest.raises(LineageError, match="cannot be stored"):
            catalog.inventory.replace(Connection("a", "s3", crawled=True), [*map(str, range(3000)), "\0"])
        assert list(catalog.inventory.assets("a")) == ["b/old"]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("CREATE TABLE lineage_version AS SELECT '9999' AS version_num", "from a newer release"),
        ("CREATE TABLE dag_run (id); CREATE TABLE task_instance (id)", "Airflow's own database"),
    ],
)
def test_a_database_that_is_not_ours_to_write(tmp_path, script, reason):
    with closing(sqlite3.connect(tmp_path / "other.db")) as database:
        database.executescript(script)
    with pytest.raises(LineageError, match=reason):
        Catalog(str(tmp_path / "other.db"), create=True)


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (tmp_path / "catalog.yaml").write_text("connections: []\n")
    with pytest.raises(LineageError, match="not a database"):
        Catalog(str(tmp_path / "catalog.yaml"), create=True)
    assert (tmp_path / "catalog.yaml").read_text() == "connections: []\n"


@pytest.mark.parametrize(
    "url", ["mysql://u:{}@db/x", "postgresql://u:{}@127.0.0.1:9/x", "postgresql://u:a@{}@db/x", ""]
)
def test_a_bad_location_never_shows_its_password(url):
    with pytest.raises(LineageError) as error:
        Catalog(url.format("hunter2"), create=True)
    assert "hunter2" not in str(error.value)


def test_a_suffix_matches_whole_parts(catalog_location):
    with Catalog(catalog_location, create=True) as catalog:
        names = [
            "public.orders",
            "prod.public.orders",
            "prod.republic.orders",
            "prod.PUBLIC.ORDERS",
            "p%.orders",
        ]
        catalog.inventory.replace(Connection("a", "redshift", crawled=True), names)
        found = catalog.inventory.ending_with("a", "public.orders")
    assert sorted(found) == ["prod.PUBLIC.ORDERS", "prod.public.orders", "public.orders"]
