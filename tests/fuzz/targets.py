"""Gives one input to one parser, as a user would, and checks what must hold whatever the input is."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout, suppress
from zipfile import ZipFile

import msgspec
import yaml
from openlineage.client.event_v2 import Dataset
from openpyxl import Workbook

from airflow_lineage_provider import datasets, repair, validate
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.db import tables
from airflow_lineage_provider.cli.main import main
from airflow_lineage_provider.redaction import redact
from tests.fuzz import seeds
from tests.linking.examples import ASSEMBLIES

SHEET = "xl/worksheets/sheet1.xml"


def command(*args, form="json"):
    """The output, or None if the command could not run. JSON is read strictly: no NaN, no lone surrogate."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        code = main([*map(str, args), "--format", form])
    assert code in (0, 1, 2)
    if code == 2:
        assert "airflow-lineage: " in err.getvalue()
        assert "cannot be used" not in err.getvalue(), "bad input reached the database"
        return None
    return msgspec.json.decode(out.getvalue()) if form == "json" else out.getvalue()


class Targets:
    """Input goes into a SQLite catalog, and its export into the one at `copy`.

    A target that runs a command returns something true if the input was taken.
    """

    def __init__(self, folder, copy=None):
        self.file, self.sent, self.backup = folder / "input", folder / "sent.jsonl", folder / "backup.json"
        self.catalog, self.copy = str(folder / "catalog.db"), copy or str(folder / "copy.db")
        self.inventory = str(folder / "mirror.db")
        self.connections = folder / "connections.json"
        warehouse = ASSEMBLIES[0] | {"name": "warehouse"}
        self.connections.write_text(json.dumps({"connections": [warehouse, *ASSEMBLIES[1:]]}))
        command("catalog", "import", self.connections, "--catalog", self.inventory)
        Workbook().save(book := io.BytesIO())
        self.book = ZipFile(book)

    def names(self, data):
        namespace, _, name = data.decode(errors="surrogateescape").partition("\n")
        dataset = Dataset(namespace, name)
        assert all(finding.message and finding.fix for finding in validate(dataset))
        assert repair(mended := repair(dataset)) == mended
        assert redact(clean := redact(namespace)) == clean
        datasets.builder_call(dataset)
        with suppress(ValueError):
            datasets.asset_uri(dataset)
        with suppress(ValueError):
            built = datasets.from_uri(namespace, table=name.strip("-") or None)
            assert not [found for found in validate(built, templates=True) if found.severity == "error"]

    def csv(self, data):
        self._empty(self.catalog)
        command("catalog", "import", self.connections, "--catalog", self.catalog)
        return self._store(data, "load", "--instance-id", "etl", "--skip-bad-rows", "--derive-columns")

    def xlsx(self, data):
        with ZipFile(book := io.BytesIO(), "w") as archive:
            for name in self.book.namelist():
                archive.writestr(name, data if name == SHEET else self.book.read(name))
        return self.csv(book.getvalue())

    def process_events(self, data):
        self._empty(self.catalog)
        sent = self._store(data, "receive")
        assert sent is not None, "a bad event must not stop the receiver"
        return sent

    def catalog_file(self, data):
        self._empty(self.catalog)
        self.file.write_bytes(data)
        if result := command("catalog", "import", self.file, "--catalog", self.catalog):
            self._restore()
            self.file.write_bytes(seeds.EVENTS[0])
            assert command("check", self.file, "--catalog", self.catalog)
        return result

    def events(self, data):
        self.file.write_bytes(data)
        if result := command("check", self.file, "--catalog", self.inventory, "--fix", self.sent):
            assert command("check", self.file, "--catalog", self.inventory, form="text")
            again = command("check", self.sent) or {"datasets": []}
            assert not [entry for entry in again["datasets"] if entry["repaired"]]
        return result

    def manifest(self, data):
        self.file.write_bytes(data)
        if result := command("spark", self.file):
            assert command("spark", self.file, form="text")
            assert yaml.safe_load(command("spark", self.file, form="yaml"))["kind"] == "SparkApplication"
        return result

    def _store(self, data, name, *options):
        """What is stored is sent as JSON, changes nothing the second time, and can be restored."""
        self.file.write_bytes(data)
        self.sent.write_bytes(b"")
        arguments = (name, self.file, *options, "--catalog", self.catalog, "--events", self.sent)
        if result := command(*arguments):
            assert (
                len(msgspec.json.Decoder().decode_lines(self.sent.read_bytes())) == result["events"]["sent"]
            )
            assert command(*arguments, form="text")
            assert self.sent.read_bytes().count(b"\n") == result["events"]["sent"]
            self._restore()
        return result and result["events"]["sent"]

    def _restore(self):
        exported = command("catalog", "export", "--catalog", self.catalog)
        self.backup.write_text(json.dumps(exported))
        self._empty(self.copy)
        assert command("catalog", "import", self.backup, "--catalog", self.copy), "its own export is refused"
        assert command("catalog", "export", "--catalog", self.copy) == exported

    def _empty(self, location):
        with Catalog(location, create=True) as catalog, catalog.transaction():
            for table in tables.metadata.sorted_tables:
                catalog.database.execute(table.delete())


SEEDS = {
    "names": seeds.NAMES,
    "csv": seeds.CSV,
    "xlsx": seeds.SHEETS,
    "catalog_file": seeds.CATALOGS,
    "events": seeds.EVENTS,
    "process_events": seeds.PROCESS_EVENTS,
    "manifest": seeds.MANIFESTS,
}
"""By the name of the method of `Targets` that takes them."""
