"""Applies the rules of the user's backend to a file's rows, before any is stored."""

from collections.abc import Iterable, Iterator

from airflow_lineage_provider.ingest.csv.resolve.rows import Read
from airflow_lineage_provider.ingest.result import IngestResult, advice
from airflow_lineage_provider.validation import Policy
from airflow_lineage_provider.validation.backends import findings_to_send


def fit_for_backend(rows: Iterable[Read], policy: Policy | None, result: IngestResult) -> Iterator[Read]:
    """The rows that break no rule. A warning is given for the first row of its kind in each namespace."""
    # Atlan's rules are those of its OpenLineage connector, and not of its own API.
    if not (policy and policy.backend) or (policy.backend == "atlan" and result.in_target):
        yield from rows
        return
    warned = set()
    for row, *options in rows:
        errors = len(result.errors)
        ends = zip((row.source, row.target), (row.source_column, row.target_column), options, strict=True)
        for ref, column, (endpoint, _) in ends:
            facets = details.facets if (details := endpoint.details(ref)) else None
            for finding in findings_to_send(ref, filter(None, [column]), policy, facets):
                if finding.severity == "error":
                    result.error(row.line, None, advice(finding), finding.code)
                elif (finding.code, ref.namespace) not in warned:
                    warned.add((finding.code, ref.namespace))
                    result.warn(row.line, None, advice(finding), finding.code)
        if len(result.errors) == errors:
            yield row, options[0], options[1]
