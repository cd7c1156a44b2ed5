"""Each target has a queue of its own."""

from functools import partial

import pytest

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.exchange.importing import import_file
from airflow_lineage_provider.delivery import Receipt, deliver
from airflow_lineage_provider.model import LineageSource
from tests.support import shop
from tests.support.catalog import export
from tests.support.mappings import chain


def test_a_second_target_gets_everything_and_a_new_address_gets_nothing(load_anywhere, backend, monkeypatch):
    load = load_anywhere

    def to(conn_id, rows):
        return load(rows, "--backend-conn-id", conn_id, events=False)["events"]["sent"]

    monkeypatch.setenv("AIRFLOW_CONN_SECOND", backend.url.replace("http", "lineage-backend") + "/http")
    assert load(chain(3))["events"]["sent"] == 6
    assert load(chain(3), events=load.folder / "moved.jsonl")["events"]["sent"] == 0
    assert (to("second", chain(3)), to("second", chain(4))) == (6, 2)
    monkeypatch.setenv(
        "AIRFLOW_CONN_SECOND",
        backend.url.replace("http://127.0.0.1", "lineage-backend://localhost") + "/http",
    )
    assert to("second", chain(4)) == 0
    assert [each["pending_for"] for each in load.export()["processes"] if each["pending"]] == [
        {"openlineage": None}
    ]
    assert load(chain(4))["events"] == {"sent": 2, "pending": 0}

    load(chain(5))
    assert load.cli("catalog", "forget", "--target", "second", "--catalog", load.catalog).code == 0
    assert not any(each["pending"] for each in load.export()["processes"])


def test_what_waited_for_a_transport_goes_once_to_the_first_target(load):
    assert load(chain(2), events=False)["events"] == {"sent": 0, "pending": 4}
    assert [load(chain(2))["events"]["sent"] for _ in range(2)] == [4, 0]


class Remover:
    name, label, removes, page_size = "remover", "a target that removes", True, 100

    def __init__(self):
        self.changes, self.removed = [], []

    def prepare(self, source, changes, datasets):
        self.changes += changes
        return partial(Receipt, [change.events for change in changes])

    def remove(self, source, datasets):
        self.removed += [record.id for record in datasets]
        return Receipt([1] * len(datasets))


@pytest.mark.parametrize("restored", [False, True], ids=["directly", "after an export and import"])
def test_a_target_that_removes_gets_earlier_edges_and_deprecated_datasets(
    catalog_location, tmp_path, restored
):
    def delivered(catalog):
        target = Remover()
        assert not deliver(catalog, LineageSource("etl"), [target]).pending
        return target

    with Catalog(catalog_location, create=True) as catalog, Catalog.in_memory() as copy:
        shop.store(catalog, [shop.step("job", "a first", "out")])
        assert [change.previous for change in delivered(catalog).changes] == [None]
        for inputs in ("second", "a third"):
            shop.store(catalog, [shop.step("job", inputs, "out")])
        import_file(copy, shop.write_json(tmp_path / "export.json", export(catalog)))
        target = delivered(copy if restored else catalog)
    (change,) = target.changes
    assert change.previous.inputs == tuple(map(shop.table, ("a", "first", "second")))
    assert sorted(target.removed) == [shop.table("first"), shop.table("second")]
