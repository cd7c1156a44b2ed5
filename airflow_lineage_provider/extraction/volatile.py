"""Takes out of a text what differs between two readings of the same code: folders, times and random IDs."""

import random
import re
import tempfile
import time
import uuid
from collections.abc import Callable
from datetime import date, timedelta
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any

from more_itertools import takewhile_inclusive

_MADE_UP = r" at 0x[\da-f]+|unusual_prefix_[\da-f]{40}|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d\.(?!0+\b)\d+"
"""An address in memory, the module of a DAG file, and a moment that nobody would write by hand."""
_DAYS = ("%Y{0}%m{0}%d", "%d{0}%m{0}%Y", "%m{0}%d{0}%Y")
_TIME_OF_DAY = r"(?:[-T_ ]?\d\d(?:[-_:.]?\d\d){0,2}(?:[._]?\d+)?)?"
_PART_OF_ID = re.compile(r"[\da-f][\da-f-]{3,}", re.IGNORECASE)
_EPOCH_STEP = 100_000

_roots: tuple[str, str] | None = None
_ids: list[str] = []


def watch(root: Path, other_root: Path | None) -> None:
    """Call it before each DAG file is imported. `other_root` is the version that it is compared with."""
    global _roots
    _roots = (str(root), str(other_root)) if other_root else None
    _ids.clear()
    random.seed(0)
    for name in ("uuid1", "uuid4"):
        if not hasattr(make := getattr(uuid, name), "__wrapped__"):
            setattr(uuid, name, _noting(make))


def _noting(make: Callable[..., uuid.UUID]) -> Callable[..., uuid.UUID]:
    """An ID that an author wrote, such as that of another tool's job, looks the same and does count."""

    @wraps(make)
    def note(*args: Any, **kwargs: Any) -> uuid.UUID:
        made = make(*args, **kwargs)
        _ids.extend((str(made), made.hex))
        return made

    return note


def steady(text: str, dag_file: str, source: Callable[[], str]) -> str:
    """`source` gives the code of the DAG file. A folder that it spells out is the same everywhere."""
    if _roots and _roots[1] in text:
        # One version may lie inside the other.
        either = "|".join(map(re.escape, sorted(_roots, key=len, reverse=True)))
        text = re.sub(rf"(?:{either})(?![\w.-])", _roots[0].replace("\\", r"\\"), text)
    for folder in _folders(dag_file):
        if folder in text and (_roots or folder not in source()):
            text = re.sub(rf"(?<![\w.-]){re.escape(folder)}(?![\w.-])", "", text)
    if _ids:
        text = _PART_OF_ID.sub(_without_id, text)
    return _of_the_moment(date.today(), int(time.time()) // _EPOCH_STEP).sub("", text)  # noqa: DTZ011


def _without_id(found: re.Match[str]) -> str:
    """A name often has only the start of one, and the word before it may end in a letter from a to f."""
    text = found[0].lower()
    for each in _ids:
        if (start := text.find(each[:6])) >= 0:
            size = next(size for size in range(len(each), 0, -1) if text.startswith(each[:size], start))
            text = text[:start] + text[start + size :]
    return text if len(text) < len(found[0]) else found[0]


@lru_cache(maxsize=64)
def _folders(dag_file: str) -> list[str]:
    """Those above the file, up to the top of its repository. The nearest is first."""
    above = takewhile_inclusive(lambda each: not (each / ".git").exists(), Path(dag_file).parents[:-1])
    return [str(each) for each in above if str(each) != tempfile.gettempdir()]


@lru_cache(maxsize=1)
def _of_the_moment(today: date, epoch: int) -> re.Pattern[str]:
    """In another time zone, it may be yesterday or tomorrow."""
    days = (today + timedelta(offset) for offset in (-1, 0, 1))
    dates = "|".join(day.strftime(form.format("[-/_.]?")) for day in days for form in _DAYS)
    seconds = "|".join(str(epoch + offset) for offset in (-1, 0, 1))
    scratch = rf"{re.escape(tempfile.gettempdir())}/[\w.-]*tmp\w{{8}}"
    now = rf"(?<!\d)(?=\d)(?:(?:{dates}){_TIME_OF_DAY}|(?:{seconds})\d{{5}}(?:\d{{3}})*(?:\.\d+)?)(?!\d)"
    return re.compile(f"{_MADE_UP}|{scratch}|{now}")
