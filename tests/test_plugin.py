import subprocess
import sys
from importlib.metadata import version

PROGRAM = """
import sys
from airflow_lineage_provider.compat import AirflowPlugin, BaseOperator, hookimpl
before = set(sys.modules)
from airflow_lineage_provider.plugin import LineagePlugin as plugin
plugin.validate()
print(*(set(sys.modules) - before))
print(len(plugin.fastapi_apps), len(plugin.external_views))
"""


def test_it_offers_the_page_from_airflow_3_1_and_imports_nothing_heavy():
    result = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    modules, offered = result.stdout.splitlines()[-2:]
    assert offered == ("0 0" if version("apache-airflow").startswith(("2.", "3.0.")) else "1 2")
    heavy = ("fastapi", "airflow.api_fastapi", "airflow_lineage_provider.catalog")
    assert [module for module in modules.split() if module.startswith(heavy)] == []
