"""Reads and writes files on disk, in S3 or in another object store."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from airflow_lineage_provider.errors import LineageError, needs_extra
from airflow_lineage_provider.files.atomic import replacing
from airflow_lineage_provider.ingest.csv.read.records import UnreadableError, check_size
from airflow_lineage_provider.redaction import redact

_PERMISSIONS = {
    "GetObject": "s3:GetObject, and without s3:ListBucket a missing key looks the same",
    "PutObject": "s3:PutObject",
}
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
    if location == "-":
        yield sys.stdin.buffer
    elif is_local(location):
        try:
            file = Path(location).expanduser().open("rb")
        except OSError as error:
            raise LineageError(f"{location} cannot be read: {error.strerror}.") from None
        with file:
            yield file
    else:
        # A download that breaks off must fail here, and not look like a shorter file.
        with tempfile.TemporaryFile() as copy:
            if _is_s3(location):
                with _s3(location, conn_id, region, "read") as (client, where):
                    found = client.get_object(**where)
                    _check_size(location, found["ContentLength"])
                    shutil.copyfileobj(found["Body"], copy)
            else:
                with _object_path(location, conn_id, "read") as path:
                    _check_size(redact(str(location)), path.size())
                    with path.open("rb") as file:
                        shutil.copyfileobj(file, copy)
            yield copy


@contextmanager
def create_file(location: Any, conn_id: str | None = None, region: str | None = None) -> Iterator[IO[bytes]]:
    """A file that takes its place, at a path or a URI, once it is whole."""
    if is_local(location):
        with replacing(location) as file:
            yield file
        return
    with tempfile.TemporaryFile() as copy:
        yield copy
        copy.seek(0)
        if _is_s3(location):
            with _s3(location, conn_id, region, "written") as (client, where):
                client.put_object(Body=copy, **where)
        else:
            with _object_path(location, conn_id, "written") as path, path.open("wb") as file:
                shutil.copyfileobj(copy, file)


def is_local(location: Any) -> bool:
    return "://" not in location if isinstance(location, str) else not hasattr(location, "protocol")


def workbook_name(location: Any) -> str:
    """How to show the place of a workbook that is to be written."""
    name = redact(str(location))
    if not name.lower().endswith(".xlsx"):
        raise LineageError(f"{name} would be a workbook, so its name must end in .xlsx.")
    return name


def _is_s3(location: Any) -> bool:
    return isinstance(location, str) and location.partition("://")[0].lower() in {"s3", "s3a", "s3n"}


@contextmanager
def _s3(uri: str, conn_id: str | None, region: str | None, done: str) -> Iterator[tuple[Any, dict[str, str]]]:
    with needs_extra("amazon", "Reading from S3" if done == "read" else "Writing to S3"):
        from airflow.providers.amazon.aws.hooks.s3 import S3Hook
        from botocore.exceptions import BotoCoreError, ClientError
    from airflow_lineage_provider.connections.lookup import require_aws_connection

    bucket, _, key = uri.partition("://")[2].partition("/")
    if not bucket or not key or redact(uri) != uri:
        raise LineageError(f"{redact(uri)} must be s3://bucket/key, with any credentials in a connection.")
    require_aws_connection(conn_id)
    try:
        yield S3Hook(conn_id, region_name=region).get_conn(), {"Bucket": bucket, "Key": key}
    except ClientError as error:
        raise LineageError(f"{uri} cannot be {done}: {_s3_reason(error, bucket, key)}.") from None
    except BotoCoreError as error:
        raise LineageError(f"{uri} cannot be {done}: {redact(str(error))}") from None


def _s3_reason(error: Any, bucket: str, key: str) -> str:
    code = error.response.get("Error", {}).get("Code", "")
    if code in _BAD_KEYS:
        return f"AWS does not accept the connection's keys ({code})"
    if error.operation_name not in _PERMISSIONS:
        return f"the role cannot be assumed ({code}). Check its ARN, its trust policy and the external ID"
    if code in _DENIED:
        return f"access is denied. It needs {_PERMISSIONS[error.operation_name]}"
    absent = {"NoSuchBucket": f"there is no bucket {bucket!r}", "NoSuchKey": f"the bucket has no key {key!r}"}
    return absent.get(code, f"S3 answered {code}")


@contextmanager
def _object_path(location: Any, conn_id: str | None, done: str) -> Iterator[Any]:
    from airflow_lineage_provider.compat import ObjectStoragePath

    shown = redact(str(location))
    try:
        yield ObjectStoragePath(location, conn_id=conn_id) if isinstance(location, str) else location
    except FileNotFoundError:
        raise LineageError(f"{shown} does not exist.") from None
    except LineageError:
        raise
    except Exception as error:  # noqa: BLE001 (each file system has errors of its own)
        reason = redact(f"{type(error).__name__}: {error}")
        raise LineageError(f"{shown} cannot be {done}: {reason}") from None


def _check_size(location: str, size: int) -> None:
    try:
        check_size(size)
    except UnreadableError as error:
        raise LineageError(f"{location} cannot be loaded: {error}.") from None
