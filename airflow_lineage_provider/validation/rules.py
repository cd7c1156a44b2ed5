"""Every finding's code, with the examples that become its documentation and its tests."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]
Example = tuple[str, str] | dict[str, object] | str
"""A namespace and a name; a dataset's JSON; or, for what one dataset cannot show, a few words."""

CREDENTIALS = "credentials"


class Rule(NamedTuple):
    code: str
    severity: Severity
    summary: str
    bad: Example
    good: Example


_GLUE = "arn:aws:glue:us-east-1:123456789012"
_REST = "https://catalog.example.com/main/"
_DB, _TABLE = "postgres://db:5432", "shop.public.orders"
_ENDPOINT = "etl.abc123.eu-west-1.redshift.amazonaws.com:5439"

_POSTGRES = (_DB, _TABLE)
_S3 = ("s3://lake", "raw/orders")
_GLUE_TABLE = (_GLUE, "table/sales/orders")
_REDSHIFT = ("redshift://etl.eu-west-1:5439", _TABLE)
_SNOWFLAKE = ("snowflake://acme-prod", "SHOP.PUBLIC.ORDERS")
_TOPIC = ("pubsub", "topic:acme:orders")
_FILE = ("file", "/data/orders.avro")
_BUILDER = '`datasets.s3(bucket="lake", key="raw/orders")`'


def _faceted(**facets: Mapping[str, object]) -> dict[str, object]:
    base = {"_producer": "https://example.com/etl", "_schemaURL": "https://example.com/facet.json"}
    return {"namespace": _S3[0], "name": _S3[1], "facets": {key: base | dict(facets[key]) for key in facets}}


def _iceberg(*links: str, framework: str = "iceberg") -> dict[str, object]:
    return _faceted(
        catalog={"framework": framework, "type": "rest", "name": "main", "metadataUri": _REST},
        symlinks={
            "identifiers": [{"namespace": uri, "name": "demo.orders", "type": "TABLE"} for uri in links]
        },
    )


_STORAGE = _faceted(storage={"storageLayer": "delta"})

