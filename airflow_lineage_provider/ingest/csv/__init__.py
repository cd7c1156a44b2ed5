"""Loads lineage from a CSV file of source-to-target mappings."""

from airflow_lineage_provider.ingest.csv.loading import load
from airflow_lineage_provider.ingest.csv.options import LoadOptions
