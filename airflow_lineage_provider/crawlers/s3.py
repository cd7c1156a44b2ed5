"""Lists the objects under S3 prefixes."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from airflow_lineage_provider.crawlers.crawl import Crawl
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.linking.listing import listed_name
from airflow_lineage_provider.model import Connection, DatasetId
from airflow_lineage_provider.redaction import redact


def crawl(client: Any, name: str, prefixes: Iterable[str]) -> Iterator[Crawl]:
    """`client` is boto's, and a prefix is a URI such as `s3://lake/raw/`."""
    places = [_split(prefix) for prefix in prefixes]
    yield Crawl.of(Connection(name, "s3"), (asset for place in places for asset in _objects(client, *place)))


def _split(uri: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"(?:s3[an]?://)?([\w.-]+)(?:/(.*))?", uri)):
        raise LineageError(f"The prefix {redact(uri)!r} is not in S3. Write it as s3://bucket/folder/.")
    return match[1], match[2] or ""


def _objects(client: Any, bucket: str, prefix: str) -> Iterator[str]:
    try:
        for page in client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix):
            for entry in page.get("Contents", ()):
                if not entry["Key"].endswith(("/", "_$folder$")):
                    yield listed_name(DatasetId(f"s3://{bucket}", entry["Key"]))
    except client.exceptions.NoSuchBucket:
        raise LineageError(f"There is no S3 bucket {bucket!r}. Check the prefix.") from None
