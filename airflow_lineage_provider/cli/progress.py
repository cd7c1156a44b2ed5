"""Shows a long job's progress on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from airflow_lineage_provider.progress import Progress, logged_progress, no_progress


@contextmanager
def progress_display(*, logs: bool = True) -> Iterator[Progress]:
    """A bar in a terminal, and anywhere else periodic lines, if it `logs`."""
    if not sys.stderr.isatty():
        yield logged_progress() if logs else no_progress
        return

    from rich import progress as bars
    from rich.console import Console

    columns = (bars.TextColumn("{task.description}"), bars.BarColumn(), bars.MofNCompleteColumn())
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as display:
        tasks: dict[str, bars.TaskID] = {}

        def progress(step: str, done: int, total: int | None) -> None:
            if step not in tasks:
                tasks[step] = display.add_task(step, total=total)
            display.update(tasks[step], completed=done, total=total)

        yield progress
