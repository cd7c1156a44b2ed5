"""Turns a file's bytes into text. Every reader of text does it here."""

import codecs
import io
import json
from collections.abc import Callable
from typing import IO

from bs4.dammit import UnicodeDammit

_SAMPLE = 1 << 18
_NOT_ASCII = bytes(range(128, 256))


def open_text(
    stream: IO[bytes], warn: Callable[[str], None] = lambda message: None, encoding: str | None = None
) -> io.TextIOWrapper:
    """The text of a seekable stream in this encoding, or else in UTF-8, UTF-16, UTF-32 or Windows-1252.

    A bad byte raises UnicodeError.
    """
    if encoding:
        stream.seek(0)
        return io.TextIOWrapper(stream, "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding)
    sample = _sample(stream)
    # It takes the first encoding that fits. A statistical detector reads some valid UTF-8 as Windows-1252.
    found = UnicodeDammit(sample, user_encodings=[json.detect_encoding(sample), "cp1252"])
    stream.seek(len(sample) - len(found.markup))  # past any byte order mark
    encoding = found.original_encoding or "utf-8"
    if not encoding.lower().startswith("utf"):
        warn(f"The file is not UTF-8, so it is read as {encoding}. If names look wrong, save it as UTF-8.")
    return io.TextIOWrapper(stream, encoding)


def _sample(stream: IO[bytes]) -> bytes:
    """The first block that is not plain ASCII, cut between two characters. The file may not fit in memory."""
    stream.seek(0)
    blocks = iter(lambda: stream.read(_SAMPLE), b"")
    block = next((block for block in blocks if not block.isascii() or b"\0" in block), b"ASCII")
    while (len(block) % 4 or block[-1:] in _NOT_ASCII) and (more := stream.read(1)):
        block += more
    # UTF-16 that was cut short must fail where it ends, and not be taken for something else.
    return block[: len(block) // 4 * 4] if b"\0" in block else block
