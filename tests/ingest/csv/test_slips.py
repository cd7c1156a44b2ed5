"""Cells that are nearly right. Each is read as it was meant, or is pointed out."""

import pytest

from tests.support.mappings import DB, counts, row, s3, table
from tests.support.spec import names

GLUE = "arn:aws:glue:us-east-1:123456789012"
TARGET = table("TARGET", "z")


def test_a_key_may_be_the_objects_uri(load):
    load([s3("SOURCE", "lake", "s3://lake/raw/dt=1/a@b.csv") | TARGET])
    assert names(load.events[0]["inputs"]) == [("s3://lake", "raw/dt=1/a@b.csv")]


@pytest.mark.parametrize(
    ("cells", "column"),
    [
        (s3("SOURCE", "lake", "s3://other/raw/a"), "SOURCE_KEY"),
        (s3("SOURCE", "lake", "https://lake.s3.amazonaws.com/a?X-Amz-Signature=hunter2"), "SOURCE_KEY"),
        (s3("SOURCE", "lake", "a?X-Amz-Signature=hunter2"), "SOURCE_KEY"),
        (table("SOURCE", "a;password=hunter2"), "SOURCE_TABLE"),
    ],
)
def test_a_url_or_a_credential_is_no_name(load, cells, column):
    result = load([cells | TARGET], "--skip-bad-rows", code=1)
    assert [error["column"] for error in result["errors"]] == [column]
    assert "hunter2" not in f"{result}{load.events}{load.export()}"


def test_invisible_characters_are_no_part_of_a_name(load):
    load([row("a", "b", DESCRIPTION="x\u200by")])
    assert counts(load([row("\ufeffa \u200b", "\u202ab\u202c", DESCRIPTION="x\u200by")])) == (0, 0, 1, 0)


@pytest.mark.parametrize(
    ("cells", "column", "advice"),
    [
        (table("SOURCE", "a") | {"SOURCE_TABLE": "other.a"}, "SOURCE_TABLE", "has 4 parts"),
        (table("SOURCE", "..a", "mysql://db:3306"), "SOURCE_TABLE", "has 1 part"),
        (table("SOURCE", "..a", GLUE), "SOURCE_TABLE", "table/{database}/{table}"),
        (table("SOURCE", "a", "jdbc:postgresql://db/shop"), "SOURCE_CONN", f"use namespace {DB!r}"),
        (table("SOURCE", "a", "postgress://db:5432"), "SOURCE_CONN", "close to 'postgres'"),
        (s3("SOURCE", "lake", "a", "s3://lake/raw"), "SOURCE_CONN", "folder in the key"),
    ],
)
def test_a_name_that_would_split_lineage_is_a_warning(load, cells, column, advice):
    (warning,) = load([cells | TARGET])["warnings"]
    assert (warning["line"], warning["column"]) == (2, column)
    assert advice in warning["message"]


def test_a_topic_may_hold_dots(load):
    topic = table("SOURCE", "..a", "kafka://broker:9092") | {"SOURCE_TABLE": "shop.orders.v1"}
    assert load([topic | TARGET])["warnings"] == []


def test_a_skipped_row_is_offered_the_crawled_spelling(load):
    load.connections({"name": "pg", "type": "postgres", "namespace": DB, "assets": ["shop.public.a"]})
    near, far = load([table("SOURCE", name, "pg") | TARGET for name in ("SHOP.PUBLIC.A", "b")])["skipped"]
    assert "is not in the catalog. Did you mean 'shop.public.a'? If" in near["reason"]
    assert "Did you mean" not in far["reason"]


@pytest.mark.parametrize(
    ("connection", "cells", "crawled"),
    [
        ({"type": "glue", "properties": {"aws.region": "us-east-1"}}, table("SOURCE", "d..t", GLUE), True),
        ({"type": "glue", "properties": {"aws.region": "eu-west-1"}}, table("SOURCE", "d..t", GLUE), False),
        (
            {"type": "glue", "namespace": f"{GLUE[:-1]}0", "properties": {"aws.region": "us-east-1"}},
            table("SOURCE", "d..t", GLUE),
            False,
        ),
        ({"type": "mysql", "namespace": "mysql://DB"}, table("SOURCE", "d..t", "mysql://db"), True),
        ({"type": "s3", "assets": ["lake/raw/a/"]}, s3("SOURCE", "lake", "raw/a/"), True),
        ({"type": "s3", "assets": ["s3://lake/raw/a"]}, s3("SOURCE", "lake", "raw/a"), True),
    ],
)
def test_a_crawled_asset_is_known_by_its_namespace_too(load, connection, cells, crawled):
    load.connections({"name": "crawl", "assets": ["d.t"], **connection})
    assert load([cells | TARGET])["assets"]["created"] == (1 if crawled else 2)


def test_a_namespace_that_is_mended_into_a_file_store_holds_no_tables(load):
    errors = load([row("a", "b", "https://acct.blob.core.windows.net/c")], code=1)["errors"]
    assert "holds files, not tables" in errors[0]["message"]


def test_a_separate_accent_is_joined_except_in_a_key_or_in_quotes(load):
    joined, apart = "caf\xe9", "cafe\u0301"
    load(
        [
            row(joined, "a"),
            row(apart, "b"),
            row(f'"{apart}"', "c"),
            s3("SOURCE", "lake", apart) | table("TARGET", "d"),
        ]
    )
    assert set(load.edges()) == {f"{joined}>a", f"{joined}>b", f"{apart}>c", f"{apart}>d"}
