"""Reads a team's DAG files. They are imported in child processes, and only plain data comes back."""

from airflow_lineage_provider.dagbag.reader import read_dags, start_reader
