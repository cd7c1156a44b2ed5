"""Writes the workbook that an analyst fills in."""

from collections.abc import Iterable
from typing import IO, Any, NamedTuple

from openpyxl import Workbook
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.ingest.csv.read.header import SIDES
from airflow_lineage_provider.ingest.csv.workbook import spreadsheet
from airflow_lineage_provider.ingest.csv.workbook.spreadsheet import (
    BOLD,
    BOLD_WHITE,
    MAX_ROWS,
    WRAPPED,
    note,
    text_cell,
)
from airflow_lineage_provider.ingest.csv.workbook.stored_rows import Cells, StoredRows
from airflow_lineage_provider.validation import Policy


class _Column(NamedTuple):
    title: str
    colour: str
    meaning: str
    examples: tuple[str, str]


# A title, its meaning, and the examples: of a source, then of a target.
_SIDE_COLUMNS = (
    ("{}_TYPE", "Table or S3 Object. Required.", ("Table", "S3 Object"), ("Table", "Table")),
    (
        "{}_CONN",
        "Where it is. Choose a connection, or type a namespace such as postgres://db:5432. Required.",
        ("warehouse", "s3://lake"),
        ("warehouse", "warehouse"),
    ),
    ("{}_DB", "A table's database.", ("shop", ""), ("shop", "shop")),
    ("{}_SCHEMA", "A table's schema.", ("public", ""), ("mart", "public")),
    ("{}_TABLE", "A table's name, or schema.table.", ("orders", ""), ("revenue", "orders")),
    (
        "{}_COLUMN",
        "For column lineage, fill in both columns, and give each pair of columns a row.",
        ("amount", ""),
        ("total", ""),
    ),
    ("{}_BUCKET", "An S3 object's bucket.", ("", "lake"), ("", "")),
    ("{}_KEY", "An S3 object's key, or a folder.", ("", "raw/orders.csv"), ("", "")),
)
_COLOURS = {"SOURCE": "1F5C99", "TARGET": "1E6B4F", "": "555555"}
_OTHER_COLUMNS = (
    (
        "PROCESS",
        "Rows with the same name here make one process. Without it, each pair of source and target is one.",
        ("build_revenue", ""),
    ),
    (
        "DESCRIPTION",
        "What the process does. On a row with columns, what is done to that column.",
        ("Summed by day", "Nightly import"),
    ),
    ("EXPRESSION", "The process's SQL. One of its rows is enough.", ("", "")),
    ("OWNER", "Who answers for the process. Put commas between several.", ("finance", "ann, bob")),
    *(
        (
            f"CREATE_{side}_IF_NOT_EXISTS",
            f"TRUE if the {side.lower()} is not in the catalog and should be created. Otherwise a name "
            "that a crawled connection does not list is taken for a typo.",
            ("", "TRUE" if side == "SOURCE" else ""),
        )
        for side in SIDES
    ),
)
_COLUMNS = [
    *(
        _Column(title.format(side), _COLOURS[side], meaning, examples[position])
        for position, side in enumerate(SIDES)
        for title, meaning, *examples in _SIDE_COLUMNS
    ),
    *(_Column(title, _COLOURS[""], meaning, examples) for title, meaning, examples in _OTHER_COLUMNS),
]
_ADVICE = (
    "Fill in the sheet Mappings, with a row for each source and target. This sheet is never loaded.",
    "Deleting a row there removes its lineage. A row with N/A or TBD for a table is skipped.",
    'Put a real name that looks like a placeholder or a list in double quotes, as in "Profit & Loss".',
)
_WIDTHS = {
    "CONN": 28,
    "TABLE": 24,
    "KEY": 24,
    "PROCESS": 22,
    "OWNER": 18,
    "DESCRIPTION": 40,
    "EXPRESSION": 40,
}
_MEANING_WIDTH = 70


def write_template(
    out: IO[bytes], catalog: Catalog, instance_id: str | None = None, policy: Policy | None = None
) -> int:
    """Write an .xlsx to fill in, with the instance's current rows if one is named. Returns their number."""
    with catalog.snapshot(), spreadsheet.closed_on_error(Workbook(write_only=True)) as book:
        rows = () if instance_id is None else StoredRows(catalog, instance_id, policy)
        connections = [connection.name for connection in catalog.inventory.connections()]
        count = _add_mappings(book.create_sheet("Mappings"), rows, len(connections))
    _add_guide(book.create_sheet("Guide"))
    lists = book.create_sheet("Connections")
    lists.sheet_state = "hidden"
    for name in connections:
        lists.append([text_cell(lists, name)])
    book.save(out)
    return count


def _add_mappings(sheet: Any, rows: Iterable[Cells], connections: int) -> int:
    for number, column in enumerate(_COLUMNS, 1):
        letter, field = get_column_letter(number), column.title.rpartition("_")[2]
        sheet.column_dimensions[letter].width = _WIDTHS.get(field, len(column.title) * 1.25 + 4)
        sheet.column_dimensions[letter].number_format = spreadsheet.TEXT_FORMAT
        if choices := _choices(field, connections):
            choices.add(f"{letter}2:{letter}{MAX_ROWS}")
            sheet.data_validations.append(choices)
    sheet.freeze_panes = "A2"
    sheet.append(
        [
            text_cell(
                sheet,
                each.title,
                font=BOLD_WHITE,
                fill=spreadsheet.fill(each.colour),
                comment=note(each.meaning),
            )
            for each in _COLUMNS
        ]
    )
    count = 0
    for count, row in enumerate(rows, 1):
        if count >= MAX_ROWS:
            raise LineageError(f"The instance has more rows than the {MAX_ROWS - 1:,} that a sheet holds.")
        sheet.append([text_cell(sheet, text) if (text := row.get(each.title)) else None for each in _COLUMNS])
    return count


def _choices(field: str, connections: int) -> DataValidation | None:
    if field == "CONN" and connections:
        # It refuses nothing, since a namespace may stand here too.
        return DataValidation("list", f"Connections!$A$1:$A${connections}", allow_blank=True)
    if listed := {"TYPE": "Table,S3 Object", "EXISTS": "TRUE,FALSE"}.get(field):
        error = f"Choose {listed.replace(',', ' or ')}."
        return DataValidation("list", f'"{listed}"', allow_blank=True, showErrorMessage=True, error=error)
    return None


def _add_guide(sheet: Any) -> None:
    """Its columns run downwards, so that no row of it can be taken for a header."""
    for letter, width in zip("ABCD", (36, _MEANING_WIDTH, 26, 26), strict=True):
        sheet.column_dimensions[letter].width = width
    for advice in _ADVICE:
        sheet.append([text_cell(sheet, advice)])
    sheet.append([])
    titles = ("Column", "What to put in it", "Example: a table's column", "Example: a file")
    sheet.append(
        [text_cell(sheet, title, font=BOLD_WHITE, fill=spreadsheet.fill(_COLOURS[""])) for title in titles]
    )
    for number, column in enumerate(_COLUMNS, len(_ADVICE) + 3):
        sheet.row_dimensions[number].height = spreadsheet.height(column.meaning, _MEANING_WIDTH)
        texts = (text_cell(sheet, text, alignment=WRAPPED) for text in (column.meaning, *column.examples))
        sheet.append([text_cell(sheet, column.title, font=BOLD, alignment=WRAPPED), *texts])
