import os
import subprocess
import sys

import pytest

from airflow_lineage_provider import settings
from airflow_lineage_provider.errors import LineageError


def test_a_command_reads_the_configuration_without_importing_airflow(tmp_path):
    (tmp_path / "airflow.cfg").write_text(
        "[openlineage]\nnamespace = prod\n[lineage_provider]\nmode = block\n"
    )
    code = (
        "import sys; from airflow_lineage_provider import settings as s;"
        "print(s.job_namespace(), s.option('mode'), s.number('history_limit'), 'airflow' in sys.modules)"
    )
    env = os.environ | {"AIRFLOW_HOME": str(tmp_path), "AIRFLOW__LINEAGE_PROVIDER__MODE": "repair"}
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=env, text=True) == "prod repair 20 False\n"
    )


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("trim_partitions", "maybe"),
        ("severities", "[]"),
        ("namespace_aliases", "{"),
        ("ignore", "no-such-code"),
    ],
)
def test_a_bad_option_is_named(monkeypatch, key, value):
    monkeypatch.setenv(f"AIRFLOW__LINEAGE_PROVIDER__{key.upper()}", value)
    with pytest.raises(LineageError, match=rf"\[lineage_provider\] .*{key}"):
        settings.policy()
