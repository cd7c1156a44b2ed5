"""The one place that knows what a secret looks like, and takes it out."""

from airflow_lineage_provider.redaction.hints import tree_may_hold_secret
from airflow_lineage_provider.redaction.prose import MASK, mask_secrets
from airflow_lineage_provider.redaction.sql import redact_sql
from airflow_lineage_provider.redaction.text import is_secret_key, redact
from airflow_lineage_provider.redaction.values import (
    redact_job,
    redact_name,
    redact_payload,
    redact_record,
    redact_settings,
    redact_tree,
    refuse_credentials,
)
