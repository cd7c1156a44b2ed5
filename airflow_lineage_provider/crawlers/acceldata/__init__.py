"""Reads Acceldata ADOC, through its SDK."""

from airflow_lineage_provider.crawlers.acceldata.assemblies import SOURCE_TYPES, assemblies
from airflow_lineage_provider.crawlers.acceldata.assets import crawl, look_up
