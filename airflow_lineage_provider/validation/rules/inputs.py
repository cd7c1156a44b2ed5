"""The rules about a whole input, which the readers of event files and of DAG files apply."""

from airflow_lineage_provider.validation.engine.registry import rule

NOT_AN_EVENT = rule(
    "not-an-event",
    "error",
    "An entry of an events file is neither an event nor a dataset.",
    bad="`[1, 2, 3]`",
    good="an OpenLineage event",
)
DAG_IMPORT_FAILED = rule(
    "dag-import-failed",
    "error",
    "A DAG file cannot be imported, so its tasks were not checked.",
    bad="a file that raises `ImportError`",
    good="a file that Airflow can import",
)
STAND_IN_USED = rule(
    "stand-in",
    "warning",
    "A DAG file asks for something that cannot be had here, so what comes from it was not checked.",
    bad="`Variable.get('bucket')`, with no such Variable",
    good="the same, with `AIRFLOW_VAR_BUCKET` set",
)
BAD_OPTION = rule(
    "bad-option",
    "warning",
    "An option or a `lineage_mode` cannot be read, and is ignored.",
    bad="`lineage_mode:strict`",
    good="`lineage_mode:block`",
)
NOTHING_TO_CHECK = rule(
    "nothing-to-check",
    "warning",
    "A file holds no event, or a folder holds no DAG.",
    bad="an empty file",
    good="a file of events",
)
