"""The Airflow plugin. Installing the package is all that it takes to load it."""

from airflow_lineage_provider import web
from airflow_lineage_provider.compat import AirflowPlugin
from airflow_lineage_provider.compat.features import HAS_PLUGIN_PAGES
from airflow_lineage_provider.compat.tasks import HAS_CLASSIC_LINEAGE
from airflow_lineage_provider.compat.xcom import read_datasets_from_xcom
from airflow_lineage_provider.faults import contained
from airflow_lineage_provider.listener import LineageListener

if HAS_CLASSIC_LINEAGE:
    # A task inherits its inlets before any listener is called.
    with contained("let XCom read datasets"):
        read_datasets_from_xcom()


class LineagePlugin(AirflowPlugin):
    name = "airflow_lineage_provider"
    listeners = [LineageListener()]  # noqa: RUF012
    fastapi_apps = [web.APP] if HAS_PLUGIN_PAGES else []
    external_views = [web.VIEW, web.DAG_VIEW] if HAS_PLUGIN_PAGES else []
