"""A real PostgreSQL server."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg2
import pytest

from tests.support.services import free_port, unavailable

PASSWORD = "pg-s3cret"


def sql(url, statement):
    """Run a statement, and return its rows if it has any."""
    with closing(psycopg2.connect(url)) as connection, connection, connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.description and cursor.fetchall()


def _administer(server, statement):
    with closing(psycopg2.connect(f"{server}/postgres")) as connection:
        connection.autocommit = True
        connection.cursor().execute(statement)


@pytest.fixture(scope="session")
def new_database():
    """Makes an empty database and returns its URL."""
    with postgres_server() as make:
        yield make


@contextmanager
def postgres_server():
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        unavailable("PostgreSQL is not installed")
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    port, numbers = free_port(), itertools.count()
    server = f"postgresql://postgres:{PASSWORD}@127.0.0.1:{port}"

    def make():
        name = f"db{next(numbers)}"
        _administer(server, f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:

        def run(program, *args):
            command = [Path(initdb).resolve().with_name(program), "-D", f"{folder}/data", *args]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORD)
        run("initdb", "-U", "postgres", "-A", "md5", "--pwfile=password", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "-w", "-l", "log", "-o", f"-p {port} -h 127.0.0.1 -k {folder} -F", "start")
        try:
            yield make
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture
def postgres_url(new_database):
    url = new_database()
    yield url
    # Its files are far quicker to delete before they reach the disk.
    server, _, name = url.rpartition("/")
    _administer(server, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgres"])
def catalog_location(request, tmp_path):
    """Where a new catalog can go. A test that takes this runs on both databases."""
    if request.param == "sqlite":
        return str(tmp_path / "catalog.db")
    return request.getfixturevalue("postgres_url")
