"""The workbooks that we write: the template, and the annotated copy."""

import gc
import io
import zipfile

import openpyxl
import pytest
from openpyxl.styles import Font, PatternFill

from tests.support.mappings import DB, counts, grid, row, s3, table, workbook

WAREHOUSE = {"name": "pg", "type": "postgres", "namespace": DB, "assets": ["shop.public.a", "shop.public.b"]}
FORMULAS = ["=1+1", '=HYPERLINK("https://example.com","x")', "+1", "-1+1", "@SUM(1)", "#DIV/0!", "007"]
GLUE = "arn:aws:glue:us-east-1:123456789012"
VARIED = [
    row("a", "b", "pg", DESCRIPTION="Nightly\x0b_x0041_", OWNER='ann, "Lee, Bo"'),
    row("b", "c", EXPRESSION="select 1\n" + "-- long\n" * 5000),
    row("c", "d", PROCESS="join", SOURCE_COLUMN="id", TARGET_COLUMN='"a + b"', DESCRIPTION="trimmed"),
    row("e", "d", PROCESS="join", DESCRIPTION="Joins two"),
    row('"N/A"', '"Profit & Loss"', PROCESS='"TBD"'),
    s3("SOURCE", "lake", "raw/dt=1/") | table("TARGET", 'D.S."Mixed"', "snowflake://acme-prod"),
    table("SOURCE", "d..t", GLUE) | table("TARGET", "d..t", "mysql://db:3306"),
    table("SOURCE", "..x", "kafka://broker:9092") | table("TARGET", "z") | {"SOURCE_TABLE": "shop.orders.v1"},
    *(row(f"f{number}", "z", DESCRIPTION=text) for number, text in enumerate(FORMULAS)),
]


@pytest.fixture
def load(load):
    load.connections(WAREHOUSE)
    return load


def template(load, *options):
    out = load.folder / "template.xlsx"
    result = load.cli("template", out, "--catalog", load.catalog, *options)
    assert result.code == 0, result.err
    return out


def annotated(load, content, *options, code=0):
    out = load.folder / "marked.xlsx"
    assert load(content, "--annotate", out, *options, code=code)["annotated"] == str(out)
    return openpyxl.load_workbook(out)


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def marked(sheet):
    return {cell.coordinate: cell.comment.text for cells in sheet for cell in cells if cell.comment}


def assert_text(book):
    cells = [cell for sheet in book for each in sheet for cell in each if cell.value is not None]
    assert {cell.data_type for cell in cells} == {"s"}
    assert set(FORMULAS) <= {cell.value for cell in cells}


def test_the_template_explains_its_headers_and_offers_choices(load):
    book = openpyxl.load_workbook(template(load))
    sheet = book["Mappings"]
    assert len(marked(sheet)) == sheet.max_column
    rules = sheet.data_validations.dataValidation
    choices = {sheet.cell(1, min(rule.sqref.ranges).min_col).value: rule.formula1 for rule in rules}
    assert choices["SOURCE_TYPE"] == choices["TARGET_TYPE"] == '"Table,S3 Object"'
    assert choices["SOURCE_CONN"] == choices["TARGET_CONN"] == "Connections!$A$1:$A$1"
    assert book["Connections"]["A1"].value == "pg"


def test_the_templates_example_is_not_loaded(load):
    book = openpyxl.load_workbook(template(load))
    assert "orders" in {cell.value for cells in book["Guide"] for cell in cells}
    book["Mappings"].append([row("a", "b", "pg").get(cell.value) for cell in book["Mappings"][1]])
    assert (load(saved(book))["warnings"], load.edges()) == ([], ["a>b"])


def test_an_instances_template_loads_back_unchanged(load):
    created = counts(load(VARIED))[0]
    before, out = load.export(), template(load, "--instance-id", "etl")
    assert counts(load(out.read_bytes())) == (0, 0, created, 0)
    assert (load.export(), load.events) == (before, [])
    assert_text(openpyxl.load_workbook(out))


