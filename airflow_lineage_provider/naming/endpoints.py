"""Shortens a cloud's own address to the spec's namespace. Each function gives None for any other URL."""

import re

from airflow_lineage_provider.naming.aws import athena_region, redshift_authority, s3_bucket
from airflow_lineage_provider.naming.urls import Url, query_values, split_host

ATLAN_CONNECTION = re.compile(r"default/[^/\s]+/[^/\s]+")
_SNOWFLAKE_HOST = r"(?i)(.+?)(?:\.privatelink)?\.snowflakecomputing\.(?:com|cn)\.?"


def athena(url: Url) -> str | None:
    host = split_host(url.authority)[0]
    if region := athena_region(host):
        return str(url._replace(authority=f"athena.{region}.amazonaws.com"))
    if host and "=" not in host:
        return None
    # Its JDBC URL may have properties alone.
    values = query_values(options := f";{url.authority}{url.query}")
    region = values.get("region") or values.get("awsregion")
    return region and f"{url.scheme}://athena.{region}.amazonaws.com{options}"


def bigquery(url: Url) -> str | None:
    if "googleapis.com" not in url.path:
        return None
    return f"bigquery://{url.query}" if url.query else "bigquery"


def redshift(url: Url) -> str | None:
    authority = redshift_authority(url.authority)
    return authority and str(url._replace(authority=authority))


def s3(url: Url) -> str | None:
    bucket = s3_bucket(split_host(url.authority)[0])
    return None if bucket is None else f"{url.scheme}://{bucket}{url.path if bucket else url.path[1:]}"


def snowflake(url: Url) -> str | None:
    account = re.fullmatch(_SNOWFLAKE_HOST, split_host(url.authority)[0])
    return account and str(url._replace(authority=account[1]))
