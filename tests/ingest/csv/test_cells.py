"""Placeholders, and several names in one cell."""

import io

import openpyxl
import pytest

from tests.support.mappings import row, s3, table

PLACEHOLDERS = [
    "N/A",
    "n/a",
    "#N/A",
    "TBD",
    "tbc",
    "-",
    "—",
    "?",
    "???",
    "(none)",
    "<table>",
    "TBD (ask Ann)",
    "same as above",
    '"',
]


def cell(source, target="z", **cells):
    return row("a", "b") | {"SOURCE_TABLE": source, "TARGET_TABLE": target} | cells


def columns(load):
    edges = (edge for process in load.export()["processes"] for edge in process.get("columns", ()))
    return sorted(f"{edge['source_column']}>{edge['target_column']}" for edge in edges)


def reported(result):
    return sorted(each["line"] for each in result["skipped"] + result["errors"] + result["warnings"])


@pytest.mark.parametrize(
    "make",
    [
        cell,
        lambda text: cell("a", f"public.{text}" if text == "TBD" else text),
        lambda text: s3("SOURCE", "lake", text) | table("TARGET", "z"),
        lambda text: row("a", "b", SOURCE_COLUMN=text, TARGET_COLUMN="id"),
    ],
    ids=["source", "target", "key", "column"],
)
def test_a_placeholder_is_reported_and_never_becomes_a_name(load, make):
    result = load([row("a", "b"), *map(make, PLACEHOLDERS)], "--skip-bad-rows", code=1)
    assert reported(result) == list(range(3, 3 + len(PLACEHOLDERS)))
    assert (load.edges(), load.assets(), columns(load)) == (["a>b"], ["a", "b"], [])


def test_placeholders_in_both_columns_mean_a_row_about_tables(load):
    result = load([row("a", "b", SOURCE_COLUMN="-", TARGET_COLUMN="N/A", PROCESS="-", DESCRIPTION="n/a")])
    (process,) = load.export()["processes"]
    assert (reported(result), columns(load), process["description"]) == ([], [], None)
    assert " -> " in process["name"]


@pytest.mark.parametrize("text", ["a + b", "a; b", "a,b", "a\nb", "a | b", "public.a, shop.public.b;"])
def test_a_list_of_tables_is_split(load, text):
    assert reported(load([cell(text), cell("y", text)])) == []
    assert load.edges() == ["a>z", "b>z", "y>a", "y>b"]


def test_a_list_of_columns_is_split(load):
    load([cell("a", "y; z", SOURCE_COLUMN="start + end", TARGET_COLUMN="nights")])
    assert (load.edges(), columns(load)) == (["a>y", "a>z"], ["end>nights"] * 2 + ["start>nights"] * 2)


def test_lists_on_both_sides_make_one_process_if_it_is_named(load):
    load([cell("a, b", "y, z", PROCESS="p")])
    assert load.edges() == ["a,b>y,z"]


@pytest.mark.parametrize(
    "cells",
    [
        cell("a + b", SOURCE_COLUMN="id", TARGET_COLUMN="id"),
        cell("a, b", "y, z"),
        cell("Profit & Loss"),
        cell("a and b"),
        cell("a join b"),
        cell("a, TBD"),
        cell("a", SOURCE_SCHEMA="x, y"),
        s3("SOURCE", "lake", "a.csv, b.csv") | table("TARGET", "z"),
    ],
)
def test_a_list_with_no_one_meaning_is_skipped(load, cells):
    assert [each["line"] for each in load([cells])["skipped"]] == [2]
    assert load.assets() == []


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("a, b", "y, z"),
        *((formula, "y") for formula in ("price + 1", "km * 2", "UPPER(a)", "case when a end")),
    ],
)
def test_columns_with_no_one_meaning_leave_the_tables_lineage(load, source, target):
    assert reported(load([row("a", "b", SOURCE_COLUMN=source, TARGET_COLUMN=target)])) == [2]
    assert (load.edges(), columns(load)) == (["a>b"], [])


@pytest.mark.parametrize("name", ["N/A", "tbd", "a + b", "Profit & Loss", "sum(x)"])
def test_a_real_name_can_be_quoted(load, name):
    assert reported(load([cell(f'"{name}"', SOURCE_COLUMN=f'"{name}"', TARGET_COLUMN="id")])) == []
    assert (load.edges(), columns(load)) == ([f"{name}>z"], [f"{name}>id"])


def test_merged_cells_fill_down_and_empty_ones_do_not(load):
    book, first = openpyxl.Workbook(), row("a", "z", DESCRIPTION="first")
    book.active.append(list(first))
    book.active.append(list(first.values()))
    book.active.append({"E": "b"})
    for letter in "ABCDFGHIJ":
        book.active.merge_cells(f"{letter}2:{letter}3")
    book.save(file := io.BytesIO())
    load(file.getvalue())
    assert load.edges() == ["a>z", "b>z"]
    assert {process["description"] for process in load.export()["processes"]} == {"first", None}
