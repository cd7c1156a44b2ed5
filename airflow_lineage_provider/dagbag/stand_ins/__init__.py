"""Stands in for what a DAG file asks for and cannot have, so that the file still imports."""

from airflow_lineage_provider.dagbag.stand_ins import airflow, environment, folders, modules, texts
from airflow_lineage_provider.dagbag.stand_ins.usage import Usage


def install(usage: Usage) -> None:
    """Call it once in a process, which it changes for good."""
    for kind in (modules, environment, folders, airflow, texts):
        kind.install(usage)
