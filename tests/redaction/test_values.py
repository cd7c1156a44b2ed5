import pytest

from airflow_lineage_provider.model import DatasetId, Job
from airflow_lineage_provider.model.job import Flow, Read, Write
from airflow_lineage_provider.redaction import redact_job, redact_tree
from airflow_lineage_provider.redaction.sql import redact_sql


@pytest.mark.parametrize(
    "text",
    [
        "UPDATE users SET password = crypt(new_pw) WHERE u.api_key = k.api_key AND user_id = 3",
        "SELECT 'it''s' FROM t WHERE secret = 1 AND login = 'bob'; SELECT 1",
        "One row a customer; key=customer_id",
    ],
)
def test_sql_and_prose_without_a_credential_are_unchanged(text):
    facets = {"sql": {"query": text}, "documentation": {"description": text}}
    assert redact_tree(facets) == facets


@pytest.mark.parametrize(
    "text",
    [
        "ALTER USER etl PASSWORD 'hunter2'",
        "CREATE USER etl IDENTIFIED BY 'hunter2'",
        "SELECT f(api_key => 'hunter2')",
        "COPY t FROM 's3://lake/t' CREDENTIALS 'aws_access_key_id=a;aws_secret_access_key=hunter2'",
        "SELECT * FROM read_csv('https://acme.blob.core.windows.net/a?sv=1&sig=hunter2')",
        "SELECT 1; SET fs.s3a.secret.key=hunter2",
        "SELECT 1 -- password=hunter2",
        "Copied from postgres://etl:hun/ter2hunter2@db/shop",
    ],
)
def test_a_credential_in_sql_or_prose_is_removed(text):
    cleaned = redact_sql(text)
    assert "hunter2" not in cleaned
    assert cleaned.startswith(text[:8])
    assert cleaned.count("'") == text.count("'")


@pytest.mark.timeout(120)
def test_a_literal_that_never_ends_does_not_stall():
    text = "\\'" * 200_000
    assert redact_sql(text) == text


def test_a_job_loses_a_credential_wherever_it_names_the_dataset():
    def job(namespace):
        table = DatasetId(namespace, "shop.public.orders")
        uses = {"writes": (Write(table, "changes"),), "reads": (Read(table, ("id",)),)}
        return Job("load", (table,), (table,), flows=(Flow((table,), (table,)),), **uses)

    assert redact_job(job("postgres://etl:hunter2@db:5432")) == job("postgres://db:5432")
