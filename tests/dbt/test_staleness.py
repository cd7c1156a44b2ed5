"""Whether a manifest still describes its project, and when `build` makes a new one."""

import os
import shlex
import sys
import time

import pytest

from airflow_lineage_provider.dagbag.dbt import dbt_projects
from airflow_lineage_provider.dagbag.project import Project
from airflow_lineage_provider.dbt.project import DbtProject
from airflow_lineage_provider.project_file import DbtEntry
from tests.support.dbt import write_project

ORDERS = "select id, total as amount from {{ source('raw', 'orders') }}"
ENTRY = '[[dbt]]\nmanifest = "target/manifest.json"\nconn_id = "shop"\n'
COMPILE = """
import datetime, json, pathlib
file = pathlib.Path("target/manifest.json")
manifest = json.loads(file.read_text())
manifest["metadata"]["generated_at"] = datetime.datetime.now(datetime.UTC).isoformat()
file.write_text(json.dumps(manifest))
"""
FAILURE = """\x1b[0m10:00:01  Running with dbt=1.11.0
\x1b[0m10:00:02  Encountered an error:
Compilation Error
  Model 'orders' depends on a node named 'gone' which was not found
\x1b[0m10:00:02  [\x1b[33mWARNING\x1b[0m][DeprecationsSummary]: Deprecated functionality
"""


def project(folder):
    return DbtProject.of(folder, DbtEntry("target/manifest.json", conn_id="shop"))


def write_old(file, text):
    """As after a checkout, the file is no newer than the manifest."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    os.utime(file, (0, 0))


def describe_in(folder, path):
    write_project(folder, {"orders": ORDERS}, orders={"patch_path": path})


def later(file):
    os.utime(file, (time.time() + 60,) * 2)


def later_with_no_checksums(folder):
    (folder / "target/partial_parse.msgpack").write_text("not as dbt writes it")
    later(folder / "models/schema.yml")


@pytest.mark.parametrize(
    ("name", "text", "is_stale"),
    [
        ("models/orders.sql", "select 1", True),
        ("models/orders.sql", f"\ufeff{ORDERS}\r\n", False),
        ("models/new.sql", "select 1", True),
        ("models/new.py", "def model(dbt, session): ...", True),
        ("macros/a.sql", "{%- macro generate_schema_name() %}{% endmacro %}", True),
        ("macros/a.sql", "{# {% macro old() %}{% endmacro %} #}", False),
        ("models/schema.yml", "models: [{name: orders, config: {alias: other}}]", True),
        ("models/schema.yml", "version: 2\r\n", False),
        ("models/new.yaml", "sources: []", True),
        ("models/new.yml", "# sources: []", False),
        ("dbt_project.yml", "name: shop\nmodels: {+schema: other}", True),
        ("models/notes.md", "Notes", False),
    ],
)
def test_a_files_content_makes_a_manifest_stale_however_old_the_file_is(tmp_path, name, text, is_stale):
    write_project(tmp_path, {"orders": ORDERS})
    write_old(tmp_path / name, text)
    gap = project(tmp_path).gap
    assert (gap and gap.message) == (
        f"target/manifest.json is stale, since {name} has changed" if is_stale else None
    )


@pytest.mark.parametrize(
    ("change", "stale"),
    [
        (lambda at: (at / "models/orders.sql").unlink(), "models/orders.sql"),
        (lambda at: (at / "models/schema.yml").unlink(), "models/schema.yml"),
        (lambda at: describe_in(at, "shop://models/gone.yml"), "models/gone.yml"),
        (lambda at: describe_in(at, "shop://models/schema.yml"), None),
        (lambda at: later(at / "models/schema.yml"), None),
        (lambda at: later(at / "dbt_project.yml"), None),
        (lambda at: later(at / "models/orders.sql"), None),
        (later_with_no_checksums, "models/schema.yml"),
    ],
)
def test_a_deleted_file_counts_and_a_time_counts_only_with_no_checksum(tmp_path, change, stale):
    write_project(tmp_path, {"orders": ORDERS})
    change(tmp_path)
    gap = project(tmp_path).gap
    assert (gap and gap.message) == (stale and f"target/manifest.json is stale, since {stale} has changed")


@pytest.fixture
def read(tmp_path):
    """Reads the project in `new` as `diff` does. It has a manifest that no `build` has made."""
    for name in ("old", "new"):
        (tmp_path / name / "dags").mkdir(parents=True)
        (tmp_path / name / "airflow-lineage.toml").write_text(ENTRY)
    write_project(tmp_path / "new", {"orders": ORDERS})

    def read(build=None):
        more = f"build = '''echo >> ../builds; {build} '''" if build else ""
        (tmp_path / "new/airflow-lineage.toml").write_text(ENTRY + more)
        (found,) = dbt_projects(Project.of(tmp_path / "new/dags", tmp_path / "old/dags"), may_build=True)
        return found

    return read


def test_the_gate_trusts_no_manifest_without_the_checksums_of_its_own_parse(read, tmp_path):
    assert read().gap is None
    checksums = tmp_path / "new/target/partial_parse.msgpack"
    earlier = checksums.read_bytes()
    write_project(tmp_path / "new", {"orders": ORDERS}, orders={"created_at": 1})
    checksums.write_bytes(earlier)
    assert "may be stale" in read().gap.message
    checksums.unlink()
    assert "may be stale" in read().gap.message


def test_build_runs_unless_it_has_made_this_manifest_of_these_files(read, tmp_path):
    root, command = tmp_path / "new", shlex.join([sys.executable, "-c", COMPILE])
    (root / "target/partial_parse.msgpack").unlink()

    def builds(build=f"{command} --profiles-dir conf"):
        (tmp_path / "builds").unlink(missing_ok=True)
        assert read(build).gap is None
        return (tmp_path / "builds").exists()

    assert (builds(), builds()) == (True, False)
    later(root / "models/schema.yml")
    assert not builds()
    for name in ("models/schema.yml", "selectors.yml", "conf/profiles.yml"):
        write_old(root / name, "changed: true")
        assert (builds(), builds()) == (True, False)
    with (root / "target/manifest.json").open("a") as manifest:
        manifest.write("\n")
    assert builds()
    assert builds(f"{command} --target other")


def test_a_build_that_leaves_an_old_manifest_proves_nothing(read, tmp_path):
    (tmp_path / "new/target/partial_parse.msgpack").unlink()
    assert "may be stale" in read("true").gap.message


def test_a_failed_build_shows_dbts_error_and_what_it_left_is_not_used(read, tmp_path):
    (tmp_path / "said").write_text(FAILURE + "Summary of encountered deprecations\n" * 20)
    for _ in range(2):
        assert read(shlex.join([sys.executable, "-c", COMPILE]) + "; cat ../said; exit 2").gap.message == (
            "its `build` failed: Compilation Error Model 'orders' depends on a node named 'gone' "
            "which was not found"
        )