# fmt: off
_RULES = (
    Rule(CREDENTIALS, "error", "A user name, password, key or token is in a name.",
         ("postgres://etl:EXAMPLE@db:5432", _TABLE), _POSTGRES),
    Rule("empty-namespace", "error", "The namespace is empty, absent or not text.",
         ("", _TABLE), _POSTGRES),
    Rule("empty-name", "error", "The name, or one of its parts, is empty, absent or not text.",
         ("s3://lake", ""), ("s3://lake", "/")),
    Rule("placeholder", "error", "`None`, `null`, port -1 or an unfilled `{field}` stands for a value.",
         ("postgres://db:-1", _TABLE), _POSTGRES),
    Rule("unrendered-jinja", "error", "Jinja was not rendered, or could not be.",
         ("s3://lake", "raw/{{ params.table }}"), _S3),
    Rule("unresolved-connection", "error", "A `from_connection` placeholder was not resolved.",
         ("airflow-connection://warehouse", "public.orders"), _POSTGRES),
    Rule("malformed-namespace", "error", "The host, bucket, port, region or account is unusable.",
         ("postgres://:5432", _TABLE), _POSTGRES),
    Rule("redshift-jdbc-namespace", "error", "A Redshift namespace is a JDBC URL.",
         (f"jdbc:redshift://{_ENDPOINT}/shop", "public.orders"), _REDSHIFT),
    Rule("jdbc-namespace", "error", "The namespace of another known store is a JDBC URL.",
         ("jdbc:postgresql://db:5432", _TABLE), _POSTGRES),
    Rule("glue-fused-arn", "error", "A Glue namespace goes on after the account.",
         (f"{_GLUE}:table/sales/orders", "sales.orders"), _GLUE_TABLE),
    Rule("glue-missing-arn-prefix", "error", "A Glue namespace starts `aws:glue:`, without `arn:`.",
         (_GLUE.removeprefix("arn:"), "table/sales/orders"), _GLUE_TABLE),
    Rule("iceberg-scheme", "error", "The namespace is `iceberg://`. Facets identify Iceberg, not a scheme.",
         ("iceberg://main", "demo.orders"), _iceberg(_REST)),
    Rule("iceberg-missing-symlink", "error", "An Iceberg catalog facet has no usable TABLE symlink.",
         _iceberg(), _iceberg(_REST)),
    Rule("pubsub-missing-prefix", "error", "A Pub/Sub name lacks `topic:`.",
         ("pubsub", "acme:orders"), _TOPIC),
    Rule("pubsub-malformed-name", "error", "A Pub/Sub name has another form, such as a resource path.",
         ("pubsub", "projects/acme/topics/orders"), _TOPIC),
    Rule("not-a-dataset", "error", "A declared object names no dataset, and Airflow drops it silently.",
         '`outlets=["orders"]`', _BUILDER),
    Rule("not-an-event", "error", "An entry of an events file is neither an event nor a dataset.",
         "`[1, 2, 3]`", "an OpenLineage event"),
    Rule("whitespace", "warning", "There is white space around the namespace, the name or a part of it.",
         ("s3://lake", "raw/orders "), _S3),
    Rule("scheme-alias", "warning", "The scheme is another spelling of the spec's, or names a driver.",
         ("s3a://lake", "raw/orders"), _S3),
    Rule("misspelt-scheme", "warning", "The namespace starts almost as a known store's does.",
         ("postgress://db:5432", _TABLE), _POSTGRES),
    Rule("missing-scheme", "warning", "The namespace is an address with no scheme.",
         ("query.example.com:8080", "hive.sales.orders"),
         ("trino://query.example.com:8080", "hive.sales.orders")),
    Rule("cloud-endpoint", "warning", "The namespace holds a full cloud endpoint.",
         (f"redshift://{_ENDPOINT}", _TABLE), _REDSHIFT),
    Rule("host-case", "warning", "The host has capital letters.",
         ("postgres://DB:5432", _TABLE), _POSTGRES),
    Rule("missing-port", "warning", "The port is left out.",
         ("postgres://db", _TABLE), _POSTGRES),
    Rule("multiple-hosts", "warning", "The namespace lists several hosts.",
         (f"{_DB},standby:5432", _TABLE), _POSTGRES),
    Rule("query-in-namespace", "warning", "The namespace has a query string or driver properties.",
         (f"{_DB}?sslmode=require", _TABLE), _POSTGRES),
    Rule("path-in-namespace", "warning", "A database or a folder is in the namespace.",
         (f"{_DB}/shop", "public.orders"), _POSTGRES),
    Rule("file-in-namespace", "warning", "A file name stands where the host of a remote file system belongs.",
         ("file://orders.avro", "/"), _FILE),
    Rule("unusual-namespace", "warning", "The namespace is not in its store's form, as with a custom host.",
         ("redshift://dwh.example.com:5439", _TABLE), _REDSHIFT),
    Rule("namespace-alias", "warning", "The namespace is one that your policy maps to another.",
         "`postgres://cname:5432`, where that is an alias", "the namespace that it maps to"),
    Rule("uri-in-name", "warning", "The name is a whole URI or ARN.",
         ("s3://lake", "s3://lake/raw/orders"), _S3),
    Rule("slashes", "warning", "A slash is missing, doubled or left over.",
         ("s3://lake/", "/raw/orders/"), _S3),
    Rule("relative-path", "warning", "A local path is relative.",
         ("file", "orders.avro"), _FILE),
    Rule("partition-folder", "warning", "The name is one partition. It is trimmed only on request.",
         ("s3://lake", "raw/orders/dt=2025-03-01"), _S3),
    Rule("quoted-name", "warning", "Parts of the name are in SQL quotes.",
         (_DB, '"shop"."public"."orders"'), _POSTGRES),
    Rule("name-form", "warning", "The name has the right parts, joined in the wrong way.",
         ("bigquery", "acme:sales.orders"), ("bigquery", "acme.sales.orders")),
    Rule("name-parts", "warning", "The name has too few or too many parts.",
         (_REDSHIFT[0], "public.orders"), _REDSHIFT),
    Rule("glue-short-name", "warning", "A Glue name is `database.table`, which only some catalogs read.",
         (_GLUE, "sales.orders"), _GLUE_TABLE),
    Rule("snowflake-case", "warning", "A Snowflake name has lower-case letters.",
         (_SNOWFLAKE[0], _TABLE), _SNOWFLAKE),
    Rule("snowflake-region", "warning", "An organization-account identifier seems to have a region.",
         ("snowflake://acme-prod.us-west-1.aws", _SNOWFLAKE[1]), _SNOWFLAKE),
    Rule("pubsub-subscription", "warning", "The dataset is a subscription. Catalogs hold topics.",
         ("pubsub", "subscription:acme:orders-sub"), _TOPIC),
    Rule("iceberg-uri-mismatch", "warning", "The TABLE symlink and `metadataUri` name different catalogs.",
         _iceberg(_REST.rstrip("/")), _iceberg(_REST)),
    Rule("facet-value-case", "warning", "A facet value that catalogs compare exactly is in the wrong case.",
         _iceberg(_REST, framework="Iceberg"), _iceberg(_REST)),
    Rule("missing-facet-field", "warning", "A facet lacks a field that the spec requires.",
         _faceted(storage={"fileFormat": "parquet"}), _STORAGE),
    Rule("malformed-facet", "warning", "A facet, or a part of one, has the wrong JSON type.",
         _faceted(schema={"fields": "id"}), _faceted(schema={"fields": [{"name": "id"}]})),
    Rule("airflow-asset", "warning", "A scheduling Asset gives no usable lineage. It still schedules.",
         '`outlets=[Asset("s3a://lake/raw/orders")]`', f"the Asset, and {_BUILDER} beside it"),
    Rule("dropped-by-airflow", "warning", "Airflow silently drops a URI, a dict, a v1 Dataset or an entity.",
         '`outlets=["s3://lake/raw/orders"]`', _BUILDER),
    Rule("split-identity", "warning", "What is probably one dataset is spelled in two ways.",
         "`public.orders` in one task, `shop.public.orders` in another", "one spelling in both"),
    Rule("run-without-start", "warning", "A run in an events file has no START event.",
         "COMPLETE alone", "START, then COMPLETE"),
    Rule("run-without-end", "warning", "A run in an events file has no COMPLETE, FAIL or ABORT event.",
         "START alone", "START, then COMPLETE"),
)
# fmt: on

RULES: Mapping[str, Rule] = MappingProxyType({rule.code: rule for rule in _RULES})
