"""How each kind of store names its datasets. Plain Python: it imports neither OpenLineage nor Airflow."""

from airflow_lineage_provider.naming.aws import (
    parse_glue_arn,
    parse_glue_name,
    parse_redshift_namespace,
    redshift_namespace,
)
from airflow_lineage_provider.naming.names import object_name, table_namer
from airflow_lineage_provider.naming.quirks import Quirk
from airflow_lineage_provider.naming.registry import register_store, store_for, store_named, stores
from airflow_lineage_provider.naming.store import Store
