"""Turns a file's bytes into text. Every reader of text does it here."""

import io
from collections.abc import Callable
from itertools import takewhile
from typing import IO

from bs4.dammit import UnicodeDammit

_LONGEST_SAMPLE = 1 << 20


def open_text(
    stream: IO[bytes],
    warn: Callable[[str], None] = lambda message: None,
    encoding: str | None = None,
    errors: str = "strict",
) -> io.TextIOWrapper:
    """A seekable stream's text: in this encoding, or else as its byte order mark says, in UTF-8 or in cp1252.

    A bad byte raises UnicodeError. A reader that can report the one item passes `errors="surrogateescape"`.
    """
    if not encoding:
        # It takes the first that fits. A statistical detector reads some valid UTF-8 as Windows-1252.
        found = UnicodeDammit(_sample(stream), user_encodings=["utf-8", "cp1252", "latin-1"])
        if not (encoding := str(found.original_encoding)).startswith("utf"):
            warn(
                f"The file is not UTF-8, so it is read as {encoding}. If names look wrong, save it as UTF-8."
            )
    mark = "\ufeff".encode(encoding, "ignore")
    stream.seek(0)
    stream.seek(len(mark) if stream.read(len(mark)) == mark else 0)
    return io.TextIOWrapper(stream, encoding, errors)


def _sample(stream: IO[bytes]) -> bytes:
    """The first line that is not plain ASCII, since the whole file may not fit in memory."""
    stream.seek(0)
    lines = iter(lambda: stream.readline(_LONGEST_SAMPLE), b"")
    line = next((line for line in lines if not line.isascii()), b"ASCII")
    # It must end with a whole character: in UTF-8 at the limit, and in UTF-16 at a line break.
    if len(line) == _LONGEST_SAMPLE:
        line += bytes(takewhile(range(0x80, 0xC0).__contains__, stream.read(3)))
    return line + bytes(-len(line) % 4)
