"""Writes mapping files, and loads them with the command."""

import csv
import io
import json

import openpyxl
import pytest

from tests.support.spec import read_events

DB = "postgres://db:5432"


def table(side, name, conn=DB):
    *parents, last = name.split(".")
    database, schema = parents or ("shop", "public")
    fields = {"TYPE": "Table", "CONN": conn, "DB": database, "SCHEMA": schema, "TABLE": last}
    return {f"{side}_{field}": value for field, value in fields.items()}


def s3(side, bucket, key, conn=None):
    fields = {"TYPE": "S3 Object", "CONN": conn or f"s3://{bucket}", "BUCKET": bucket, "KEY": key}
    return {f"{side}_{field}": value for field, value in fields.items()}


def row(source, target, conn=DB, **cells):
    """A row from one table to another. A bare name is in shop.public."""
    return table("SOURCE", source, conn) | table("TARGET", target, conn) | cells


def chain(count, **cells):
    return [row(f"t{number}", f"t{number + 1}", **cells) for number in range(count)]


def csv_text(rows, **dialect):
    text = io.StringIO()
    columns = list(dict.fromkeys(column for cells in rows or [row("a", "b")] for column in cells))
    writer = csv.DictWriter(text, columns, **{"lineterminator": "\n", **dialect})
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def grid(rows):
    return list(csv.reader(io.StringIO(csv_text(rows))))


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for cells in rows:
            sheet.append([{"TRUE": True, "FALSE": False, "2024": 2024, "": None}.get(c, c) for c in cells])
    book.save(file := io.BytesIO())
    return file.getvalue()


class Loader:
    def __init__(self, cli, folder, catalog):
        self.cli, self.folder, self.catalog = cli, folder, catalog
        self.file, self.events_file = folder / "mappings.csv", folder / "events.jsonl"

    def write(self, content):
        """Rows, text or bytes."""
        content = csv_text(content) if isinstance(content, list) else content
        self.file.write_bytes(content.encode() if isinstance(content, str) else content)
        return self.file

    def arguments(self, *options, instance="etl", events=None, form="json"):
        destination = [] if events is False else ["--events", str(events or self.events_file)]
        fixed = ["--instance-id", instance, "--catalog", self.catalog, "--format", form]
        return ["load", str(self.file), *fixed, *destination, *options]

    def run(self, content, *options, **named):
        self.write(content)
        self.events_file.unlink(missing_ok=True)
        return self.cli(*self.arguments(*options, **named))

    def __call__(self, content, *options, code=0, **named):
        result = self.run(content, *options, **named)
        assert result.code == code, result.out + result.err
        return result.json

    @property
    def events(self):
        """What the last load sent."""
        return read_events(self.events_file)

    def connections(self, *connections):
        file = self.folder / "connections.json"
        file.write_text(json.dumps({"connections": connections}))
        assert self.cli("catalog", "import", file, "--catalog", self.catalog).code == 0

    def export(self):
        return self.cli("catalog", "export", "--catalog", self.catalog).json

    def edges(self, status="active"):
        """Each process as the last part of the names of its inputs and outputs, such as `a,b>c`."""
        return sorted(
            ">".join(",".join(_short(ref) for ref in process[side]) for side in ("inputs", "outputs"))
            for process in self.export()["processes"]
            if process["status"] == status
        )

    def assets(self, status="active"):
        return sorted(_short(asset) for asset in self.export()["datasets"] if asset["status"] == status)


def _short(ref):
    return ref["name"].rpartition(".")[2]


def counts(result):
    """Created, updated, unchanged and deprecated processes."""
    return tuple(result["processes"][key] for key in ("created", "updated", "unchanged", "deprecated"))


@pytest.fixture
def load(cli, tmp_path):
    """A loader on SQLite."""
    return Loader(cli, tmp_path, str(tmp_path / "catalog.db"))


@pytest.fixture
def load_anywhere(cli, tmp_path, catalog_location):
    """A loader on each kind of database."""
    return Loader(cli, tmp_path, catalog_location)
