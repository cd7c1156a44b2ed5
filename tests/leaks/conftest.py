import logging

import pytest

from tests.leaks.planting import Run


@pytest.fixture
def start(cli, caplog, tmp_path, monkeypatch):
    caplog.set_level(logging.DEBUG, "airflow_lineage_provider")
    monkeypatch.chdir(tmp_path)
    return lambda: Run(cli, caplog, tmp_path)
