"""Reading the mapping file from S3, against a moto server that checks keys and policies."""

import json
import urllib.request

import boto3
import pytest

from airflow_lineage_provider.connections.files import open_file
from airflow_lineage_provider.errors import LineageError

URI = "s3://mappings/lineage/etl #1?.csv"


def policy(action, **more):
    return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": action, **more}]})


def keys_of(iam, user, action):
    iam.create_user(UserName=user)
    iam.put_user_policy(UserName=user, PolicyName="p", PolicyDocument=policy(action, Resource="*"))
    key = iam.create_access_key(UserName=user)["AccessKey"]
    return {"login": key["AccessKeyId"], "password": key["SecretAccessKey"]}


def check_access_after(aws, requests):
    request = urllib.request.Request(f"{aws}/moto-api/reset-auth", requests, {"Content-Type": "text/plain"})
    urllib.request.urlopen(request).close()


@pytest.fixture
def account(aws):
    s3, iam = boto3.client("s3"), boto3.client("iam")
    s3.create_bucket(Bucket="mappings")
    s3.put_object(Bucket="mappings", Key=URI.removeprefix("s3://mappings/"), Body=b"content")
    found = {"reader": keys_of(iam, "reader", "s3:*"), "broker": keys_of(iam, "broker", "sts:AssumeRole")}
    for name, more in {
        "open": {},
        "guarded": {"Condition": {"StringEquals": {"sts:ExternalId": "ours"}}},
    }.items():
        trust = policy("sts:AssumeRole", Principal={"AWS": "arn:aws:iam::123456789012:user/broker"}, **more)
        found[name] = iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust)["Role"]["Arn"]
        iam.put_role_policy(
            RoleName=name, PolicyName="p", PolicyDocument=policy("s3:GetObject", Resource="*")
        )
    found["ambient"] = boto3.client("sts").assume_role(RoleArn=found["open"], RoleSessionName="worker")[
        "Credentials"
    ]
    check_access_after(aws, b"0")
    yield found
    check_access_after(aws, b"inf")


@pytest.fixture
def read(monkeypatch):
    def run(uri=URI, **connection):
        monkeypatch.setenv("AIRFLOW_CONN_LAKE", json.dumps({"conn_type": "aws", **connection}))
        with open_file(uri, "lake" if connection else None, "us-east-1") as file:
            file.seek(0)
            return file.read()

    return run


def test_an_iam_users_keys(account, read):
    assert read(**account["reader"]) == b"content"
    with pytest.raises(LineageError, match="does not accept the connection's keys"):
        read(**account["reader"] | {"password": "wrong"})


def test_the_ambient_role(account, read, monkeypatch):
    with pytest.raises(LineageError, match="does not accept"):
        read()
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", account["ambient"]["AccessKeyId"])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", account["ambient"]["SecretAccessKey"])
    monkeypatch.setenv("AWS_SESSION_TOKEN", account["ambient"]["SessionToken"])
    assert read() == b"content"


@pytest.mark.newest
def test_role_delegation(account, read):
    def assuming(role, **more):
        return read(**account["broker"], extra={"role_arn": account[role], "assume_role_kwargs": more})

    assert assuming("open") == assuming("guarded", ExternalId="ours") == b"content"
    with pytest.raises(LineageError, match="role cannot be assumed"):
        assuming("guarded", ExternalId="theirs")


def test_each_failure_has_its_own_message(account, read):
    with pytest.raises(LineageError, match="there is no bucket 'other'"):
        read("s3://other/a.csv", **account["reader"])
    with pytest.raises(LineageError, match="the bucket has no key 'a'"):
        read("s3://mappings/a", **account["reader"])
    with pytest.raises(LineageError, match="access is denied"):
        read(**account["broker"])


@pytest.mark.parametrize("uri", ["s3://mappings", "s3://AKIA:hunter2@mappings/a.csv"])
def test_a_malformed_uri(read, uri):
    with pytest.raises(LineageError, match="must be s3://bucket/key") as error:
        read(uri)
    assert "hunter2" not in str(error.value)


def test_other_stores_go_through_object_storage_path(tmp_path):
    from airflow_lineage_provider.compat import ObjectStoragePath

    (tmp_path / "a.csv").write_bytes(b"content")
    for location in (f"file://{tmp_path}/a.csv", ObjectStoragePath(f"file://{tmp_path}/a.csv")):
        with open_file(location) as file:
            file.seek(0)
            assert file.read() == b"content"
    for location, reason in (
        (f"file://{tmp_path}/b.csv", "does not exist"),
        ("nowhere://a/b", "cannot be read"),
    ):
        with pytest.raises(LineageError, match=reason), open_file(location):
            pass
