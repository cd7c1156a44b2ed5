"""Turns a file's bytes into text. Every reader of text does it here, and none guesses a code page."""

import io
import json
import re
from pathlib import Path
from typing import IO

from airflow_lineage_provider.errors import LineageError

_BAD_BYTE = re.compile("[\udc80-\udcff]")


def open_text(stream: IO[bytes], encoding: str | None = None) -> io.TextIOWrapper:
    """The text of a seekable stream in this encoding, or else in UTF-8, UTF-16 or UTF-32.

    `bad_byte` finds where it is not such text. Damage that cannot be kept for that raises UnicodeError.
    """
    stream.seek(0)
    opening = stream.read(4)
    encoding = encoding or json.detect_encoding(opening)
    mark = "\ufeff".encode(encoding, "ignore")
    stream.seek(len(mark) if opening.startswith(mark) else 0)
    return io.TextIOWrapper(stream, encoding, "surrogateescape")


def bad_byte(text: str) -> re.Match[str] | None:
    return None if text.isascii() else _BAD_BYTE.search(text)


def decoded(data: bytes, name: object, limit: int = -1) -> str:
    """The text of a file's bytes, up to a limit in characters."""
    try:
        text = open_text(io.BytesIO(data)).read(limit)
    except UnicodeError:
        raise LineageError(f"{name} is not text. Save it as UTF-8.") from None
    if found := bad_byte(text):
        line = text.count("\n", 0, found.start()) + 1
        raise LineageError(f"{name}: line {line} is not UTF-8. Save the file as UTF-8.")
    return text


def read_text(path: str | Path) -> str:
    """The whole of a small file."""
    try:
        return decoded(Path(path).read_bytes(), path)
    except OSError as error:
        raise LineageError(f"{path} cannot be read: {error.strerror}.") from None
