"""Turns a file's bytes into text. Every reader of text does it here."""

import io
import json
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import IO

from bs4.dammit import UnicodeDammit

from airflow_lineage_provider.errors import LineageError

_LONGEST_SAMPLE = 1 << 20


def open_text(
    stream: IO[bytes],
    warn: Callable[[str], None] = lambda message: None,
    encoding: str | None = None,
    errors: str = "strict",
) -> io.TextIOWrapper:
    """The text of a seekable stream in this encoding, or else in UTF-8, UTF-16, UTF-32 or Windows-1252.

    A bad byte raises UnicodeError. A reader that can report the one item passes `errors="surrogateescape"`.
    """
    stream.seek(0)
    opening = stream.read(4)
    # Beautiful Soup 4.12 takes UTF-32 for UTF-16, so it is asked only about text in single bytes.
    if not encoding and (encoding := json.detect_encoding(opening)) == "utf-8":
        # It takes the first that fits. A statistical detector reads some valid UTF-8 as Windows-1252.
        found = UnicodeDammit(_sample(stream), user_encodings=["utf-8", "cp1252", "latin-1"])
        if (encoding := str(found.original_encoding)) != "utf-8":
            warn(
                f"The file is not UTF-8, so it is read as {encoding}. If names look wrong, save it as UTF-8."
            )
    mark = "\ufeff".encode(encoding, "ignore")
    stream.seek(len(mark) if opening.startswith(mark) else 0)
    return io.TextIOWrapper(stream, encoding, errors)


def _sample(stream: IO[bytes]) -> bytes:
    """The first line that is not plain ASCII, since the whole file may not fit in memory."""
    stream.seek(0)
    lines = iter(lambda: stream.readline(_LONGEST_SAMPLE), b"")
    line = next((line for line in lines if not line.isascii()), b"")
    # The limit may have cut a character in two.
    rest = stream.read(3) if len(line) == _LONGEST_SAMPLE else b""
    return b"ASCII " + line + bytes(takewhile(range(0x80, 0xC0).__contains__, rest))


def read_text(path: str | Path) -> str:
    """The whole of a small file."""
    try:
        return open_text(io.BytesIO(Path(path).read_bytes())).read()
    except OSError as error:
        raise LineageError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise LineageError(f"{path} is not text. Save it as UTF-8.") from None
