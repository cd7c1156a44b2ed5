"""Builders for the clouds' warehouses and databases."""

import re
from typing import Unpack

from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.datasets.details import Details
from airflow_lineage_provider.datasets.generic import build


def athena(*, region: str, catalog: str, database: str, table: str, **details: Unpack[Details]) -> Dataset:
    """An Athena table. Its usual catalog is `AwsDataCatalog`."""
    return build("athena", region=region, catalog=catalog, database=database, table=table, **details)


def azure_data_explorer(*, host: str, database: str, table: str, **details: Unpack[Details]) -> Dataset:
    """An Azure Data Explorer table. `host` is the cluster and its region, such as `acme.westeurope`."""
    return build("azure_data_explorer", host=host, database=database, table=table, **details)


def bigquery(*, project: str, dataset: str, table: str, **details: Unpack[Details]) -> Dataset:
    """A BigQuery table."""
    return build("bigquery", project=project, dataset=dataset, table=table, **details)


def cosmos_db(*, host: str, database: str, table: str, **details: Unpack[Details]) -> Dataset:
    """A Cosmos DB container."""
    return build("cosmos_db", host=host, database=database, table=table, **details)


def databricks(
    *,
    host: str,
    catalog: str,
    schema: str,
    table: str,
    port: int | str | None = None,
    **details: Unpack[Details],
) -> Dataset:
    """A Databricks table, as Airflow's operators and dbt name it. `host` is the workspace's."""
    return build("databricks", host=host, port=port, catalog=catalog, schema=schema, table=table, **details)


def fabric_warehouse(
    *,
    host: str,
    database: str,
    schema: str,
    table: str,
    port: int | str | None = None,
    **details: Unpack[Details],
) -> Dataset:
    """A Microsoft Fabric Warehouse table. `host` is its SQL analytics endpoint."""
    return build(
        "fabric_warehouse", host=host, port=port, database=database, schema=schema, table=table, **details
    )


def redshift(
    *,
    cluster: str,
    region: str,
    database: str,
    schema: str,
    table: str,
    port: int | str = 5439,
    **details: Unpack[Details],
) -> Dataset:
    """A table of a provisioned Redshift cluster."""
    return build(
        "redshift",
        cluster=cluster,
        region=region,
        port=port,
        database=database,
        schema=schema,
        table=table,
        **details,
    )


def redshift_serverless(
    *,
    workgroup: str,
    region: str,
    database: str,
    schema: str,
    table: str,
    port: int | str = 5439,
    **details: Unpack[Details],
) -> Dataset:
    """A Redshift Serverless table. Its workgroup stands where a cluster would."""
    try:
        return redshift(
            cluster=workgroup,
            region=region,
            database=database,
            schema=schema,
            table=table,
            port=port,
            **details,
        )
    except ValueError as error:
        raise ValueError(re.sub("^cluster|(?<=the )cluster", "workgroup", str(error))) from None


def snowflake(*, account: str, database: str, schema: str, table: str, **details: Unpack[Details]) -> Dataset:
    """A Snowflake table. `account` is `organization-account` or a locator. Unquoted names are upper-cased."""
    return build("snowflake", account=account, database=database, schema=schema, table=table, **details)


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
    return build(
        "spanner",
        project=project,
        instance=instance,
        database=database,
        schema=schema,
        table=table,
        **details,
    )


def synapse(
    *, host: str, schema: str, table: str, port: int | str = 1433, **details: Unpack[Details]
) -> Dataset:
    """An Azure Synapse table."""
    return build("synapse", host=host, port=port, schema=schema, table=table, **details)


def unity_catalog(
    *,
    host: str,
    catalog: str,
    schema: str,
    table: str,
    port: int | str | None = None,
    **details: Unpack[Details],
) -> Dataset:
    """A Unity Catalog table."""
    return build(
        "unity_catalog", host=host, port=port, catalog=catalog, schema=schema, table=table, **details
    )
