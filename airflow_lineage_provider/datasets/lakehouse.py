"""Builders for tables that a backend finds through their facets: Glue and Iceberg."""

from typing import Unpack, cast

from openlineage.client.event_v2 import Dataset
from openlineage.client.facet_v2 import symlinks_dataset

from airflow_lineage_provider.compat.client import CatalogDatasetFacet
from airflow_lineage_provider.datasets import parts
from airflow_lineage_provider.datasets.details import Details, described
from airflow_lineage_provider.datasets.generic import locate
from airflow_lineage_provider.jinja import has_jinja
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.naming import Store, store_for, store_named
from airflow_lineage_provider.naming.urls import split_url
from airflow_lineage_provider.producer import PRODUCER
from airflow_lineage_provider.validation.engine.steps import quoted

_GLUE = cast(Store, store_named("glue"))


def glue(
    *,
    region: str,
    account_id: str,
    database: str,
    table: str,
    location: str | None = None,
    **details: Unpack[Details],
) -> Dataset:
    """A Glue table. With `location`, the dataset is that path, and a TABLE symlink names the table."""
    link = parts.identity(_GLUE, locals())
    if location is None:
        return described(link, details)
    return described(_location(location), details, symlinks=_symlinks(link))


def iceberg_glue(
    *,
    region: str,
    account_id: str,
    database: str,
    table: str,
    location: str | None = None,
    catalog_name: str = "glue",
    **details: Unpack[Details],
) -> Dataset:
    """An Iceberg table in Glue. Give `location` to meet Spark, which names the table by its path."""
    link = parts.identity(_GLUE, locals())
    return _iceberg(link, location, "glue", catalog_name, None, details)


def iceberg_rest(
    *,
    catalog_uri: str,
    table: str,
    location: str | None = None,
    catalog_name: str = "rest",
    **details: Unpack[Details],
) -> Dataset:
    """An Iceberg table in a REST catalog. `catalog_uri` is kept verbatim, since backends compare it so."""
    uri, name = parts.text("catalog_uri", catalog_uri), parts.text("table", table)
    url = split_url(uri)
    if not (url and url.scheme in ("http", "https") and url.authority) and not uri.startswith(("{{", "{%")):
        raise ValueError(f"catalog_uri is {quoted(uri)}, but must be an http:// or https:// URL.")
    if name.startswith("table/") and not has_jinja(name):
        name = name.removeprefix("table/").replace("/", ".")
    if not has_jinja(name) and ("." not in name or not all(name.split("."))):
        raise ValueError(f"table is {quoted(name)}, but must have its namespace, as in 'demo.orders'.")
    if parts.checked(link := DatasetId(uri, name), ("catalog_uri",), ("table",)) != link:
        raise ValueError(f"catalog_uri is {quoted(uri)}, which is not the address of a REST catalog.")
    return _iceberg(link, location, "rest", catalog_name, uri, details)


def _iceberg(
    link: DatasetId, location: str | None, kind: str, name: str, uri: str | None, details: Details
) -> Dataset:
    catalog = CatalogDatasetFacet(
        framework="iceberg",
        type=kind,
        name=parts.text("catalog_name", name),
        metadataUri=uri,
        producer=PRODUCER,
    )
    # With no location the table stands for itself. A made-up path would merge it with other tables.
    primary = link if location is None else _location(location)
    return described(primary, details, catalog=catalog, symlinks=_symlinks(link))


def _location(location: str) -> DatasetId:
    if isinstance(location, str) and location.startswith(("{{", "{%")):
        raise ValueError("location must start with its scheme, as in 's3://{{ var.value.bucket }}/orders'.")
    identity = locate("location", location)
    store = store_for(identity.namespace)
    if store and not store.holds_files:
        raise ValueError(
            f"location must be where the files are, such as 's3://lake/orders', not in {store.title}."
        )
    return identity


def _symlinks(link: DatasetId) -> symlinks_dataset.SymlinksDatasetFacet:
    identifier = symlinks_dataset.Identifier(namespace=link.namespace, name=link.name, type="TABLE")
    return symlinks_dataset.SymlinksDatasetFacet(identifiers=[identifier], producer=PRODUCER)
