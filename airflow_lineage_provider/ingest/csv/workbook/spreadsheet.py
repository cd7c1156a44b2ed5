"""What every workbook that we write shares. Above all, a user's text stays text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.comments import Comment
from openpyxl.styles import Alignment, Font, PatternFill

from airflow_lineage_provider.ingest.csv.read.cells import KEPT

MAX_ROWS = 1_048_576
MAX_CELL_CHARACTERS = 32_767
AUTHOR = "airflow-lineage"
SIGNATURE = f"\n({AUTHOR})"
TEXT_FORMAT = "@"
WRAPPED = Alignment(wrap_text=True, vertical="top")
BOLD = Font("Calibri", 11, bold=True)
BOLD_WHITE = Font("Calibri", 11, bold=True, color="FFFFFFFF")

# XML cannot hold these characters. A workbook writes each as _xHHHH_, and so must escape that form too.
_TO_ESCAPE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@contextmanager
def closed_on_error(book: Workbook) -> Iterator[Workbook]:
    """A sheet that is left half written prints a traceback when it is collected."""
    try:
        yield book
    except BaseException:
        for sheet in book.worksheets:
            with suppress(Exception):
                sheet.close()
        raise


def fill(colour: str) -> PatternFill:
    return PatternFill("solid", fgColor=f"FF{colour}")


def put_text(cell: Any, text: str) -> Any:
    """Set a cell to this text, even if it starts with `=`. Editing it will not make a formula or a date."""
    text = _escaped(text)
    cell.value = (text if len(text) <= MAX_CELL_CHARACTERS else KEPT) or None
    if text:
        cell.data_type = "s"
    cell.number_format = TEXT_FORMAT
    return cell


def text_cell(sheet: Any, text: str, **style: Any) -> Any:
    """A cell to append to the sheet."""
    cell = put_text(WriteOnlyCell(sheet), text)
    for name, value in style.items():
        setattr(cell, name, value)
    return cell


def height(text: str, width: int) -> int:
    """The points that a row needs for this wrapped text. Not every program works that out on opening."""
    lines = sum(len(line) // (width * 9 // 10) + 1 for line in text.split("\n"))
    return min(15 * lines + 2, 409)


def note(text: str, *, signed: bool = False) -> Comment:
    """A note is signed in its text, since LibreOffice drops its author."""
    text = _escaped(text[:2000]) + (SIGNATURE if signed else "")
    return Comment(text, AUTHOR, height=50 + 20 * (len(text) // 45 + text.count("\n")), width=360)


def _escaped(text: str) -> str:
    return _TO_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
