"""An install from a git URL, on Airflow 3.1. It is of HEAD, so it does not see what is not committed."""

from pathlib import Path

import pytest

from tests.deployment.installation import ACCOUNT, Installation, account, output
from tests.support.api_server import api_server
from tests.support.services import ROOT, unavailable

pytestmark = pytest.mark.newest


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    if not (ROOT / ".git").exists():
        unavailable("this is not a git checkout")
    commit = output("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    return Installation(tmp_path_factory.mktemp("git"), f"git+{ROOT.as_uri()}@{commit}", "3.1.8")


def test_the_demo_runs(installed):
    assert account(installed.demo) == ACCOUNT
    assert "datasets.redshift(" in Path(installed.demo["report"]).read_text()


def test_the_page_is_there_and_shows_what_the_demo_stored(installed):
    with api_server(installed.airflow, AIRFLOW__LINEAGE_PROVIDER__CATALOG_CONN_ID="catalog") as server:
        session, api = server.session(), f"{server.url}/api/v2"
        get, catalog = session.get, str(installed.home / "lineage_catalog.db")
        session.post(
            f"{api}/connections", json={"connection_id": "catalog", "conn_type": "sqlite", "host": catalog}
        )
        plugins = {plugin["name"]: plugin for plugin in get(f"{api}/plugins").json()["plugins"]}
        assert [view["name"] for view in plugins["airflow_lineage_provider"]["external_views"]] == [
            "Lineage"
        ] * 2
        assert "<title>Lineage" in get(f"{server.url}/lineage/").text
        (check,) = get(f"{server.url}/lineage/api/checks").json()["rows"]
        assert (check["task"], check["summary"]["linked"]) == ("preflight", 4)
        links = get(f"{api}/dags/lineage_orders/dagRuns/{check['run']}/taskInstances/preflight/links").json()
        assert links["extra_links"]["Lineage"].startswith("/lineage/open?dag=lineage_orders&task=preflight")
