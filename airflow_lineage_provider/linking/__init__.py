"""Says whether a backend will match a dataset to one of its crawled assets, and why not."""

from airflow_lineage_provider.linking.link import Comparison, Link
from airflow_lineage_provider.linking.linker import Linker
