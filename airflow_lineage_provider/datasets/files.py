"""Builders for object stores and file systems."""

from os import PathLike
from typing import Literal, Unpack

from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.datasets.details import Details
from airflow_lineage_provider.datasets.generic import Port, from_call


def abfss(*, container: str, account: str, path: str, **details: Unpack[Details]) -> Dataset:
    """A path in Azure Data Lake Storage Gen2. It has no leading slash, as in Spark's events."""
    return from_call("abfss", locals())


def box(*, host: str, enterprise_id: str, key: str, port: Port = 443, **details: Unpack[Details]) -> Dataset:
    """A file or a folder in Box."""
    return from_call("box", locals())


def dbfs(*, workspace: str, path: str, **details: Unpack[Details]) -> Dataset:
    """A path in the Databricks File System."""
    return from_call("dbfs", locals())


def filenet(*, host: str, port: Port, repository_id: str, key: str, **details: Unpack[Details]) -> Dataset:
    """A document or a folder in FileNet."""
    return from_call("filenet", locals())


def gcs(*, bucket: str, key: str, **details: Unpack[Details]) -> Dataset:
    """An object or a folder in Google Cloud Storage."""
    return from_call("gcs", locals())


def hdfs(*, host: str, path: str, port: Port | None = None, **details: Unpack[Details]) -> Dataset:
    """A path in HDFS. A high-availability name service has no port."""
    return from_call("hdfs", locals())


def local_file(*, path: str | PathLike[str], **details: Unpack[Details]) -> Dataset:
    """A file or a folder on the local file system."""
    return from_call("local_file", locals())


def remote_file(*, host: str, path: str, port: Port | None = None, **details: Unpack[Details]) -> Dataset:
    """A file or a folder on another machine. Airflow's SFTP and FTP operators give the port."""
    return from_call("remote_file", locals())


def s3(*, bucket: str, key: str, **details: Unpack[Details]) -> Dataset:
    """An object or a folder in S3. The key of the bucket's root is `/`."""
    return from_call("s3", locals())


def sharepoint(*, host: str, site: str, key: str, port: Port = 443, **details: Unpack[Details]) -> Dataset:
    """A file or a folder in SharePoint."""
    return from_call("sharepoint", locals())


def wasbs(
    *,
    container: str,
    account: str,
    key: str,
    endpoint: Literal["dfs", "blob"] | None = "blob",
    **details: Unpack[Details],
) -> Dataset:
    """A blob or a folder in Azure Blob Storage. `endpoint=None` gives the name of Airflow's transfers."""
    return from_call("wasbs", locals())
