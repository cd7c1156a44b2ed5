import pytest
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider import Policy, datasets
from airflow_lineage_provider.compat import DAG, BaseOperator
from airflow_lineage_provider.testing import assert_valid_lineage


def dag_with(*outlets):
    return BaseOperator(task_id="load", dag=DAG("orders"), outlets=list(outlets)).dag


def test_templates_and_placeholders_pass_even_when_strict():
    outlets = datasets.s3(bucket="lake", key="{{ ds }}"), datasets.from_connection("shop", "public.orders")
    assert_valid_lineage(dag_with(*outlets), strict=True)


def test_an_error_fails_with_its_place_and_fix_and_no_credential():
    with pytest.raises(
        AssertionError, match=r"orders.load  outlets\[0\]\n  error  credentials .*\n  fix"
    ) as raised:
        assert_valid_lineage(dag_with(Dataset("postgres://a:hunter2@db:5432", "shop.public.orders")))
    assert "hunter2" not in str(raised.value)


def test_warnings_and_split_identities_fail_only_when_strict():
    dag = dag_with(
        Dataset("postgres://db:5432", "shop.public.orders"), Dataset("postgres://db", "shop.public.orders")
    )
    assert_valid_lineage(dag)
    with pytest.raises(AssertionError, match="split-identity"):
        assert_valid_lineage(dag, strict=True)


def test_a_policy_excuses_a_code():
    assert_valid_lineage(dag_with(Dataset("postgres://db:5432", "")), policy=Policy(ignore={"empty-name"}))


def test_a_file_that_cannot_be_imported_fails(tmp_path):
    (tmp_path / "broken.py").write_text("# airflow dag\n1 / 0")
    with pytest.raises(AssertionError, match=r"broken.py:2  cannot be imported: ZeroDivisionError"):
        assert_valid_lineage(tmp_path)


def test_a_folder_without_dags_fails_so_that_a_typo_cannot_pass(tmp_path):
    with pytest.raises(AssertionError, match="holds no DAG"):
        assert_valid_lineage(tmp_path)


def test_an_uncalled_dag_function_is_refused():
    with pytest.raises(TypeError, match="Call a @dag function first"):
        assert_valid_lineage(lambda: None)
