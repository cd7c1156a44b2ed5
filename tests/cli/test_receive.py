import json
import subprocess
import sys

import pytest

from tests.ingest.process_events.events import event, schema, write_lines
from tests.support.spec import names, read_events


@pytest.fixture
def receive(cli, tmp_path):
    def run(*args, events=tmp_path / "sent.jsonl"):
        return cli("receive", "--catalog", tmp_path / "c.db", "--events", events, "--format", "json", *args)

    return run


@pytest.fixture
def exported(cli, tmp_path):
    return lambda: cli("catalog", "export", "--catalog", tmp_path / "c.db", "--format", "json").json


@pytest.fixture
def sample(shared_data):
    return lambda number: next((shared_data / "process-events").glob(f"Sample{number}*.json"))


def test_a_file_of_events(receive, exported, tmp_path):
    described = {"Name": "Billing", "Description": "Bills.", "Team": "Money", "Bounded Context": "Sales"}
    file = write_lines(tmp_path / "in.jsonl", ["oops", event(**described), {"Id": "x"}, event("audit")])
    namespaces = ["--input-namespace", "postgres://etl:s3cret@db:5432", "--topic-namespace", "kafka://k:9092"]
    result = receive(file, *namespaces, "--job-namespace", "services")

    assert (result.code, result.json["rows"], result.json["processes"]["created"]) == (1, 4, 2)
    assert [(error["line"], error["column"]) for error in result.json["errors"]] == [(1, None), (3, "Input")]
    assert result.json["events"] == {"sent": 4, "pending": 0}
    catalog = exported()
    billing = catalog["processes"][1]
    keys = ["name", "display_name", "description", "team", "bounded_context"]
    assert [billing[key] for key in keys] == ["billing", *described.values()]
    assert names(billing["inputs"]) == [("postgres://db:5432", "orders")]
    assert names(billing["outputs"]) == [("kafka://k:9092", "invoices")]
    assert [(r["position"], r["payload"]) for r in catalog["rejected_events"]][-1] == (f"{file}:1", "oops")
    assert {sent["job"]["namespace"] for sent in read_events(tmp_path / "sent.jsonl")} == {"services"}


def test_every_layout_gives_the_same_records(receive, tmp_path):
    values = [event(Name="Zoë", schemas=[schema("Bill", "a")]), event("audit")]
    assert receive(write_lines(tmp_path / "in.jsonl", values)).json["processes"]["created"] == 2
    (tmp_path / "array.json").write_text(json.dumps(values, indent=2, ensure_ascii=False), "utf-16")
    (tmp_path / "one.json").write_text(json.dumps(values[0], indent=2, ensure_ascii=False), "utf-8-sig")
    again = receive(tmp_path / "array.json", tmp_path / "one.json")
    assert (again.code, again.json["rows"], again.json["processes"]["unchanged"]) == (0, 3, 2)


def test_standard_input(tmp_path):
    command = [sys.executable, "-m", "airflow_lineage_provider.cli", "receive", "-"]
    command += ["--catalog", "c.db", "--events", "sent.jsonl", "--job-namespace", "services"]
    subprocess.run(command, input=json.dumps(event()), text=True, cwd=tmp_path, check=True)
    assert [sent["job"]["name"] for sent in read_events(tmp_path / "sent.jsonl")] == ["billing"] * 2


def test_replace_flows(receive, exported, tmp_path):
    receive(write_lines(tmp_path / "in.jsonl", [event(), event(reads=["fees"])]), "--replace-flows")
    assert names(exported()["processes"][0]["inputs"]) == [("default", "fees")]


def test_undelivered_events_go_with_the_next_run_and_resend_repeats_them(receive, backend, tmp_path):
    file = write_lines(tmp_path / "in.jsonl", [event()])
    backend.answer = lambda event: 400
    refused = receive(file, events=backend.url)
    assert (refused.code, refused.json["events"]) == (1, {"sent": 0, "pending": 2})
    assert [receive(file, *more).json["events"]["sent"] for more in ([], [], ["--resend"])] == [2, 0, 2]


