"""Builders for databases that are reached by host and port."""

from typing import Unpack

from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.datasets.details import Details
from airflow_lineage_provider.datasets.generic import Port, from_call


def cassandra(
    *, host: str, keyspace: str, table: str, port: Port = 9042, **details: Unpack[Details]
) -> Dataset:
    """A Cassandra table."""
    return from_call("cassandra", locals())


def cratedb(
    *, host: str, database: str, schema: str, table: str, port: Port = 4200, **details: Unpack[Details]
) -> Dataset:
    """A CrateDB table."""
    return from_call("cratedb", locals())


def db2(
    *, host: str, database: str, schema: str, table: str, port: Port = 50000, **details: Unpack[Details]
) -> Dataset:
    """A DB2 table."""
    return from_call("db2", locals())


def hive(*, host: str, database: str, table: str, port: Port = 9083, **details: Unpack[Details]) -> Dataset:
    """A Hive table. The default port is the metastore's, which Spark reports."""
    return from_call("hive", locals())


def milvus(
    *, host: str, database: str, collection: str, port: Port = 19530, **details: Unpack[Details]
) -> Dataset:
    """A Milvus collection."""
    return from_call("milvus", locals())


def mssql(
    *, host: str, database: str, schema: str, table: str, port: Port = 1433, **details: Unpack[Details]
) -> Dataset:
    """A SQL Server table."""
    return from_call("mssql", locals())


def mysql(*, host: str, database: str, table: str, port: Port = 3306, **details: Unpack[Details]) -> Dataset:
    """A MySQL table."""
    return from_call("mysql", locals())


def oceanbase(
    *, host: str, database: str, table: str, port: Port = 2881, **details: Unpack[Details]
) -> Dataset:
    """An OceanBase table."""
    return from_call("oceanbase", locals())


def oracle(
    *, host: str, service: str, schema: str, table: str, port: Port = 1521, **details: Unpack[Details]
) -> Dataset:
    """An Oracle table. `service` is the service name or the SID."""
    return from_call("oracle", locals())


def postgres(
    *, host: str, database: str, schema: str, table: str, port: Port = 5432, **details: Unpack[Details]
) -> Dataset:
    """A Postgres table."""
    return from_call("postgres", locals())


def teradata(
    *, host: str, database: str, table: str, port: Port = 1025, **details: Unpack[Details]
) -> Dataset:
    """A Teradata table."""
    return from_call("teradata", locals())


def trino(
    *, host: str, catalog: str, schema: str, table: str, port: Port = 8080, **details: Unpack[Details]
) -> Dataset:
    """A Trino table."""
    return from_call("trino", locals())
