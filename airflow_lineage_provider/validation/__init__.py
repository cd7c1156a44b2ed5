"""Judges a dataset against the naming spec, and repairs what has exactly one right answer."""

from airflow_lineage_provider.validation.backends import backend_name
from airflow_lineage_provider.validation.columns import check_columns
from airflow_lineage_provider.validation.declared import (
    as_dataset,
    is_asset,
    repair,
    strip_credentials,
    validate,
)
from airflow_lineage_provider.validation.events import validate_event
from airflow_lineage_provider.validation.identity import CREDENTIALS
from airflow_lineage_provider.validation.inputs import (
    BAD_OPTION,
    DAG_IMPORT_FAILED,
    NOT_AN_EVENT,
    NOTHING_TO_CHECK,
    STAND_IN_USED,
)
from airflow_lineage_provider.validation.link_rules import LINK_RULES
from airflow_lineage_provider.validation.policy import BACKENDS, Policy
from airflow_lineage_provider.validation.review import repair_json, strip_credentials_json, validate_json
from airflow_lineage_provider.validation.rules import RULES, Rule
from airflow_lineage_provider.validation.runs import OpenRuns
from airflow_lineage_provider.validation.splits import split_identities

__all__ = [
    "BACKENDS",
    "BAD_OPTION",
    "CREDENTIALS",
    "DAG_IMPORT_FAILED",
    "LINK_RULES",
    "NOTHING_TO_CHECK",
    "NOT_AN_EVENT",
    "RULES",
    "STAND_IN_USED",
    "OpenRuns",
    "Policy",
    "Rule",
    "as_dataset",
    "backend_name",
    "check_columns",
    "is_asset",
    "repair",
    "repair_json",
    "split_identities",
    "strip_credentials",
    "strip_credentials_json",
    "validate",
    "validate_event",
    "validate_json",
]
