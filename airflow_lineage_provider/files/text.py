"""Turns a file's bytes into text. Every reader of text does it here."""

import codecs
import io
import json
import re
from collections import Counter
from collections.abc import Callable
from itertools import islice
from typing import IO

from bs4.dammit import UnicodeDammit

_BLOCK = 1 << 18
_CHARACTER = re.compile(rb"[\x80-\xff][\x80-\xbf]{0,3}")
_CHARACTERS_COUNTED = 10_000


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
    if not encoding and (encoding := json.detect_encoding(stream.read(4))) == "utf-8":
        # It takes the first that fits. A statistical detector reads some valid UTF-8 as Windows-1252.
        found = UnicodeDammit(_sample(stream), user_encodings=["utf-8", "cp1252", "latin-1"])
        if (encoding := str(found.original_encoding)) != "utf-8":
            warn(
                f"The file is not UTF-8, so it is read as {encoding}. If names look wrong, save it as UTF-8."
            )
    stream.seek(0)
    return io.TextIOWrapper(
        stream, "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding, errors
    )


def _sample(stream: IO[bytes]) -> bytes:
    """The file's commonest character outside ASCII, so that a damaged byte does not speak for the rest."""
    stream.seek(0)
    blocks = iter(lambda: stream.read(_BLOCK) + stream.readline(_BLOCK), b"")
    found = (each for block in blocks if not block.isascii() for each in _CHARACTER.findall(block))
    counts = Counter(islice(found, _CHARACTERS_COUNTED))
    return b"ASCII " + max(counts, key=lambda each: counts[each] * len(each), default=b"")