@pytest.mark.parametrize("options", [[], ["--derive-columns"]])
@pytest.mark.parametrize("named", ["", "(id, name)"])
def test_derived_columns_survive_the_template(load, options, named):
    sql = f"insert into d {named} select id, upper(name) as name from c where age > 1"
    load([row("c", "d", EXPRESSION=sql)], "--derive-columns")
    assert load.export()["processes"][0]["columns"]
    assert counts(load(template(load, "--instance-id", "etl").read_bytes(), *options)) == (0, 0, 1, 0)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [("t.csv", [], "must end in .xlsx"), ("t.xlsx", ["--instance-id=x"], "no loader instance 'x'")],
)
def test_a_template_that_cannot_be_made_leaves_no_file(load, name, options, message):
    result = load.cli("template", load.folder / name, "--catalog", load.catalog, *options)
    assert (result.code, message in result.err, (load.folder / name).exists()) == (2, True, False)


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_more_rows_than_a_sheet_holds_is_a_plain_error(load, monkeypatch):
    monkeypatch.setattr("airflow_lineage_provider.ingest.csv.workbook.template.MAX_ROWS", 2)
    monkeypatch.setattr("airflow_lineage_provider.ingest.csv.workbook.spreadsheet.MAX_ROWS", 2)
    out = load.folder / "out.xlsx"
    assert "a sheet holds only 2 rows" in load.run([row("a", "b"), row("b", "a")], "--annotate", out).err
    assert "a sheet holds" in load.cli("template", out, "--catalog", load.catalog, "--instance-id=etl").err
    gc.collect()
    assert not out.exists()


@pytest.mark.parametrize("form", [list, lambda rows: workbook(grid(rows))], ids=["csv", "xlsx"])
def test_a_refused_file_is_marked_and_its_mended_copy_loads(load, form):
    rows = [row("a", "b", "pg"), row("aa", "b", "pg"), row("b", "a", "pg", TARGET_TYPE="Tabel")]
    book = annotated(load, form(rows), code=1)
    sheet = book.worksheets[0]
    notes = marked(sheet)
    assert [(place, text.partition(":")[0]) for place, text in notes.items()] == [
        ("E3", "Skipped"),
        ("F4", "Error"),
    ]
    assert [sheet[place].fill.fill_type for place in ("E2", "E3", "F4")] == [None, "solid", "solid"]
    assert "'Tabel' is not a type" in sheet["K4"].value
    assert "refused" in book["Load result"]["A1"].value

    assert sheet.row_dimensions[3].height > 2 * 15

    sheet["E3"], sheet["F4"] = "a", "Table"
    sheet["E3"].comment.author = " "  # as LibreOffice saves it
    again = annotated(load, saved(book))
    sheet = again.worksheets[0]
    assert (marked(sheet), sheet["K4"].value, sheet["F4"].fill.fill_type) == ({}, None, None)
    assert (load.edges(), sheet.max_column, len(again.worksheets)) == (["a>b", "b>a"], 11, 2)


def test_the_analysts_own_sheets_and_formats_are_kept(load):
    book = openpyxl.load_workbook(io.BytesIO(workbook([["Read me"]], [["Title"], *grid([row("a", "TBD")])])))
    book.worksheets[1]["A1"].font = Font(italic=True)
    book.worksheets[1]["A3"].fill = PatternFill("solid", fgColor="FFFFC7CE")  # the colour of our errors
    notes, sheet, _ = annotated(load, saved(book)).worksheets
    assert (notes["A1"].value, sheet["A1"].font.italic, list(marked(sheet))) == ("Read me", True, ["J3"])
    assert sheet["A3"].fill.fill_type == "solid"


def test_no_text_becomes_a_formula(load):
    rows = [row(f"f{number}", "z", DESCRIPTION=text) for number, text in enumerate(FORMULAS)]
    book = annotated(load, rows)
    assert_text(book)
    assert_text(annotated(load, (load.folder / "marked.xlsx").read_bytes()))


@pytest.mark.parametrize("form", [list, lambda rows: workbook(grid(rows))], ids=["csv", "xlsx"])
def test_the_copy_holds_no_credential(load, form):
    secret = "postgres://ann:hunter2@db"
    annotated(load, form([row("a", "b", DESCRIPTION=secret, PROCESS=secret, NOTE=secret)]), code=1)
    with zipfile.ZipFile(load.folder / "marked.xlsx") as file:
        assert not [name for name in file.namelist() if b"hunter2" in file.read(name)]


def test_a_file_that_cannot_be_read_replaces_the_older_copy_with_the_reason(load):
    annotated(load, [row("a", "b")])
    assert load.run("from,to\na,b\n", "--annotate", load.folder / "marked.xlsx").code == 2
    (sheet,) = openpyxl.load_workbook(load.folder / "marked.xlsx")
    assert ("refused" in sheet["A1"].value, "--rename from=SOURCE_TABLE" in sheet["A2"].value) == (True, True)


def test_a_copy_that_cannot_be_written_does_not_hide_the_load(load):
    result = load.run([row("a", "b")], "--annotate", load.file / "marked.xlsx")
    assert (result.code, load.edges()) == (2, ["a>b"])
    assert "The file was loaded. But there is no annotated copy" in result.err


def test_the_copy_never_replaces_the_file(load):
    load.file = load.folder / "own.xlsx"
    content = workbook(grid([row("a", "b")]))
    assert "would replace the file itself" in load.run(content, "--annotate", load.file).err
    assert load.file.read_bytes() == content
