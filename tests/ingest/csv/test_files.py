"""Files as people save them."""

import csv
import gzip
import io
import subprocess
from datetime import date

import openpyxl
import pytest

from airflow_lineage_provider.ingest.csv.read import records
from tests.support.cli import COMMAND
from tests.support.mappings import chain, counts, csv_text, row, workbook

SQL = 'SELECT "a", b;\n\n  FROM t\n' + "-- long\n" * 3000 + "WHERE c = 'é'"
ROWS = [
    row("café", "b", DESCRIPTION="It’s; a, b", EXPRESSION=SQL, CREATE_SOURCE_IF_NOT_EXISTS="TRUE"),  # noqa: RUF001
    row("b", "2024", DESCRIPTION="", EXPRESSION="", CREATE_SOURCE_IF_NOT_EXISTS="FALSE"),
]
CLEAN = csv_text(ROWS)
HEADER, _, BODY = CLEAN.partition("\n")
GRID = list(csv.reader(io.StringIO(CLEAN)))


def grid_text(grid):
    text = io.StringIO()
    csv.writer(text).writerows(grid)
    return text.getvalue()


SAVED = {
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")},
    "semicolon": csv_text(ROWS, delimiter=";"),
    "excel unicode text": csv_text(ROWS, delimiter="\t").replace("\n", "\r\n").encode("utf-16"),
    "sep line": "sep=^\r\n" + csv_text(ROWS, delimiter="^"),
    "all quoted": csv_text(ROWS, quoting=csv.QUOTE_ALL),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title rows": f'Lineage; of "ETL, 2025\n,,,\n\n{CLEAN}',
    "blank rows": f"{HEADER}\n\n,,,\n{BODY}\n  \n",
    "trailing columns": grid_text([*cells, "", ""] for cells in GRID),
    "short rows": grid_text([GRID[0], GRID[1], GRID[2][:10]]),
    "index column": grid_text([number or "", *cells] for number, cells in enumerate(GRID)),
    "column order": grid_text(cells[::-1] for cells in GRID),
    "spaced headers": f"{HEADER.replace('_', ' ').title()}\n{BODY}",
    "wrapped headers": grid_text([[title.replace("_", "\n") for title in GRID[0]], *GRID[1:]]),
    "one wrapped header": CLEAN.replace("SOURCE_TYPE", '"Source\nType"'),
    "wrapped title": '"Lineage\nof ETL",,\n' + csv_text(ROWS, quoting=csv.QUOTE_ALL),
    "other headers": f"{HEADER.replace('_DB', '-Database').replace('_CONN', 'Connection').lower()}\n{BODY}",
    "padded": grid_text([f" {cell}\xa0" for cell in cells] for cells in GRID),
    "padded quotes": "\n".join(
        " , ".join('"{}"'.format(c.replace('"', '""')) for c in cells) for cells in GRID
    ),
    "joined files": CLEAN + "\ufeff" + CLEAN,
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
    "xlsx": workbook(GRID),
    "xlsx with notes": workbook([["Read me"]], [["Title"], [], *([None, *cells] for cells in GRID)]),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_form_gives_the_clean_files_result(load, form):
    load(CLEAN)
    result = load(SAVED[form])
    assert (result["rows"], counts(result)) == (2, (0, 0, 2, 0))
    assert result["warnings"] == []
    assert {process["expression"] for process in load.export()["processes"]} == {SQL, None}


def test_standard_input(load):
    arguments = [argument.replace(str(load.file), "-") for argument in load.arguments()]
    subprocess.run([COMMAND, *arguments], input=SAVED["gzip"], check=True, capture_output=True)
    assert load.edges() == ["b>2024", "café>b"]


def test_a_date_cell_is_read_as_a_date(load):
    load(workbook([GRID[0][:10], [*GRID[1][:9], date(2025, 3, 1)]]))
    assert load.edges() == ["café>2025-03-01"]


def test_lines_are_counted_through_titles_and_long_cells(load):
    text = "Title\n\n" + csv_text([row("a", "b", EXPRESSION="1\n2\n3"), row("", "c")])
    assert load(text, code=1)["errors"][0]["line"] == 7
    assert load(text.replace("SOURCE_TYPE", '"Source\nType"'), code=1)["errors"][0]["line"] == 8
    assert (
        load(workbook([["Title"], [], *csv.reader(io.StringIO(text[7:]))]), code=1)["errors"][0]["line"] == 5
    )


def test_an_unknown_column_offers_the_nearest(load):
    (warning,) = load([row("a", "b", DESCRIPTON="x")])["warnings"]
    assert (warning["line"], warning["column"]) == (1, "DESCRIPTON")
    assert "Did you mean DESCRIPTION?" in warning["message"]


@pytest.mark.parametrize(
    ("header", "column"),
    [(HEADER.replace("TARGET_CONN", "X"), "TARGET_CONN"), (f"{HEADER},Source DB", "SOURCE_DB")],
)
def test_a_bad_header_loads_nothing(load, header, column):
    errors = load(f"{header}\n{BODY}", "--skip-bad-rows", code=1)["errors"]
    assert ([(error["line"], error["column"]) for error in errors], load.edges()) == ([(1, column)], [])


@pytest.mark.parametrize("cell", ['"never closed', r'"say \"hi\""', "one, two"])
@pytest.mark.parametrize("later", ["plain", "a, b"])
def test_broken_quoting_never_swallows_a_row(load, cell, later):
    rows = [row("a", "b", DESCRIPTION="HERE"), row("c", "d", DESCRIPTION=later)]
    assert load(csv_text(rows).replace("HERE", cell), code=1)["errors"][0]["line"] == 2


@pytest.mark.parametrize("damage", [b"\xff", b"\x81", b"\xe9", "заказы".encode()[:-1]])
@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("gap", [0, 600_000])
def test_a_damaged_byte_refuses_the_file_and_names_its_line(load, damage, mark, gap):
    text = csv_text([row("é", "ü", DESCRIPTION=""), row("b", "c", DESCRIPTION="x" * gap), row("a", "X")])
    load(text)
    result = load.run(mark + text.encode().replace(b",X", b"," + damage), "--skip-bad-rows")
    assert (result.code, "line 4 is not UTF-8 text" in result.err) == (2, True)
    assert load.edges() == ["a>X", "b>c", "é>ü"]


def test_a_damaged_header_loads_nothing(load):
    data = csv_text([row("é", "ü", PROCESS="p")]).encode().replace(b"PROCESS", b"PRO\xffESS")
    assert "line 1 is not UTF-8" in load.run(data, "--skip-bad-rows", "--encoding=utf-8").err


def test_a_code_page_is_never_guessed_and_can_be_named(load):
    data = csv_text([row("заказы", "выручка")], delimiter=";").encode("cp1251")
    refused = load.run(data)
    assert refused.code == 2
    assert "line 2 is not UTF-8 text. Save the file as UTF-8, or name its encoding" in refused.err
    assert load(data, "--encoding", "cp1251")["warnings"] == []
    assert load.edges() == ["заказы>выручка"]
    assert "is no encoding" in load.run(data, "--encoding", "klingon").err


@pytest.mark.parametrize("name", ["ÄÖÜß", "½¾", "заказы", "Ø"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32"])
def test_unicode_is_never_taken_for_a_code_page(load, name, encoding):
    assert load(csv_text([row("a", name)]).encode(encoding))["warnings"] == []
    assert load.edges() == [f"a>{name}"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late_in_a_large_file(load, encoding):
    rows = [row("a", "b", DESCRIPTION="x" * 600_000), row("b", "café")]
    load(csv_text(rows).encode(encoding), "--encoding", encoding)
    assert load.edges() == ["a>b", "b>café"]


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf\r\n", HEADER])
def test_a_file_with_no_rows_is_refused(load, content):
    assert "no rows" in load(content, code=1)["errors"][0]["message"]


UNREADABLE = {
    "no header": b"a,b,c\n1,2,3\n",
    "truncated gzip": SAVED["gzip"][:-20],
    "damaged workbook": SAVED["xlsx"][:-200],
    "both hold mappings": workbook(GRID, GRID),
    ".xls": b"\xd0\xcf\x11\xe0" + bytes(100),
    "it is truncated": SAVED["utf-16"][:-1],
}


@pytest.mark.parametrize("reason", UNREADABLE)
def test_an_unreadable_file_says_why(load, reason):
    result = load.run(UNREADABLE[reason])
    assert (result.code, result.out) == (2, "")
    assert reason in result.err


def test_a_missing_file_creates_no_catalog(load):
    result = load.cli(*load.arguments())
    assert (result.code, list(load.folder.iterdir())) == (2, [])
    assert "No such file" in result.err


@pytest.mark.parametrize("form", ["crlf", "gzip", "xlsx"])
@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_FILE_BYTES", 9000), ("MAX_CELL_CHARACTERS", 9000), ("MAX_ROWS", 1)]
)
def test_limits(load, monkeypatch, form, limit, value):
    monkeypatch.setattr(records, limit, value)
    result = load.run(SAVED[form])
    assert result.code == 2
    assert "limit" in result.err


def test_a_file_past_the_size_limit_is_not_read(load):
    with load.write(chain(1)).open("ab") as file:
        file.truncate(records.MAX_FILE_BYTES + 1)
    assert "limit of 2 GiB" in load.cli(*load.arguments()).err


@pytest.mark.parametrize(("value", "code"), [(None, 0), ("stray", 2)])
def test_a_cell_at_the_far_edge_of_a_sheet_may_have_a_format_but_no_value(load, value, code):
    book, cells = openpyxl.Workbook(), row("a", "b")
    book.active.append(list(cells))
    book.active.append(list(cells.values()))
    book.active.cell(2, 16_384, value).number_format = "0.00"
    book.save(saved := io.BytesIO())
    result = load.run(saved.getvalue())
    assert result.code == code
    assert "row 2 has a value beyond column 500" in result.err if value else counts(result.json)[0] == 1


@pytest.mark.parametrize(("title", "code"), [("", 0), ("NOTE", 2)])
def test_a_header_has_at_most_500_columns_but_may_end_in_empty_ones(load, title, code):
    result = load.run(csv_text([row("a", "b")]).replace("\n", f",{title}" * 40_000 + "\n", 1))
    assert result.code == code
    assert "row 1 has a value beyond column 500" in result.err if title else counts(result.json)[0] == 1
