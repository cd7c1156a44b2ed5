"""The keys under which the model appears in JSON output. They are public, whatever the fields are called."""

from datetime import UTC, datetime

from airflow_lineage_provider.model.dataset import DatasetId
from airflow_lineage_provider.model.finding import Finding
from airflow_lineage_provider.model.gap import Gap
from airflow_lineage_provider.model.history import Run
from airflow_lineage_provider.model.job import ColumnEdge, Job
from airflow_lineage_provider.model.tree import Json, dataset_id


def dataset_json(dataset: DatasetId) -> Json:
    return {"namespace": dataset.namespace, "name": dataset.name}


def column_json(edge: ColumnEdge) -> Json:
    optional = {
        "type": edge.type != "DIRECT" and edge.type,
        "subtype": edge.subtype,
        "description": edge.description,
    }
    return {
        "source": dataset_json(edge.source),
        "source_column": edge.source_column,
        "target": dataset_json(edge.target),
        "target_column": edge.target_column,
        **_filled(optional),
    }


def job_json(job: Job) -> Json:
    """A job's name and lineage. The other keys appear only where they have a value."""
    optional = {
        "description": job.description,
        "expression": job.sql,
        "columns": [column_json(edge) for edge in job.columns],
        "input_sql": [{"input": dataset_json(each.input), "sql": each.sql} for each in job.input_sql],
        "display_name": job.display_name,
        "team": job.team,
        "bounded_context": job.bounded_context,
        "owners": list(job.owners),
        "exempt": job.exempt,
        "has_column_gaps": job.has_column_gaps,
        "operator": job.operator,
        "known_by": list(job.known_by),
        "gaps": [gap_json(gap) for gap in job.gaps],
        "fingerprint": job.fingerprint,
        "writes": [
            dataset_json(each.dataset) | {"kind": each.kind, "columns": list(each.columns)}
            for each in job.writes
        ],
        "reads": [dataset_json(each.dataset) | {"columns": list(each.columns)} for each in job.reads],
        "silenced": list(job.silenced),
        "dataset_facets": [
            dataset_json(dataset_id(each)) | {"facets": each.facets} for each in job.dataset_facets
        ],
    }
    return {
        "name": job.name,
        "inputs": [dataset_json(dataset) for dataset in job.inputs],
        "outputs": [dataset_json(dataset) for dataset in job.outputs],
        **_filled(optional),
    }


def run_json(run: Run) -> Json:
    return {
        "id": run.id,
        "state": run.state,
        "at": time_json(run.at),
        "started_at": run.started_at and time_json(run.started_at),
        "try_number": run.try_number,
        "map_index": run.map_index,
    }


def time_json(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


def finding_json(finding: Finding) -> Json:
    return {
        "code": finding.code,
        "severity": finding.severity,
        "message": finding.message,
        "fix": finding.fix,
    }


def gap_json(gap: Gap) -> Json:
    return {"code": gap.code, "message": gap.message, "fix": gap.fix, "hides": list(gap.hides)}


def _filled(values: Json) -> Json:
    return {key: value for key, value in values.items() if value}
