import pytest

from airflow_lineage_provider.compat import DAG, BaseOperator, Param
from airflow_lineage_provider.extraction.options import options_for


def options(dag_params=None, task_params=None, tags=()):
    dag = DAG("d", params=dag_params, tags=list(tags))
    return options_for(BaseOperator(task_id="t", dag=dag, params=task_params))


def test_a_dags_tag_sets_the_mode_of_tasks_without_the_param():
    tags = ["finance", "lineage_mode:block"]
    assert options(tags=tags).mode == "block"
    assert options(task_params={"lineage_mode": "off"}, tags=tags).mode == "off"
    assert (
        options(tags=["lineage_mode:strict"])
        .problems[0]
        .message.startswith("The tag lineage_mode of DAG 'd'")
    )


def test_a_mode_may_be_a_param_object_in_any_case():
    assert options({"lineage_mode": Param(" Block", type="string")}).mode == "block"


def test_a_dags_mistyped_mode_is_blamed_on_the_dag_alone():
    [problem] = options({"lineage_mode": "strict"}).problems
    assert problem.message.startswith("The param lineage_mode of DAG 'd' is 'strict'")


@pytest.mark.parametrize(
    ("option", "value", "mode"),
    [("mode", "loud", "warn"), ("keep_declared", "maybe", "block"), ("severities", "[", "repair")],
)
def test_a_bad_option_is_a_problem_to_log_and_no_failure(monkeypatch, option, value, mode):
    monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__MODE", "block")
    monkeypatch.setenv(f"AIRFLOW__LINEAGE_PROVIDER__{option.upper()}", value)
    found = options()
    assert (found.mode, found.keep_declared) == (mode, True)
    assert [f"[lineage_provider] {option}" in problem.message for problem in found.problems] == [True]
