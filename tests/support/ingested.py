"""A catalog that takes events and answers questions through the command line."""

import json


class Graph:
    def __init__(self, cli, folder, location):
        self.cli, self.file, self.location = cli, folder / "events.jsonl", location

    def ask(self, *arguments):
        return self.cli(*arguments, "--catalog", self.location, "--format", "json").json

    def ingest(self, *events):
        self.file.write_text("\n".join(map(json.dumps, events)))
        return self.ask("catalog", "ingest", self.file)

    def node(self, name):
        return self.ask("catalog", "lineage", name)["nodes"][0]

    def fed(self, name):
        return {each["name"].rpartition(".")[2] for each in self.ask("impact", name)["datasets"]}

    def checked(self):
        result = self.cli("check", self.file, "--format", "json").json
        found = [*result["problems"], *(each for one in result["datasets"] for each in one["findings"])]
        return [
            each["code"] for each in found if each["code"] not in ("event-provenance", "malformed-run-id")
        ]

    def found(self):
        return [each["code"] for each in self.ask("findings")["findings"]]
