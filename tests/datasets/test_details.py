import pytest
from openlineage.client.facet_v2 import lifecycle_state_change_dataset as lifecycle
from openlineage.client.facet_v2 import ownership_dataset, storage_dataset, symlinks_dataset
from openlineage.client.generated import base
from openlineage.client.serde import Serde

from airflow_lineage_provider import datasets
from airflow_lineage_provider.producer import PRODUCER


def facets(**details):
    return Serde.to_dict(datasets.s3(bucket="lake", key="raw", **details))["facets"]


def link(namespace):
    return {
        "symlinks": symlinks_dataset.SymlinksDatasetFacet(
            [symlinks_dataset.Identifier(namespace, "a", "TABLE")]
        )
    }


def test_no_details_make_no_facets():
    assert facets() == facets(fields=[], description="", owners=None, tags={}, facets={}) == {}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"id": "int"}, {"name": "id", "type": "int"}),
        (["id"], {"name": "id"}),
        ([("id", "int", "The key")], {"name": "id", "type": "int", "description": "The key"}),
        ([{"name": "id", "type": "int"}], {"name": "id", "type": "int"}),
    ],
)
def test_fields(fields, expected):
    assert facets(fields=fields)["schema"]["fields"] == [expected | {"fields": []}]


def test_description_owners_and_tags():
    owners = ["team:data", ownership_dataset.Owner("user:a", "MAINTAINER")]
    built = facets(description="Orders", owners=owners, tags={"tier": "gold", "pii": False})
    assert built["documentation"]["description"] == "Orders"
    assert built["ownership"]["owners"] == [{"name": "team:data"}, {"name": "user:a", "type": "MAINTAINER"}]
    assert built["tags"]["tags"] == [{"key": "tier", "value": "gold"}, {"key": "pii", "value": "false"}]


def test_a_set_of_tags_has_a_fixed_order():
    assert facets(tags=set("dcba"))["tags"]["tags"] == [{"key": key, "value": "true"} for key in "abcd"]


def test_the_producer_does_not_follow_the_clients_global(monkeypatch):
    monkeypatch.setattr(base, "PRODUCER", "https://example.com/whoever-came-first")
    built = datasets.iceberg_rest(
        catalog_uri="https://c/", table="a.b", fields=["id"], description="x", owners="a", tags="b"
    )
    assert [facet._producer for facet in built.facets.values()] == [PRODUCER] * 6


def test_extra_facets_are_kept_and_their_names_repaired():
    storage = storage_dataset.StorageDatasetFacet("delta")
    built = datasets.s3(bucket="lake", key="raw", facets={"storage": storage, **link("s3a://lake")})
    assert built.facets["storage"] is storage
    assert built.facets["symlinks"].identifiers[0].namespace == "s3://lake"


@pytest.mark.parametrize(
    "details",
    [
        {"fields": 3},
        {"fields": {"id": int}},
        {"fields": [()]},
        {"description": ["a"]},
        {"owners": [""]},
        {"tags": {"a": None}},
        {"facets": ["a"]},
        {"facets": {"a": "b"}},
        {"facets": link("iceberg://main")},
        {"facets": {"tags": {}}, "tags": ["a"]},
    ],
)
def test_a_bad_detail_is_named(details):
    with pytest.raises(ValueError, match=f"^{next(iter(details))}"):
        facets(**details)


def test_a_misspelt_argument_is_refused():
    with pytest.raises(TypeError, match="'owner'"):
        facets(owner="me")


def test_a_facet_holds_no_enum_since_xcom_takes_none():
    facet = lifecycle.LifecycleStateChangeDatasetFacet(lifecycle.LifecycleStateChange.OVERWRITE)
    built = datasets.s3(bucket="lake", key="a", facets={"lifecycleStateChange": facet})
    assert built.facets["lifecycleStateChange"].lifecycleStateChange == "OVERWRITE"
    assert Serde.to_dict(built.facets["lifecycleStateChange"]) == Serde.to_dict(facet)
