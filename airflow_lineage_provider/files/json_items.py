"""Streams the items of a file that holds one JSON value, an array or JSON Lines, and survives bad ones."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import msgspec

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.text import open_text

MAX_DEPTH = 100
MAX_SIZE = 16_000_000
"""In characters, for one item. At least this much of the file is held ahead of the next item."""

# Files that were joined have byte order marks between their items.
_GAP = re.compile(r"[\s,\ufeff]*+")
# Unlike a log line such as "[INFO] started".
_ARRAY = re.compile(r'\[(?=\s*+(?:[\]{"]|\[(?!\[)|(?:null|true|false|-?[\d.]++)\s*+[,\]]))')
_MALFORMED = re.compile(r"JSON is malformed: (.*) \(byte (\d+)\)")
_NOT_TEXT = "holds bytes that are not text. Save it as UTF-8."
_TOO_DEEP = f"This is nested more than {MAX_DEPTH} levels deep."
# Only this decoder can say where a value ends.
_decode_from = json.JSONDecoder().raw_decode


class Item(msgspec.Struct, frozen=True):
    line: int
    text: str
    value: Any = None
    error: str | None = None
    """Why there is no value. It never quotes the text, which may hold secrets."""


def read_items(path: str | Path) -> Iterator[Item]:
    """Each value of the file, and each element in place of an array. `-` is standard input."""
    try:
        with Path("/dev/stdin" if path == "-" else path).open("rb") as file:
            data = file if file.seekable() else io.BytesIO(file.read())
            yield from _Reader(open_text(data))
    except OSError as error:
        raise LineageError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise LineageError(f"{path} {_NOT_TEXT}") from None


def parse_bytes(data: bytes) -> Item:
    """One JSON value, in any encoding that a file may have."""
    try:
        return parse_item(open_text(io.BytesIO(data)).read())
    except UnicodeError:
        return Item(1, repr(data), error=f"This {_NOT_TEXT}")


def parse_item(text: str, line: int = 1) -> Item:
    """One JSON value, which starts on `line`."""
    try:
        value = msgspec.json.decode(text)
    except UnicodeError:
        return Item(line, _printable(text), error=f"This {_NOT_TEXT}")
    except RecursionError:
        return Item(line, text, error=_TOO_DEEP)
    except msgspec.DecodeError as error:
        problem = "it ends too early" if "truncated" in str(error) else "it holds a value that cannot be read"
        if found := _MALFORMED.match(str(error)):
            at = line + text.encode().count(b"\n", 0, int(found[2]))
            problem = f"{found[1]} on line {at}" if "\n" in text else found[1]
        return Item(line, text, error=f"This is not valid JSON: {problem}.")
    if text.count("{") + text.count("[") > MAX_DEPTH and is_deeper(value, MAX_DEPTH):
        return Item(line, text, error=_TOO_DEEP)
    return Item(line, text, value)


def is_deeper(value: object, depth: int) -> bool:
    """A parser goes as deep as the stack lets it, which leaves none for what reads the result."""
    level: list[Any] = [value]
    for _ in range(depth + 1):
        if not (holders := [each for each in level if isinstance(each, dict | list)]):
            return False
        level = [item for each in holders for item in (each.values() if isinstance(each, dict) else each)]
    return True


def _length_of_value(text: str, start: int) -> int:
    """`MAX_SIZE` if it is broken. The decoder gets a slice, as its errors count the lines before them."""
    size = 8192
    while True:
        try:
            length = reached = _decode_from(text[start : start + size])[1]
        except json.JSONDecodeError as error:
            length, reached = MAX_SIZE, size if error.msg.startswith("Unterminated") else error.pos
        except (ValueError, RecursionError):
            return MAX_SIZE
        # Near the end of the slice, a word or an escape may only have been cut.
        if reached < size - 16 or start + size >= len(text):
            return length
        size *= 8


def _printable(text: str) -> str:
    """With a `?` for each damaged byte, so that it can be stored."""
    return text.encode(errors="replace").decode()


class _Reader:
    def __init__(self, stream: IO[str]) -> None:
        self._stream, self._text, self._at, self._line = stream, "", 0, 1
        self._more, self._in_array, self._one_a_line = True, False, False
        self._tried_line = 0

    def __iter__(self) -> Iterator[Item]:
        item = None
        while self._skip_gap():
            if self._text[self._at] == "]" if self._in_array else _ARRAY.match(self._text, self._at):
                self._in_array = not self._in_array
                self._move(self._at + 1)
            else:
                yield (item := self._next_item())
        if self._in_array and not (item and item.error):
            yield Item(self._line, "", error="This is not valid JSON: the file ends inside an array.")

    def _next_item(self) -> Item:
        text, start = self._text, self._at
        # A line of many objects is tried as one item only once.
        is_tried = self._tried_line == self._line and text[start] == "{"
        self._tried_line = self._line
        if not (self._in_array or is_tried) and (end := text.find("\n", start, start + MAX_SIZE)) > 0:
            item = self._parse(end)
            self._one_a_line |= text[start] == "{" and not item.error
            if not item.error or (self._one_a_line and text[start + 1] != "\n") or text[start] not in "{[":
                self._at += len(item.text)
                return item
        length = _length_of_value(text, start)
        return self._take(self._parse(start + length)) if length < MAX_SIZE else self._broken_item()

    def _broken_item(self) -> Item:
        """Its brackets cannot be trusted, so the layout says where the next item starts."""
        text, start, line = self._text, self._at, self._line
        before = text[max(0, start - 200) : start].rpartition("\n")[2]
        indent = len(before) - len(before.lstrip(" \t[,"))
        on_this_line = r"|(?<=\}), ?(?=\{)" if self._in_array and text[start + 1 : start + 2] != "\n" else ""
        boundary = re.compile(rf'\n[ \t]{{0,{indent}}}+[^\s"\]}}]{on_this_line}')
        if not self._in_array and (self._one_a_line or text[start] not in "{["):
            boundary = re.compile("\n")
        found = boundary.search(text, start)
        end = found.start() if found else len(text)
        if end - start < MAX_SIZE:
            return self._take(self._parse(end))
        self._move(end)
        while self._at == len(self._text) and self._fill():
            found = boundary.search(self._text)
            self._move(found.start() if found else len(self._text))
        beginning = _printable(text[start : start + 1000])
        return Item(line, beginning, error=f"This is longer than {MAX_SIZE:,} characters.")

    def _parse(self, end: int) -> Item:
        return parse_item(self._text[self._at : end].rstrip(" \t\n") or self._text[self._at], self._line)

    def _take(self, item: Item) -> Item:
        self._move(self._at + len(item.text))
        return item

    def _skip_gap(self) -> bool:
        """Move to the next item or bracket, if there is one."""
        while True:
            gap = _GAP.match(self._text, self._at)
            self._move(gap.end() if gap else self._at)
            if not self._fill():
                return self._at < len(self._text)

    def _move(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _fill(self) -> bool:
        if not self._more or len(self._text) - self._at >= MAX_SIZE:
            return False
        block = self._stream.read(MAX_SIZE)
        self._text, self._at, self._more = self._text[self._at :] + block, 0, bool(block)
        return self._more
