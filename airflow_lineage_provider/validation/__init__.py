"""Validates a dataset against the naming spec, and repairs what has exactly one right answer."""

from typing import TYPE_CHECKING

from airflow_lineage_provider.exports import lazy_exports

if TYPE_CHECKING:
    from airflow_lineage_provider.validation.backends import backend_name
    from airflow_lineage_provider.validation.codes import RULES
    from airflow_lineage_provider.validation.engine.declared import (
        as_dataset,
        is_asset,
        repair,
        strip_credentials,
        validate,
    )
    from airflow_lineage_provider.validation.engine.identity import CREDENTIALS
    from airflow_lineage_provider.validation.engine.policy import BACKENDS, Policy
    from airflow_lineage_provider.validation.engine.registry import Rule
    from airflow_lineage_provider.validation.engine.review import (
        repair_json,
        strip_credentials_json,
        validate_json,
    )
    from airflow_lineage_provider.validation.rules.columns import check_columns
    from airflow_lineage_provider.validation.rules.events import validate_event
    from airflow_lineage_provider.validation.rules.inputs import (
        BAD_OPTION,
        DAG_IMPORT_FAILED,
        NOT_AN_EVENT,
        NOTHING_TO_CHECK,
        STAND_IN_USED,
    )
    from airflow_lineage_provider.validation.rules.links import LINK_RULES
    from airflow_lineage_provider.validation.rules.splits import split_identities
else:
    # What a task needs comes first.
    __getattr__ = lazy_exports(
        __name__,
        "engine.policy engine.declared backends rules.columns rules.inputs "
        "rules.links rules.events rules.splits codes",
    )
