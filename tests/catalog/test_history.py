from datetime import UTC, datetime

from airflow_lineage_provider.catalog import Catalog, history
from airflow_lineage_provider.model.history import Activity, RejectedEvent, TaskRun

NOW = datetime(2025, 3, 1, tzinfo=UTC)


def test_each_task_keeps_its_newest_results(catalog_location):
    with Catalog(catalog_location, create=True) as catalog:
        for dag, run in [("quiet", "q"), *(("busy", str(number)) for number in range(5))]:
            catalog.history.record(Activity("check", TaskRun(dag, "task", run), NOW, {}), keep=2)
        assert [activity.task.run_id for activity in catalog.history.activity()] == ["4", "3", "q"]
        assert [activity.task.run_id for activity in catalog.history.activity(dag_ids=["quiet"])] == ["q"]
        assert catalog.history.activity(dag_ids=[]) == catalog.history.activity("load") == []


def test_rejections_are_stored_once_and_bounded(catalog_location, monkeypatch):
    monkeypatch.setattr(history, "MAX_REJECTIONS", 2)
    with Catalog(catalog_location, create=True) as catalog:
        catalog.history.reject(RejectedEvent(position, "\0{", "not-json", "why", NOW) for position in "abcc")
        assert [rejection.position for rejection in catalog.history.rejections()] == ["c", "b"]


def test_many_rejections_take_few_statements_and_keep_their_order(catalog_location):
    many = [RejectedEvent(str(line), "junk", "bad-json", "why", NOW) for line in range(3000)]
    with Catalog(catalog_location, create=True) as catalog:
        catalog.history.reject(many[:2000])
        catalog.history.reject(many[1000:])
        assert catalog.history.rejections() == many[::-1]
        assert catalog.database.writes < 10
