"""A command's standard output."""

import io
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO

from rich.console import Console
from rich.text import Text

from airflow_lineage_provider.api import Answer
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.report.terminal import printable


class Printer:
    """The only way to standard output. Whatever else is printed during a command goes to standard error."""

    def __init__(self, stream: TextIO) -> None:
        # With PYTHONUNBUFFERED, Python ignores a write that is cut short. A buffer writes the rest.
        if isinstance(getattr(stream, "buffer", None), io.FileIO):
            raw = io.FileIO(stream.fileno(), "w", closefd=False)
            stream = io.TextIOWrapper(io.BufferedWriter(raw), stream.encoding, stream.errors)
        self.stream = stream

    def show(self, answer: Answer, format: str) -> int:
        """Print the answer, and return the exit code."""
        if format == "json":
            self.json(answer.json())
        else:
            self.lines(answer.lines(format))
        for note in answer.notes:
            print(printable(note), file=sys.stderr)
        return int(answer.failed)

    def text(self, pieces: Iterable[str]) -> None:
        with self._whole():
            self.stream.writelines(pieces)

    def json(self, document: object) -> None:
        self.text([json.dumps(document, indent=2), "\n"])

    def lines(self, lines: Iterable[Text]) -> None:
        console = Console(file=self.stream, soft_wrap=True)
        with self._whole():
            for text in lines:
                if console.is_terminal:
                    console.print(text)
                else:
                    self.stream.write(text.plain + "\n")

    @contextmanager
    def _whole(self) -> Iterator[None]:
        try:
            yield
            self.stream.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            # Python would try again with what is left when it exits, and print a traceback.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.stream.fileno())
            raise LineageError(f"The output is incomplete: {error.strerror}.") from None
