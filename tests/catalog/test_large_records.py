"""Readers hold a bounded amount of text, however large the records are."""

import json
import tracemalloc

import pytest

from airflow_lineage_provider.catalog import Catalog, export_text
from airflow_lineage_provider.catalog.db import database
from airflow_lineage_provider.model import DatasetDetails, DatasetRecord, Job, LineageSource
from tests.support.catalog import export
from tests.support.observed import seen, table


@pytest.fixture
def catalog(catalog_location, monkeypatch):
    monkeypatch.setattr(database, "PAGE_CHARACTERS", 100_000, raising=False)
    with Catalog(catalog_location, create=True) as catalog:
        yield catalog


def store(catalog, names, sql=None, details=None, source="etl"):
    with catalog.unit_of_work(LineageSource(source)) as work:
        work.put_datasets([DatasetRecord(table("a"), details=details), DatasetRecord(table("B"))])
        work.put_jobs(Job(str(name), (table("B"),), (table("a"),), sql=sql) for name in names)
    (queue,) = catalog.outbox(source).queues().values()
    return queue


@pytest.mark.parametrize(
    ("large", "sizes"),
    [
        ({"sql": "x" * 40_000}, [2, 2, 1]),
        ({"sql": "x" * 200_000}, [1] * 5),
        ({"details": DatasetDetails("x" * 40_000)}, [2, 2, 1]),
    ],
)
def test_a_page_of_changes_is_bounded_by_its_text(catalog, large, sizes):
    pages = [page for page, _ in store(catalog, range(5), **large).pages(500)]
    assert list(map(len, pages)) == sizes
    assert sorted(change.job.name for page in pages for change in page) == list("01234")


def test_an_export_is_never_whole_in_memory(catalog):
    store(catalog, range(200), sql="x" * 50_000)
    tracemalloc.start()
    try:
        size = sum(map(len, export_text(catalog)))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < size / 4


def test_an_export_is_indented_json_in_one_order_on_every_database(catalog):
    names = ["b", "a b", "B", "é", "a_b", "ab", "Z"]
    for source in ("two", "one"):
        store(catalog, names, source=source)
    catalog.observed.record([seen(1, "a", "b", task=name) for name in names])
    document = export(catalog)
    assert "".join(export_text(catalog)) == json.dumps(document, indent=2) + "\n"
    assert [process["name"] for process in document["processes"]] == sorted(names) * 2
    assert [job["task"] for job in document["jobs"]] == sorted(names)
    assert [(each["name"][-1], each["owner"]) for each in document["datasets"]] == [
        (name, owner) for name in "Ba" for owner in ("one", "two")
    ]
