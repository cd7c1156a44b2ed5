import json

import pytest
from openlineage.client.facet_v2 import schema_dataset

from airflow_lineage_provider import datasets
from airflow_lineage_provider.compat import find
from airflow_lineage_provider.compat.xcom import read_datasets_from_xcom
from airflow_lineage_provider.extraction import Context, extract
from tests.listener.test_modes import findings
from tests.support.spec import names

INHERITED = ("s3://lake", "by/first")


@pytest.fixture(scope="module")
def run(run_dag):
    return run_dag("indirect")


def read(task_id):
    from tests.listener.dags import indirect

    return extract(indirect.dag.task_dict[task_id], Context(indirect.dag))


def test_a_lineage_method_that_raises_is_a_finding(run):
    event = run.event("deferred", "COMPLETE")
    assert [code for _, code, _ in findings(event)] == ["extraction-error"]
    assert (run.states["deferred"], names(event["inputs"])) == ("success", [("s3://lake", "raw")])


@pytest.mark.airflow2
@pytest.mark.parametrize("task_id", ["auto", "named"])
def test_a_task_inherits_a_builders_outlet_in_a_run_and_in_its_file(run, task_id):
    event = run.event(task_id, "COMPLETE")
    assert names(event["inputs"]) == [INHERITED] == [tuple(each) for each in read(task_id).job.inputs]
    assert event["inputs"] == run.event("first", "COMPLETE")["outputs"]


@pytest.mark.airflow2
def test_the_inlets_of_an_empty_task_are_dropped_by_airflow():
    lineage = read("empty")
    assert ([each.code for each in lineage.findings], lineage.job.inputs) == (["dropped-by-airflow"], ())


@pytest.mark.airflow2
def test_xcom_builds_nothing_but_datasets(monkeypatch):
    module = find("airflow.utils.json")
    monkeypatch.setattr(module.XComDecoder, "decode", module.XComDecoder.decode)
    read_datasets_from_xcom()
    dataset = datasets.s3(bucket="lake", key="raw", fields=["id"])
    other = {"__classname__": "fractions.Fraction", "__version__": 0, "__data__": {"numerator": 1}}
    encoded = json.loads(json.dumps(dataset, cls=module.XComEncoder))

    def loaded(value):
        return json.loads(json.dumps(value), cls=module.XComDecoder)

    assert loaded([encoded]) == [dataset]
    assert isinstance(loaded(encoded).facets["schema"], schema_dataset.SchemaDatasetFacet)
    for outside in (other, encoded["__data__"]["facets"]["schema"]):
        with pytest.raises(ImportError, match="allow list"):
            loaded([encoded, outside])
    encoded["__data__"]["facets"]["other"] = other
    assert loaded(encoded).facets["other"] == {"numerator": 1}
