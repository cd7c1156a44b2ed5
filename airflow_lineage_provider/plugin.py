"""The Airflow plugin. Installing the package is all that it takes to load it."""

from airflow_lineage_provider import web
from airflow_lineage_provider.compat import AirflowPlugin
from airflow_lineage_provider.compat.features import HAS_PLUGIN_PAGES
from airflow_lineage_provider.listener import LineageListener


class LineagePlugin(AirflowPlugin):
    name = "airflow_lineage_provider"
    listeners = [LineageListener()]  # noqa: RUF012
    fastapi_apps = [web.APP] if HAS_PLUGIN_PAGES else []
    external_views = [web.VIEW, web.DAG_VIEW] if HAS_PLUGIN_PAGES else []
