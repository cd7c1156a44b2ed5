from types import SimpleNamespace
from uuid import uuid4

import pytest
from openlineage.client.event_v2 import Dataset, Job, Run
from openlineage.client.facet_v2 import sql_job
from openlineage.client.generated.documentation_dataset import DocumentationDatasetFacet
from openlineage.client.generated.schema_dataset import SchemaDatasetFacet
from openlineage.client.generated.schema_dataset import SchemaDatasetFacetFields as Field

from airflow_lineage_provider.listener.leaks import LeakSearch, redact_event
from airflow_lineage_provider.redaction import redact_tree


def test_sql_loses_its_secrets_and_nothing_else():
    sql = "SELECT * FROM dblink('postgres://etl:hunter2@db/shop') a JOIN b ON a.api_key = b.api_key"
    job = redact_tree(Job("etl", "join", {"sql": sql_job.SQLJobFacet(sql)}))
    assert job.facets["sql"].query == sql.replace("etl:hunter2@", "")


SECRET = "curl -u bob:hunter2 https://example.com"


@pytest.mark.parametrize(
    "facet",
    [
        DocumentationDatasetFacet(SECRET),
        SchemaDatasetFacet([Field("id", description=SECRET)]),
        SchemaDatasetFacet([Field("id", fields=[Field(SECRET)])]),
        SchemaDatasetFacet([{"name": SECRET}]),
    ],
)
def test_a_facet_that_the_body_adds_to_a_declared_dataset_is_searched_too(facet):
    outlet = Dataset("s3://lake", "raw", facets={"schema": SchemaDatasetFacet([Field("password", "text")])})
    event = SimpleNamespace(run=Run(str(uuid4())), job=Job("etl", "load"), inputs=[], outputs=[outlet])
    search = LeakSearch()
    search.look_ahead([outlet])
    assert not search.finds(event)
    outlet.facets["added"] = facet
    assert search.finds(event)


@pytest.mark.parametrize(
    "conf",
    [
        {"password": 12345678},
        {"credentials": {"user": "u", "value": "12345678"}},
        {"auth": ["bob", "12345678"]},
        {"args": ["--password", "12345678"]},
        {"settings": [{"name": "api_key", "value": "12345678"}]},
    ],
)
def test_whatever_stands_under_a_secrets_name_in_conf_goes(conf):
    facet = {"dagRun": {"conf": conf | {"region": "eu", "args2": ["--limit", 5]}}}
    cleaned = redact_event({"run": {"facets": {"airflowDagRun": facet}}})["run"]["facets"]["airflowDagRun"]
    assert "12345678" not in str(cleaned)
    assert (cleaned["dagRun"]["conf"]["region"], cleaned["dagRun"]["conf"]["args2"]) == ("eu", ["--limit", 5])
