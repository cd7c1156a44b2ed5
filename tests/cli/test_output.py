"""On a disk that fills up, an output is whole or an error."""

import json
import os
import resource
import subprocess

import pytest

from tests.support.cli import COMMAND
from tests.support.mappings import chain

LIMIT = 1_000_000


def limited(*arguments, stdout=subprocess.PIPE, unbuffered=""):
    """Runs the command where no file can grow past the limit."""
    return subprocess.run(
        [COMMAND, *map(str, arguments)],
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (LIMIT, LIMIT)),
    )


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_an_export_that_is_cut_short_is_an_error(load, unbuffered):
    load(chain(3))
    (backup := load.folder / "backup.json").write_text(" " * (LIMIT - 100))
    with backup.open("a") as file:
        result = limited("catalog", "export", "--catalog", load.catalog, stdout=file, unbuffered=unbuffered)
    assert (result.returncode, result.stderr) == (
        2,
        "airflow-lineage: The output is incomplete: File too large.\n",
    )


def test_a_file_is_replaced_only_by_a_whole_one(load):
    load(chain(3, DESCRIPTION="long " * 100_000))
    (old := load.folder / "old").write_text("old")
    for arguments in (
        ["catalog", "export", "--catalog", load.catalog, "--output", old],
        load.arguments("--dry-run", "--html", old),
    ):
        load.write(chain(3000, DESCRIPTION="other"))
        result = limited(*arguments)
        assert (result.returncode, old.read_text()) == (2, "old")
        assert f"{old} cannot be written: File too large" in result.stderr
    assert load.cli("catalog", "export", "--catalog", load.catalog, "--output", old).code == 0
    assert json.loads(old.read_text()) == load.export()


def test_an_export_never_replaces_its_catalog(load):
    load(chain(1))
    assert load.cli("catalog", "export", "--catalog", load.catalog, "--output", load.catalog).code == 2
    assert load.edges() == ["t0>t1"]


def test_a_file_of_events_is_left_with_no_half_event(load):
    load(chain(3), events=load.folder, code=1)
    load.events_file.write_text(before := "\n" * (LIMIT - 100))
    assert limited(*load.arguments()).returncode == 1
    assert load.events_file.read_text() == before
