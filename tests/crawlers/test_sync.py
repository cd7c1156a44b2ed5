import tracemalloc
from datetime import UTC, datetime, timedelta

import pytest

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.crawlers.crawl import Crawl
from airflow_lineage_provider.crawlers.selection import Selection
from airflow_lineage_provider.crawlers.sync import sync
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import Connection
from airflow_lineage_provider.report import sync as report
from tests.support.catalog import export


def crawl(name, assets):
    return Crawl.of(Connection(name, "postgres", f"postgres://{name}:5432"), assets)


def assets(location):
    with Catalog(location) as catalog:
        return {
            each.name: list(catalog.inventory.assets(each.name)) for each in catalog.inventory.connections()
        }


@pytest.fixture
def location(tmp_path):
    return str(tmp_path / "catalog.db")


def test_a_sync_replaces_only_its_own_connections(catalog_location):
    sync(catalog_location, [crawl("a", ["kept", "dropped"]), crawl("b", ["other"])])
    result = sync(catalog_location, [crawl("a", ["new", "kept", "néw", "kept"])])
    assert assets(catalog_location) == {"a": ["kept", "new", "néw"], "b": ["other"]}
    (synced,) = result.synced
    assert (synced.assets, synced.added, synced.removed, synced.some_removed) == (3, 2, 1, ("dropped",))


def test_the_start_of_the_crawl_is_recorded(location):
    result = sync(location, [crawl("a", [])])
    with Catalog(location) as catalog:
        (connection,) = catalog.inventory.connections()
    assert (connection.crawled, connection.crawled_at) == (True, result.crawled_at)
    assert timedelta(0) <= datetime.now(UTC) - result.crawled_at < timedelta(minutes=5)


def test_what_a_loader_created_stays(location, cli, tmp_path):
    sync(location, [crawl("db", ["shop.public.orders"])])
    (tmp_path / "map.csv").write_text(
        "SOURCE_TYPE,SOURCE_CONN,SOURCE_DB,SOURCE_SCHEMA,SOURCE_TABLE,TARGET_TYPE,TARGET_CONN,TARGET_DB,"
        "TARGET_SCHEMA,TARGET_TABLE,CREATE_SOURCE_IF_NOT_EXISTS,CREATE_TARGET_IF_NOT_EXISTS\n"
        "Table,db,shop,public,orders,Table,db,shop,public,made,FALSE,TRUE\n"
    )
    load = ("load", tmp_path / "map.csv", "--instance-id", "etl", "--catalog", location, "--format", "json")
    assert cli(*load, "--events", tmp_path / "events.jsonl").json["assets"]["created"] == 1
    with Catalog(location) as catalog:
        before = export(catalog)
    sync(location, [crawl("db", ["shop.public.other"])])
    with Catalog(location) as catalog:
        after = export(catalog)
    assert after.pop("connections") != before.pop("connections")
    assert after == before
    assert "shop.public.made" in str(after)


def breaking():
    yield "half"
    raise ConnectionError("postgres://etl:hunter2@db/shop went away\nwith hunter2")


def test_a_crawl_that_fails_halfway_changes_nothing(catalog_location):
    sync(catalog_location, [crawl("a", ["x"]), crawl("b", ["y"])])
    with pytest.raises(LineageError) as failure:
        sync(catalog_location, [crawl("a", ["new"]), crawl("b", breaking())])
    assert str(failure.value).endswith("is unchanged. ConnectionError: postgres://db/shop went away")
    assert assets(catalog_location) == {"a": ["x"], "b": ["y"]}


def test_a_write_that_fails_halfway_changes_nothing(catalog_location):
    sync(catalog_location, [crawl("a", ["x"]), crawl("b", ["y"])])
    with pytest.raises(LineageError, match="cannot be stored"):
        sync(catalog_location, [crawl("a", ["new"]), crawl("b", ["y" * 5000])])
    assert assets(catalog_location) == {"a": ["x"], "b": ["y"]}


def test_a_failed_first_crawl_leaves_no_catalog_for_a_check_to_pass_on(location, tmp_path):
    with pytest.raises(LineageError):
        sync(location, [crawl("a", breaking())])
    assert list(tmp_path.iterdir()) == []


def test_others_can_write_during_a_crawl(catalog_location):
    def slow():
        yield "first"
        sync(catalog_location, [crawl("b", ["meanwhile"])])
        yield "last"

    sync(catalog_location, [crawl("a", slow())])
    assert assets(catalog_location) == {"a": ["first", "last"], "b": ["meanwhile"]}


@pytest.mark.parametrize(("found", "selection"), [([], Selection()), (["y"], Selection(exclude=("y",)))])
def test_suddenly_finding_nothing_is_refused_unless_forced(location, found, selection):
    sync(location, [crawl("a", ["x"]), crawl("b", ["y"])])
    result = sync(location, [crawl("a", ["new"]), crawl("b", found)], selection)
    assert (result.refused, result.synced) == ((("b", 1),), ())
    assert assets(location) == {"a": ["x"], "b": ["y"]}
    sync(location, [crawl("a", ["new"]), crawl("b", found)], selection, force=True)
    assert assets(location) == {"a": ["new"], "b": []}
    assert sync(location, [crawl("b", [])]).refused == ()


def test_a_first_sync_that_finds_nothing_at_all_is_a_warning(location):
    (synced,) = sync(location, [crawl("a", ["shop.public.orders"])], Selection(("public.*",))).synced
    assert "found nothing" in synced.warnings[0]
    assert sync(location, [crawl("a", [])], force=True).synced[0].warnings == ()
    assert sync(location, [crawl("a", []), crawl("b", ["x"])]).synced[0].warnings == ()


@pytest.mark.parametrize(
    "namespace", ["postgresql://DB", "postgres://db", "jdbc:postgresql://etl:hunter2@db"]
)
def test_a_namespace_that_no_sound_dataset_has_is_a_warning(location, namespace):
    (synced,) = sync(location, [Crawl.of(Connection("a", "postgres", namespace), ["x"])]).synced
    (warning,) = synced.warnings
    assert "postgres://db:5432" in warning
    assert "hunter2" not in warning


def test_a_report_names_the_first_removals_and_keeps_them_text(location):
    sync(location, [crawl("a", ["\x1b[2J", *(f"t{number}" for number in range(30))])])
    lines = [line.plain for line in report.lines(sync(location, [crawl("a", ["t0"])]), "--force")]
    assert lines[:2] == ["a  postgres  1 asset, 0 added, 30 removed", "  - \\x1b[2J"]
    assert lines[21:] == ["  and 10 more"]


def test_memory_does_not_grow_with_the_crawl(location):
    def peak(size):
        reported = []
        tracemalloc.start()
        try:
            names = (f"lake/{'folder/' * 20}{size}/{number}" for number in range(size))
            sync(location, [crawl(str(size), names)], progress=lambda *step: reported.append(step[1]))
            assert reported[-1] == size
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    sync(location, [])
    assert peak(24_000) < 1.3 * peak(6_000)
