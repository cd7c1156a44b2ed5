"""The example DAGs, unchanged, on whichever Airflow this is."""

import json
import pkgutil
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import airflow_lineage_provider
from airflow_lineage_provider.compat.features import FEATURES, HAS_PLUGIN_PAGES
from airflow_lineage_provider.producer import VERSION
from tests.deployment.installation import ACCOUNT, account, output
from tests.support.browser import card, expect
from tests.support.cli import COMMAND
from tests.support.services import ROOT

EXAMPLES = ROOT / "example_dags"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    home = tmp_path_factory.mktemp("demo")
    return json.loads(output(COMMAND, "demo", "--home", home, "--format=json", cwd=home))


@pytest.mark.newest
def test_the_demos_report_opens_whole_with_fixes_to_copy(demo, open_file):
    page = open_file(Path(demo["report"]))
    expect(card(page, "Problems in the input")).to_have_count(0)
    expect(card(page, "Datasets").get_by_role("button", name="Copy", exact=True)).to_have_count(2)
    assert page.locator(".viewport").evaluate(
        "each => each.scrollWidth <= each.clientWidth && each.scrollHeight <= each.clientHeight"
    )


def test_the_demo_runs(demo):
    assert account(demo) == ACCOUNT
    assert [Path(page).is_file() for page in demo["pages"].values()] == [True] * 4
    log = Path(demo["report"]).with_name("demo.log").read_text()
    assert "airflow-lineage-provider failed" not in log
    assert "pickle" not in log


def test_every_example_imports(cli):
    problems = cli("check", "--dags", EXAMPLES, "--format", "json").json["problems"]
    assert problems == []


def test_every_module_imports():
    # These need a vendor's SDK, Airflow's API server, or a migration under way.
    special = ("acceldata", "__main__", "migrations.env", *(() if HAS_PLUGIN_PAGES else (".web.",)))
    found = pkgutil.walk_packages(
        airflow_lineage_provider.__path__, "airflow_lineage_provider.", lambda _: None
    )
    modules = [module.name for module in found if not any(word in module.name for word in special)]
    assert len(list(map(import_module, modules))) > 100


def test_the_builders_and_the_transformer_load_without_airflow():
    program = "import sys, airflow_lineage_provider.datasets, airflow_lineage_provider.transformer"
    done = subprocess.run([sys.executable, "-c", f"{program}; sys.exit('airflow' in sys.modules)"])
    assert done.returncode == 0


def test_the_manual_names_this_release():
    install, upgrading = ((ROOT / "docs" / f"{name}.md").read_text() for name in ("install", "upgrading"))
    assert set(re.findall(r"provider(?:-|\S*==)(\d[\d.]+)", install)) == {VERSION}
    assert re.findall(r"(?m)^## (.*)", upgrading)[0] == VERSION


def test_the_install_page_lists_what_an_old_airflow_lacks():
    page = (ROOT / "docs" / "install.md").read_text()
    assert [feature.without for feature in FEATURES if feature.without not in page] == []
