"""The findings of recorded runs."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from airflow_lineage_provider.model import DatasetId, FindingRecord, Job, Json, Location
from airflow_lineage_provider.model.json import dataset_json, finding_json, time_json
from airflow_lineage_provider.report.terminal import count, line

STYLES = {"error": "red", "warning": "yellow", "fix": "green", "linked": "green"}

Found = Sequence[tuple[Job, FindingRecord]]


def document(found: Found) -> Json:
    return {
        "findings": [
            {
                **finding_json(record.finding),
                "job": job.name,
                "dag": job.dag,
                "task": job.task,
                "owners": list(job.owners),
                **dataset_json(record.finding.dataset or DatasetId("", "")),
                "place": (record.finding.location or Location()).position,
                "repaired": record.finding.repaired,
                "first_seen": time_json(record.first_seen),
                "last_seen": time_json(record.last_seen),
                "count": record.count,
                "closed_at": record.closed_at and time_json(record.closed_at),
            }
            for job, record in found
        ]
    }


def lines(found: Found, recorded_jobs: int) -> Iterator[Text]:
    for job, record in found:
        finding = record.finding
        yield line((f"{job.name}  {finding.location}", "bold"), f"  {', '.join(job.owners) or 'no owner'}")
        yield row(finding.severity, f"{finding.code}  {finding.message}")
        yield row("fix", finding.fix)
        yield row("seen", _history(record))
        yield line()
    if not recorded_jobs:
        yield line("No run has been recorded here, so nothing is known. See [lineage_provider] record.")
    else:
        errors = sum(record.finding.severity == "error" for _, record in found)
        totals = f"{count(errors, 'error')} and {count(len(found) - errors, 'warning')}"
        yield line(f"{totals} found. The catalog has runs of {count(recorded_jobs, 'job')}.")


def row(label: str, text: str) -> Text:
    return line("  ", (f"{label:<7}", STYLES.get(label, "dim")), f"  {text}")


def _history(record: FindingRecord) -> str:
    times = dict.fromkeys(f"{at:%Y-%m-%d %H:%M}" for at in (record.first_seen, record.last_seen))
    repaired = "; repaired in the event" if record.finding.repaired else ""
    closed = f"; closed {record.closed_at:%Y-%m-%d %H:%M} UTC" if record.closed_at else ""
    return f"in {count(record.count, 'run')}, {' to '.join(times)} UTC{repaired}{closed}"
