"""The datasets that Airflow's own extractors and hooks report while a task runs."""

from airflow_lineage_provider import gaps
from airflow_lineage_provider.extraction.reading import TaskReading
from airflow_lineage_provider.model import SIDES, KnownBy, Location
from airflow_lineage_provider.validation.rules.columns import EXTRACTION_ERROR, check_extraction


def add_reported(reading: TaskReading, known_by: KnownBy = "run") -> None:
    """Raises OutOfTimeError."""
    reported, reading.reported = reading.reported, None
    if reported is None:
        return
    for side in SIDES:
        for index, dataset in enumerate(getattr(reported, side)):
            reported.budget.check()
            reading.datasets.append(reading.validator.found(dataset, f"{side}[{index}]", side, known_by))
    # The SQL's own tables have taken the place of those that Airflow could not read.
    is_repaired = known_by == "sql" and reading.has_all_tables
    failures = check_extraction(reported.run_facets, reading.options.policy)
    reading.problems += (each.at(Location(position="sql"), repaired=is_repaired) for each in failures)
    if reported.failure:
        message = f"its lineage method raised {reported.failure}, so Airflow reported none of what it knows"
        fix = "mend the method, or declare the datasets; a task that defers forgets what execute() has set"
        found = reading.options.policy.finding(EXTRACTION_ERROR, message, fix)
        reading.problems += (each.at(Location(position="operator")) for each in found)
        if not is_repaired:
            reading.gaps.append(gaps.UNKNOWN_OPERATOR.gap(message, fix=fix))
