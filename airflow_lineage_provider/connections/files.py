"""Opens a file on disk, in S3 or in another object store."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from airflow_lineage_provider.errors import LineageError, needs_extra
from airflow_lineage_provider.ingest.csv.records import UnreadableError, check_size
from airflow_lineage_provider.redaction import redact

_DENIED = {"403", "AccessDenied", "AllAccessDisabled"}
_BAD_KEYS = {
    "InvalidAccessKeyId",
    "SignatureDoesNotMatch",
    "ExpiredToken",
    "InvalidClientTokenId",
    "InvalidToken",
}


@contextmanager
def open_file(location: Any, conn_id: str | None = None, region: str | None = None) -> Iterator[IO[bytes]]:
    """A path, `-` for standard input, a URI or an `ObjectStoragePath`."""
    is_text = isinstance(location, str)
    if location == "-":
        yield sys.stdin.buffer
    elif (is_text and "://" not in location) or (not is_text and not hasattr(location, "protocol")):
        try:
            file = Path(location).expanduser().open("rb")
        except OSError as error:
            raise LineageError(f"{location} cannot be read: {error.strerror}.") from None
        with file:
            yield file
    else:
        # A download that breaks off must fail here, and not look like a shorter file.
        with tempfile.TemporaryFile() as copy:
            if is_text and location.partition("://")[0].lower() in {"s3", "s3a", "s3n"}:
                _from_s3(location, conn_id, region, copy)
            else:
                _from_object_store(location, conn_id, copy)
            yield copy


def _from_s3(uri: str, conn_id: str | None, region: str | None, copy: IO[bytes]) -> None:
    with needs_extra("amazon", "Reading from S3"):
        from airflow.providers.amazon.aws.hooks.s3 import S3Hook
        from botocore.exceptions import BotoCoreError, ClientError
    from airflow_lineage_provider.connections.lookup import require_aws_connection

    bucket, _, key = uri.partition("://")[2].partition("/")
    if not bucket or not key or redact(uri) != uri:
        raise LineageError(f"{redact(uri)} must be s3://bucket/key, with any credentials in a connection.")
    require_aws_connection(conn_id)
    try:
        found = S3Hook(conn_id, region_name=region).get_conn().get_object(Bucket=bucket, Key=key)
        _check_size(uri, found["ContentLength"])
        shutil.copyfileobj(found["Body"], copy)
    except ClientError as error:
        raise LineageError(f"{uri} cannot be read: {_s3_reason(error, bucket, key)}.") from None
    except BotoCoreError as error:
        raise LineageError(f"{uri} cannot be read: {redact(str(error))}") from None


def _s3_reason(error: Any, bucket: str, key: str) -> str:
    code = error.response.get("Error", {}).get("Code", "")
    if code in _BAD_KEYS:
        return f"AWS does not accept the connection's keys ({code})"
    if error.operation_name != "GetObject":
        return f"the role cannot be assumed ({code}). Check its ARN, its trust policy and the external ID"
    if code == "NoSuchBucket":
        return f"there is no bucket {bucket!r}"
    if code == "NoSuchKey":
        return f"the bucket has no key {key!r}"
    if code in _DENIED:
        return (
            "access is denied. It needs s3:GetObject, and without s3:ListBucket a missing key looks the same"
        )
    return f"S3 answered {code}"


def _from_object_store(location: Any, conn_id: str | None, copy: IO[bytes]) -> None:
    from airflow_lineage_provider.compat import ObjectStoragePath

    shown = redact(str(location))
    try:
        path = ObjectStoragePath(location, conn_id=conn_id) if isinstance(location, str) else location
        _check_size(shown, path.size())
        with path.open("rb") as file:
            shutil.copyfileobj(file, copy)
    except FileNotFoundError:
        raise LineageError(f"{shown} does not exist.") from None
    except LineageError:
        raise
    except Exception as error:  # noqa: BLE001 (each file system has errors of its own)
        raise LineageError(f"{shown} cannot be read: {redact(f'{type(error).__name__}: {error}')}") from None


def _check_size(location: str, size: int) -> None:
    try:
        check_size(size)
    except UnreadableError as error:
        raise LineageError(f"{location} cannot be loaded: {error}.") from None
