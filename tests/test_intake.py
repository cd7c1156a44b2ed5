from hypothesis import given
from hypothesis import strategies as st

from airflow_lineage_provider.intake import Intake
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.validation import Policy
from airflow_lineage_provider.validation.engine.identity import validate_name
from tests.support.stores import STORES, example

NAMESPACES = [
    *(example(store).namespace for store in STORES),
    "default",
    "s3://lake/raw",
    "postgres://db:5432/a",
]


@given(
    st.sampled_from(NAMESPACES),
    st.from_regex(r"[aB_1-]{1,3}([./=][aB_2]{1,3}|/2025-03-01){0,3}", fullmatch=True),
    st.booleans(),
)
def test_the_shortcut_for_plain_names_agrees_with_repair(namespace, name, trim):
    policy = Policy(trim_partitions=trim)
    assert (
        Intake(policy).normalise(DatasetId(namespace, name))
        == validate_name(namespace, name, policy).repaired
    )
