"""The one reader of tasks. `extract` gives a task's lineage from its file, before its run, or in its run."""

from airflow_lineage_provider.extraction.chain import extract
from airflow_lineage_provider.extraction.context import Context, Reported
from airflow_lineage_provider.extraction.extractors.declared import extract_listed
