"""Builders for the clouds' warehouses and databases."""

import re
from typing import Unpack

from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.datasets.details import Details
from airflow_lineage_provider.datasets.generic import Port, from_call


def athena(*, region: str, catalog: str, database: str, table: str, **details: Unpack[Details]) -> Dataset:
    """An Athena table. Its usual catalog is `AwsDataCatalog`."""
    return from_call("athena", locals())


def azure_data_explorer(*, host: str, database: str, table: str, **details: Unpack[Details]) -> Dataset:
    """An Azure Data Explorer table. `host` is the cluster and its region, such as `acme.westeurope`."""
    return from_call("azure_data_explorer", locals())


def bigquery(*, project: str, dataset: str, table: str, **details: Unpack[Details]) -> Dataset:
    """A BigQuery table."""
    return from_call("bigquery", locals())


def cosmos_db(*, host: str, database: str, table: str, **details: Unpack[Details]) -> Dataset:
    """A Cosmos DB container."""
    return from_call("cosmos_db", locals())


def databricks(
    *, host: str, catalog: str, schema: str, table: str, port: Port | None = None, **details: Unpack[Details]
) -> Dataset:
    """A Databricks table, as Airflow's operators and dbt name it. `host` is the workspace's."""
    return from_call("databricks", locals())


def fabric_warehouse(
    *, host: str, database: str, schema: str, table: str, port: Port | None = None, **details: Unpack[Details]
) -> Dataset:
    """A Microsoft Fabric Warehouse table. `host` is its SQL analytics endpoint."""
    return from_call("fabric_warehouse", locals())


def redshift(
    *,
    cluster: str,
    region: str,
    database: str,
    schema: str,
    table: str,
    port: Port = 5439,
    **details: Unpack[Details],
) -> Dataset:
    """A table of a provisioned Redshift cluster."""
    return from_call("redshift", locals())


def redshift_serverless(
    *,
    workgroup: str,
    region: str,
    database: str,
    schema: str,
    table: str,
    port: Port = 5439,
    **details: Unpack[Details],
) -> Dataset:
    """A Redshift Serverless table. Its workgroup stands where a cluster would."""
    try:
        return from_call("redshift", locals() | {"cluster": workgroup})
    except ValueError as error:
        raise ValueError(re.sub("^cluster|(?<=the )cluster", "workgroup", str(error))) from None


def snowflake(*, account: str, database: str, schema: str, table: str, **details: Unpack[Details]) -> Dataset:
    """A Snowflake table. `account` is `organization-account` or a locator. Unquoted names are upper-cased."""
    return from_call("snowflake", locals())


def spanner(
    *,
    project: str,
    instance: str,
    database: str,
    table: str,
    schema: str | None = None,
    **details: Unpack[Details],
) -> Dataset:
    """A Spanner table. In GoogleSQL, most are in no schema."""
    return from_call("spanner", locals())


def synapse(*, host: str, schema: str, table: str, port: Port = 1433, **details: Unpack[Details]) -> Dataset:
    """An Azure Synapse table."""
    return from_call("synapse", locals())


def unity_catalog(
    *, host: str, catalog: str, schema: str, table: str, port: Port | None = None, **details: Unpack[Details]
) -> Dataset:
    """A Unity Catalog table."""
    return from_call("unity_catalog", locals())
