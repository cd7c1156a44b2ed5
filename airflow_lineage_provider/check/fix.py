"""Writes repaired events to another file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from airflow_lineage_provider.check.events import is_event
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.atomic import replacing
from airflow_lineage_provider.model import Json
from airflow_lineage_provider.redaction import redact_tree
from airflow_lineage_provider.validation import Policy, repair_json
from airflow_lineage_provider.validation.rules.events import SIDES


@contextmanager
def fixed_file(path: Path, sources: Sequence[str], policy: Policy) -> Iterator[Callable[[Json], None]]:
    """A function that writes one repaired event or dataset, as a line of JSON."""
    if path.exists() and any(Path(source).exists() and path.samefile(source) for source in sources):
        raise LineageError(f"{path} is being checked. Write the repaired events to another file.")
    with replacing(path) as file:

        def write(value: Json) -> None:
            file.write(msgspec.json.encode(redact_tree(_repaired(value, policy))) + b"\n")

        yield write


def _repaired(value: Json, policy: Policy) -> object:
    if not is_event(value):
        return repair_json(value, policy)
    event = dict(value)
    if "dataset" in event:
        event["dataset"] = repair_json(event["dataset"], policy)
    for side in SIDES:
        if isinstance(event.get(side), list):
            event[side] = [repair_json(dataset, policy) for dataset in event[side]]
    return event
