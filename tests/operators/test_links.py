from types import SimpleNamespace

import pytest

pytestmark = pytest.mark.newest


@pytest.mark.parametrize(("base_url", "prefix"), [("", ""), ("https://example.com/airflow/", "/airflow")])
def test_the_link_names_the_run_under_airflows_own_path(monkeypatch, base_url, prefix):
    from airflow_lineage_provider.operators.links import LineagePageLink

    monkeypatch.setenv("AIRFLOW__API__BASE_URL", base_url)
    key = SimpleNamespace(dag_id="orders", task_id="check", run_id="manual+1&2", map_index=0, try_number=2)
    link = LineagePageLink().get_link(None, ti_key=key)
    assert link == f"{prefix}/lineage/open?dag=orders&task=check&run=manual%2B1%262&map_index=0&try_number=2"
