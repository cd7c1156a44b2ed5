"""Reads AWS endpoints and ARNs, in every partition."""

import re
from typing import NamedTuple

from airflow_lineage_provider.naming.store import REGION
from airflow_lineage_provider.naming.urls import split_host, split_url

REDSHIFT_PORT = 5439

_DOMAIN = (
    r"(?:amazonaws\.com(?:\.cn)?|amazonaws\.eu|api\.aws|on\.aws|api\.amazonwebservices\.com\.cn"
    r"|c2s\.ic\.gov|sc2s\.sgov\.gov|cloud\.adc-e\.uk|csp\.hci\.ic\.gov)\.?"
)
_REDSHIFT = "redshift(?:-serverless)?"
_REDSHIFT_HOST = rf"([^.]+)\.(?:[^.]+\.)?(?:({REGION})\.{_REDSHIFT}|{_REDSHIFT}\.({REGION}))\.{_DOMAIN}"
_ATHENA_HOST = rf"athena(?:-fips)?\.({REGION})\.{_DOMAIN}"
_S3_HOST = (
    rf"(?:([\w.-]{{1,255}}?)\.)?s3(?:-fips|-accelerate|-website|-external-1)?(?:\.dualstack)?"
    rf"(?:[.-]{REGION})?\.{_DOMAIN}"
)
_GLUE_ARN = re.compile(r"(arn:)?(aws[a-z-]*):glue(?::([^:/]*))?(?::([^:/]*))?(?:[:/](.*))?", re.I | re.S)


class RedshiftCluster(NamedTuple):
    cluster: str
    """The workgroup, for Redshift Serverless."""
    region: str
    port: int | None


class GlueArn(NamedTuple):
    region: str
    account_id: str
    resource: str
    """What follows the account, such as `table/sales/orders`. A right namespace has none."""
    partition: str
    has_prefix: bool
    """False for the mistaken `aws:glue:` without `arn:`."""

    @property
    def namespace(self) -> str:
        return f"arn:{self.partition}:glue:{self.region}:{self.account_id}"


def redshift_identifier(host: str) -> str | None:
    """`cluster.region` for an endpoint such as `etl.abc123.eu-west-1.redshift.amazonaws.com`."""
    match = re.fullmatch(_REDSHIFT_HOST, host.lower()) if "redshift" in host.lower() else None
    return match and f"{match[1]}.{match[2] or match[3]}"


def redshift_authority(authority: str) -> str | None:
    """`cluster.region[:port]` for an endpoint, or for the `cluster:region` of an IAM JDBC URL."""
    host, port = split_host(authority)
    if port and re.fullmatch(REGION, port):
        return f"{host}.{port}"
    identifier = redshift_identifier(host)
    return identifier and (identifier if port is None else f"{identifier}:{port}")


def redshift_namespace(endpoint: str, port: int | None = None) -> str | None:
    """The namespace of a host, `host:port` or URL. A custom host is kept, as Airflow keeps it."""
    endpoint = endpoint.strip()
    url = split_url(endpoint) or split_url(f"redshift://{endpoint}")
    if not url or not url.authority:
        return None
    authority = url.authority.rpartition("@")[2]
    host, written = split_host(redshift_authority(authority) or authority)
    return f"redshift://{host.lower()}:{written or port or REDSHIFT_PORT}"


def parse_redshift_namespace(namespace: str) -> RedshiftCluster | None:
    """The parts of exactly `redshift://cluster.region[:port]`."""
    match = re.fullmatch(r"redshift://([^./:@]+)\.([^./:@]+)(?::([0-9]{1,5}))?", namespace)
    return match and RedshiftCluster(match[1], match[2], int(match[3]) if match[3] else None)


def athena_region(host: str) -> str | None:
    match = re.fullmatch(_ATHENA_HOST, host.lower())
    return match and match[1]


def s3_bucket(host: str) -> str | None:
    """The bucket in an S3 endpoint's host; empty where the path names it, and None for another host."""
    match = re.fullmatch(_S3_HOST, host.lower()) if "s3" in host.lower() and "." in host else None
    return match and (match[1] or "")


def parse_glue_arn(text: str) -> GlueArn | None:
    """The parts of anything meant as a Glue ARN. It is a right namespace if it equals `.namespace`."""
    match = _GLUE_ARN.fullmatch(text)
    if not match:
        return None
    prefix, partition, region, account_id, resource = match.groups("")
    return GlueArn(region, account_id, resource, partition.lower(), bool(prefix))


def parse_glue_name(name: str) -> tuple[str, str] | None:
    """The database and table of `table/sales/orders` or `sales.orders`."""
    if "/" in name:
        kind, *parts = name.split("/")
        parts = parts if kind == "table" else []
    else:
        parts = name.split(".")
    return (parts[0], parts[1]) if len(parts) == 2 and all(parts) else None


def dotted_name(name: str) -> str:
    """`sales.orders` for Glue's `table/sales/orders`. Any other name is unchanged."""
    return name.removeprefix("table/").replace("/", ".") if name.startswith("table/") else name
