"""Builds OpenLineage datasets that are named as the spec says. A bad argument raises ValueError."""

# ruff: noqa: F403, F405 - `__all__` is the one list of the typed builders

from airflow_lineage_provider.datasets.databases import *
from airflow_lineage_provider.datasets.details import Details
from airflow_lineage_provider.datasets.files import *
from airflow_lineage_provider.datasets.generic import build, from_connection, from_uri, register_store
from airflow_lineage_provider.datasets.lakehouse import glue, iceberg_glue, iceberg_rest
from airflow_lineage_provider.datasets.spelling import asset_uri, builder_call
from airflow_lineage_provider.datasets.streams import *
from airflow_lineage_provider.datasets.warehouses import *
from airflow_lineage_provider.naming import Store
from airflow_lineage_provider.validation.engine.declared import connection_id

__all__ = [
    "Details",
    "Store",
    "abfss",
    "asset_uri",
    "athena",
    "azure_data_explorer",
    "bigquery",
    "box",
    "build",
    "builder_call",
    "cassandra",
    "connection_id",
    "cosmos_db",
    "cratedb",
    "databricks",
    "db2",
    "dbfs",
    "fabric_warehouse",
    "filenet",
    "from_connection",
    "from_uri",
    "gcs",
    "glue",
    "hdfs",
    "hive",
    "iceberg_glue",
    "iceberg_rest",
    "in_memory",
    "kafka",
    "local_file",
    "milvus",
    "mssql",
    "mysql",
    "oceanbase",
    "oracle",
    "postgres",
    "pubsub_subscription",
    "pubsub_topic",
    "redshift",
    "redshift_serverless",
    "register_store",
    "remote_file",
    "s3",
    "sharepoint",
    "snowflake",
    "spanner",
    "synapse",
    "teradata",
    "trino",
    "unity_catalog",
    "wasbs",
]
