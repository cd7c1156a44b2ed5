"""The right datasets that the rules' examples share."""

from collections.abc import Mapping

GLUE = "arn:aws:glue:us-east-1:123456789012"
REST = "https://catalog.example.com/main/"
DB, TABLE = "postgres://db:5432", "shop.public.orders"
ENDPOINT = "etl.abc123.eu-west-1.redshift.amazonaws.com:5439"

POSTGRES = (DB, TABLE)
S3 = ("s3://lake", "raw/orders")
GLUE_TABLE = (GLUE, "table/sales/orders")
REDSHIFT = ("redshift://etl.eu-west-1:5439", TABLE)
SNOWFLAKE = ("snowflake://acme-prod", "SHOP.PUBLIC.ORDERS")
TOPIC = ("pubsub", "topic:acme:orders")
FILE = ("file", "/data/orders.avro")
BUILDER = '`datasets.s3(bucket="lake", key="raw/orders")`'


def faceted(**facets: Mapping[str, object]) -> dict[str, object]:
    base = {"_producer": "https://example.com/etl", "_schemaURL": "https://example.com/facet.json"}
    return {"namespace": S3[0], "name": S3[1], "facets": {key: base | dict(facets[key]) for key in facets}}


def iceberg(*links: str, framework: str = "iceberg") -> dict[str, object]:
    return faceted(
        catalog={"framework": framework, "type": "rest", "name": "main", "metadataUri": REST},
        symlinks={
            "identifiers": [{"namespace": uri, "name": "demo.orders", "type": "TABLE"} for uri in links]
        },
    )


STORAGE = faceted(storage={"storageLayer": "delta"})