def test_text_output(cli, tmp_path):
    file, empty = write_lines(tmp_path / "in.jsonl", [event(), {}]), write_lines(tmp_path / "empty", [])
    out = cli("receive", file, empty, "--catalog", tmp_path / "c.db", "--events", tmp_path / "sent").out
    assert f"{file}:2" in out
    assert f"{empty}  warning  The file holds no events." in out
    assert "2 files: 2 events, 1 error" in out


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["absent.json"], "absent.json cannot be read"),
        (["--topic-namespace", " "], "topic namespace is empty"),
        (["--receiver-id", ""], "receiver ID is empty"),
    ],
)
def test_it_cannot_run_and_writes_nothing(receive, tmp_path, args, message):
    result = receive(write_lines(tmp_path / "in.jsonl", [event()]), *args)
    assert (result.code, message in result.err) == (2, True)
    assert not (tmp_path / "c.db").exists()


def test_egerias_samples_in_order(receive, exported, sample, spec, tmp_path):
    def take(number):
        assert receive(sample(number)).code == 0
        catalog = exported()
        (process,) = catalog["processes"]
        newest = json.loads(sample(number).read_text())["Output"][0]
        (topic,) = [asset for asset in catalog["datasets"] if asset["name"] == newest["id"]]
        (kind,) = topic["event_types"]
        assert (process["name"], topic["display_name"]) == ("1234567890", newest["name"])
        flows = len(process["inputs"]), len(process["outputs"])
        return process["display_name"], flows, kind["name"], [a["name"] for a in kind["attributes"]]

    person = ["firstName", "lastName", "age", "derivedAge", "derivedAge2"]
    assert take(1) == ("TestRes", (1, 1), "Person", person)
    name, flows, kind, attributes = take(2)
    assert (name != "TestRes", flows, kind, len(attributes)) == (True, (1, 1), "Person", 4)
    assert take(3)[:2] == ("TestRes-3", (2, 2))
    assert set(take(4)[3]) == {*person, "middleName"} - {"lastName"}
    _, flows, kind, attributes = take(5)
    assert (flows, kind, len(attributes)) == ((2, 2), "Person-2", 3)
    assert receive(sample(5)).json["events"]["sent"] == 0

    sent = read_events(tmp_path / "sent.jsonl")
    assert len(sent) == 10
    spec.check_event(sent[1])
    field = sent[1]["outputs"][0]["facets"]["schema"]["fields"][3]
    assert (field["type"], field["description"], field["formula"]) == (
        "integer",
        "Derived Age.",
        "test-formula",
    )


def test_the_example_in_egerias_documentation_is_sample_1(receive, exported, sample, shared_data, tmp_path):
    page = (shared_data.parent / "reference" / "egeria-receiver.txt").read_text()
    example = [line for line in page.splitlines() if line.startswith('{ "Id"')]
    assert receive(write_lines(tmp_path / "page.json", example)).json["processes"]["created"] == 1
    before = exported()
    assert receive(sample(1)).json["events"]["sent"] == 0
    assert exported() == before


def test_egerias_badly_formed_events(receive, exported, shared_data):
    expected = {
        "bad-json": ["notjson", "empty"],
        "no-process-id": ["Sample1"],
        "no-input": ["topid", "EmptyInput", "ValidOutputEmptyInput", "ValidOutputNoInput"],
        "no-output": ["ValidInputNoOutput", "ValidInputEmptyOutput"],
        "no-asset-id": [
            "InputWithEmptyObject",
            "ValidOutputInputHasOneEmptyObject",
            "ValidInputOutputEmptyAsset",
        ],
    }
    files = sorted((shared_data / "process-events" / "badly-formed-events").iterdir())
    result = receive(*files)
    codes = {file.stem: error["code"] for file, error in zip(files, result.json["errors"], strict=True)}
    assert codes == {stem: code for code, stems in expected.items() for stem in stems}
    assert (result.code, exported()["processes"], len(exported()["rejected_events"])) == (1, [], 12)
