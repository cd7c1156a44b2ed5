"""A real Airflow run with other options, with a fault of ours, and with a hook point missing."""

import json
from importlib.metadata import version
from types import SimpleNamespace

import pytest

from airflow_lineage_provider.listener import LineageListener
from tests.support.spec import names


@pytest.fixture(scope="module")
def configured(run_dag):
    return run_dag(
        "configured",
        AIRFLOW__LINEAGE_PROVIDER__MODE="off",
        AIRFLOW__LINEAGE_PROVIDER__KEEP_DECLARED="False",
        AIRFLOW__LINEAGE_PROVIDER__NAMESPACE_ALIASES='{"postgres://replica:5432": "postgres://db:5432"}',
        # With it, Airflow 3.0 and 3.2 emit no event at all.
        AIRFLOW__OPENLINEAGE__INCLUDE_FULL_TASK_INFO=str(
            not version("apache-airflow").startswith(("3.0.", "3.2."))
        ),
    )


def outputs(run, task_id, event_type="COMPLETE"):
    return names(run.event(task_id, event_type)["outputs"])


def test_a_dags_mode_wins_over_the_configuration(configured):
    assert configured.states["inherits"] == "failed"
    assert outputs(configured, "inherits", "START") == outputs(configured, "inherits", "FAIL")


def test_a_tasks_mode_wins_over_its_dags(configured):
    assert outputs(configured, "overrides") == [("s3a://lake", "raw")]


def test_a_mistyped_mode_is_reported_and_ignored(configured):
    assert outputs(configured, "mistyped") == [("s3://lake", "raw")]
    assert configured.log.count("is 'strict' and is ignored") == 1


def test_the_policy_comes_from_the_configuration(configured):
    assert outputs(configured, "aliased") == [("postgres://db:5432", "shop.public.orders")]


def test_each_try_starts_from_what_the_dag_wrote(configured):
    assert outputs(configured, "retried", "FAIL") == [("s3://lake", "try1")]
    assert outputs(configured, "retried") == [("s3://lake", "try2")]


def test_without_keep_declared_an_extractor_replaces_the_outlets(configured):
    assert outputs(configured, "replaced") == [("s3://lake", "found")]


@pytest.mark.parametrize("event_type", ["START", "COMPLETE"])
def test_a_fault_of_ours_costs_neither_the_task_nor_an_event_nor_a_secret(configured, event_type):
    assert configured.xcoms["faulty"] == "ran"
    assert outputs(configured, "faulty", event_type) == [("s3://broken", "breaks"), ("postgres://db", "t")]
    assert "hunter2" not in json.dumps(configured.events)
    assert "airflow-lineage-provider failed to check the declared datasets" in configured.log
    assert "quotes hunter2" not in configured.log


@pytest.mark.parametrize("event_type", ["START", "COMPLETE"])
def test_without_the_hook_point_inlets_and_outlets_are_still_repaired(configured, event_type):
    assert outputs(configured, "unhooked", event_type) == [
        ("s3://lake", key) for key in ("raw", "uri", "asset")
    ]
    assert (configured.states["unhooked"], configured.states["unhooked_blocked"]) == ("success", "failed")


def test_a_missing_hook_point_is_logged_once(configured):
    assert configured.log.count("falls back to the finished events") == 1


def test_a_task_marked_failed_by_hand_has_no_task_to_check(caplog):
    LineageListener().on_task_instance_failed(SimpleNamespace(dag_id="d", task_id="t"))
    assert not caplog.records


@pytest.mark.parametrize(
    ("command", "key", "name"),
    [
        ("providers list", "package_name", "airflow-lineage-provider"),
        ("plugins", "name", "airflow_lineage_provider"),
    ],
)
def test_airflow_shows_the_package(airflow, command, key, name):
    output = airflow.cli(*command.split(), "--output", "json").stdout
    assert name in [entry[key] for entry in json.loads(output[output.index('[{"') :])]
