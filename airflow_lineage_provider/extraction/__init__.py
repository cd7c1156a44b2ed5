"""The one reader of tasks. `extract` gives a task's lineage from its file, before its run, or in its run."""

from airflow_lineage_provider.extraction.chain import extract, extract_listed
from airflow_lineage_provider.extraction.context import Context, Reported
