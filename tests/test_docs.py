"""Runs the samples of the README and the manual, and follows their links."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from airflow_lineage_provider.catalog.exchange.file_format import read_catalog_file
from airflow_lineage_provider.cli.main import build_parser
from tests.doc_tables import regenerated
from tests.support.services import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
SELF_CONTAINED = {"loader.md": [0, 0], "catalog.md": [0, 0, 0]}
"""The pages whose commands need no service, with the exit code of each."""

pytestmark = pytest.mark.newest


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [line for line in lines if line.startswith("airflow-lineage ")]


def run_python(page):
    namespace = {"__name__": "sample", "__file__": "sample.py"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)


@pytest.fixture
def scratch(tmp_path, monkeypatch, register):
    (tmp_path / "example_dags").symlink_to(ROOT / "example_dags")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_samples_run(page, scratch):
    run_python(page)


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_commands_have_real_arguments(page):
    for command in commands(page):
        arguments = shlex.split(re.split(r" [>|] ", command)[0], comments=True)[1:]
        assert build_parser().parse_args(arguments).run


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.name in SELF_CONTAINED], ids=lambda page: page.name
)
@pytest.mark.slow
def test_commands_run(page, scratch):
    run_python(page)
    env = os.environ | {
        "AIRFLOW_HOME": str(scratch),
        "PATH": f"{sys.prefix}/bin{os.pathsep}{os.environ['PATH']}",
    }
    local = [line for line in commands(page) if "--conn-id" not in line]
    done = [subprocess.run(line, shell=True, env=env, capture_output=True, text=True) for line in local]
    assert [result.returncode for result in done] == SELF_CONTAINED[page.name], done
    assert not any("Traceback" in result.stderr for result in done)


def test_the_catalog_file_sample(tmp_path):
    (tmp_path / "catalog.yaml").write_text(blocks(ROOT / "docs" / "catalog.md", "yaml")[0])
    assert len(read_catalog_file(tmp_path / "catalog.yaml").connections) == 3


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "<!-- generated" in page.read_text()], ids=lambda page: page.name
)
def test_generated_parts_are_current(page):
    assert regenerated(page.read_text()) == page.read_text(), "run `make docs`"
