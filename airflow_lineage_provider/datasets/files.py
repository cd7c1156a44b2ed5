"""Builders for object stores and file systems."""

from os import PathLike
from typing import Literal, Unpack

from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.datasets.details import Details
from airflow_lineage_provider.datasets.generic import build


def abfss(*, container: str, account: str, path: str, **details: Unpack[Details]) -> Dataset:
    """A path in Azure Data Lake Storage Gen2. It has no leading slash, as in Spark's events."""
    return build("abfss", container=container, account=account, path=path, **details)


def box(
    *, host: str, enterprise_id: str, key: str, port: int | str = 443, **details: Unpack[Details]
) -> Dataset:
    """A file or a folder in Box."""
    return build("box", host=host, port=port, enterprise_id=enterprise_id, key=key, **details)


def dbfs(*, workspace: str, path: str, **details: Unpack[Details]) -> Dataset:
    """A path in the Databricks File System."""
    return build("dbfs", workspace=workspace, path=path, **details)


def filenet(
    *, host: str, port: int | str, repository_id: str, key: str, **details: Unpack[Details]
) -> Dataset:
    """A document or a folder in FileNet."""
    return build("filenet", host=host, port=port, repository_id=repository_id, key=key, **details)


def gcs(*, bucket: str, key: str, **details: Unpack[Details]) -> Dataset:
    """An object or a folder in Google Cloud Storage."""
    return build("gcs", bucket=bucket, key=key, **details)


def hdfs(*, host: str, path: str, port: int | str | None = None, **details: Unpack[Details]) -> Dataset:
    """A path in HDFS. A high-availability name service has no port."""
    return build("hdfs", host=host, port=port, path=path, **details)


def local_file(*, path: str | PathLike[str], **details: Unpack[Details]) -> Dataset:
    """A file or a folder on the local file system."""
    return build("local_file", path=path, **details)


def remote_file(
    *, host: str, path: str, port: int | str | None = None, **details: Unpack[Details]
) -> Dataset:
    """A file or a folder on another machine. Airflow's SFTP and FTP operators give the port."""
    return build("remote_file", host=host, port=port, path=path, **details)


def s3(*, bucket: str, key: str, **details: Unpack[Details]) -> Dataset:
    """An object or a folder in S3. The key of the bucket's root is `/`."""
    return build("s3", bucket=bucket, key=key, **details)


def sharepoint(
    *, host: str, site: str, key: str, port: int | str = 443, **details: Unpack[Details]
) -> Dataset:
    """A file or a folder in SharePoint."""
    return build("sharepoint", host=host, port=port, site=site, key=key, **details)


def wasbs(
    *,
    container: str,
    account: str,
    key: str,
    endpoint: Literal["dfs", "blob"] | None = "blob",
    **details: Unpack[Details],
) -> Dataset:
    """A blob or a folder in Azure Blob Storage. `endpoint=None` gives the name of Airflow's transfers."""
    return build("wasbs", container=container, account=account, endpoint=endpoint, key=key, **details)
