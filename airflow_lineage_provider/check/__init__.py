"""Checks datasets: whether each is valid, and whether the backend will match it."""

from airflow_lineage_provider.check.collector import DatasetCollector
from airflow_lineage_provider.check.events import read_events
from airflow_lineage_provider.check.result import CheckResult, DatasetResult
