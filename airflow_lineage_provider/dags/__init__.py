"""Reads the datasets of DAG files and of running tasks."""
