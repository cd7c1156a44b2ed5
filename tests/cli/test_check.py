import json
import subprocess
import sys

import pytest

from airflow_lineage_provider.check import collector
from tests.linking.examples import (
    ARN,
    ASSEMBLIES,
    CLUSTER,
    JDBC,
    dataset,
    event,
    iceberg_glue,
    write_catalog,
    write_lines,
)

ORDERS = dataset(CLUSTER, "prod.public.orders")
SALES = dataset(ARN, "table/sales/orders")
FUSED = dataset(f"{ARN}:table/sales/orders", "sales.orders")
RUN = [event(ORDERS, inputs=[SALES], kind="START"), event(ORDERS, inputs=[SALES])]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    return write_catalog(tmp_path_factory.mktemp("check") / "catalog.db")


@pytest.fixture
def check(cli, tmp_path):
    def run(values, *args, format="json"):
        return cli("check", write_lines(tmp_path / "events.jsonl", *values).name, *args, "--format", format)

    return run


def codes(holder):
    return [finding["code"] for finding in holder]


def test_each_distinct_dataset_is_listed_once_in_order(check, catalog):
    result = check(RUN, "--catalog", catalog)
    sales, orders = result.json["datasets"]
    assert result.code == 0
    assert sales["where"] == ["events.jsonl:1 inputs[0]", "events.jsonl:2 inputs[0]"]
    assert (orders["name"], orders["findings"], orders["repaired"]) == ("prod.public.orders", [], None)
    assert orders["link"]["asset_uid"] == "my-redshift-assembly.prod.public.orders"
    assert [(job["name"], job["inputs"], job["outputs"]) for job in result.json["jobs"]] == [
        ("orders.load", [0], [1])
    ]
    assert result.json["summary"].items() >= {"passed": True, "events": 2, "datasets": 2, "linked": 2}.items()


def test_only_the_catalog_and_symlinks_facets_make_a_dataset_distinct(check):
    path = dataset("s3://my-bucket", "optional")
    described = path | {"facets": {"schema": {"fields": [{"name": "id", "type": "int"}]}}}
    other_producer = iceberg_glue(_producer="https://example.com/other")
    found = check([path, described, iceberg_glue(), other_producer, iceberg_glue(name="a.b")]).json[
        "datasets"
    ]
    assert [each["occurrences"] for each in found] == [2, 2, 1]
    assert found[0]["columns"] == [{"name": "id", "type": "int"}]


def test_a_fault_in_a_later_appearance_is_found_and_placed(check):
    lineage = {
        "fields": {"id": {"inputFields": [{"namespace": JDBC, "name": "prod.public.a", "field": "id"}]}}
    }
    (found,) = check([ORDERS, ORDERS | {"facets": {"columnLineage": lineage}}]).json["datasets"]
    assert {tuple(finding["where"]) for finding in found["findings"]} == {("events.jsonl:2",)}
    assert CLUSTER in json.dumps(found["repaired"]["facets"])


def test_without_a_catalog_it_only_validates(check):
    result = check([FUSED])
    (found,) = result.json["datasets"]
    assert (result.code, found["link"]) == (1, None)
    assert "glue-fused-arn" in codes(found["findings"])
    assert found["repaired"] == SALES | {"facets": {}}
    assert found["builder_call"].startswith("datasets.glue(")


def test_it_says_when_the_repaired_dataset_would_link(check, catalog):
    link = check([FUSED], "--catalog", catalog).json["datasets"][0]["link"]
    assert (link["reason"], link["after_repair"]["status"]) == ("format", "linked")
    text = check([FUSED], "--catalog", catalog, format="text").out
    assert "the repaired dataset would link to my-glue-assembly.sales.orders" in text


@pytest.mark.parametrize(
    ("given", "code"),
    [
        (dataset(CLUSTER, "public.orders"), 0),
        (dataset("s3://lake", "raw"), 0),
        (dataset(CLUSTER, "prod.public.gone"), 1),
        (dataset("pubsub", "subscription:my-gcp-project:orders-sub"), 1),
    ],
)
def test_warnings_and_out_of_scope_pass_but_unlinked_does_not(check, catalog, given, code):
    assert check([event(given)]).code == 0
    assert check([event(given)], "--catalog", catalog).code == code


def test_a_catalog_file_will_do_and_ambiguity_fails(check, tmp_path):
    (tmp_path / "c.json").write_text(
        json.dumps({"connections": [*ASSEMBLIES, ASSEMBLIES[1] | {"name": "twin"}]})
    )
    result = check([ORDERS, SALES], "--catalog", "c.json")
    assert [each["link"]["status"] for each in result.json["datasets"]] == ["linked", "ambiguous"]
    assert result.code == 1


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ([], "nothing to check"),
        (["absent.jsonl"], "absent.jsonl cannot be read"),
        (["."], "cannot be read"),
        (["good.jsonl", "--catalog", "typo.db"], "no catalog at typo.db"),
        (["good.jsonl", "--catalog", ""], "empty"),
        (["prose.txt"], "prose.txt:1: This is not valid JSON"),
        (["--dags", ".", "--fix", "out.jsonl"], "needs a FILE"),
    ],
)
def test_it_exits_2_when_it_cannot_run(cli, tmp_path, args, words):
    write_lines(tmp_path / "good.jsonl", ORDERS)
    write_lines(tmp_path / "prose.txt", "not events")
    result = cli("check", *args)
    assert (result.code, result.out) == (2, "")
    assert words in result.err
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("indent", [None, 2])
def test_an_object_an_array_and_lines_read_alike(cli, tmp_path, encoding, indent):
    cafe = dataset("s3://lake", "café")
    for name, value in {
        "one.json": cafe,
        "array.json": [event(cafe, kind="START"), event(cafe), cafe],
    }.items():
        text = json.dumps(value, indent=indent, ensure_ascii=False)
        (tmp_path / name).write_text(text, encoding, newline="\r\n")
    document = cli("check", "one.json", "array.json", "--format", "json").json
    (found,) = document["datasets"]
    assert (found["name"], len(set(found["where"])), document["problems"]) == ("café", 4, [])


def test_dataset_events_and_job_events_are_read(check):
    common = {key: RUN[0][key] for key in ("eventTime", "producer", "schemaURL")}
    job_event = common | {"job": {"namespace": "n", "name": "j"}, "inputs": None, "outputs": [ORDERS]}
    document = check([common | {"dataset": SALES}, job_event]).json
    assert [each["where"] for each in document["datasets"]] == [
        ["events.jsonl:1 dataset"],
        ["events.jsonl:2 outputs[0]"],
    ]
    assert document["problems"] == []


def test_bad_lines_are_placed_and_the_rest_is_checked(check):
    lines = [
        '{"cut": "postgres://u:hunter2@db',
        "42",
        {"x": 1},
        {"inputs": 7, "outputs": [None]},
        "[" * 5000,
        ORDERS,
    ]
    result = check(lines)
    places = [problem["where"].removeprefix("events.jsonl:") for problem in result.json["problems"]]
    assert places == ["1", "2", "3", "4 inputs", "4 outputs[0]", "5"]
    assert (result.code, result.json["datasets"][0]["where"]) == (1, ["events.jsonl:6"])
    assert "hunter2" not in result.out


@pytest.mark.parametrize(
    "odd",
    [
        {"name": "x"},
        {"namespace": 1, "name": []},
        ORDERS | {"facets": [1]},
        ORDERS | {"facets": {"symlinks": 3}},
    ],
)
def test_a_misshapen_dataset_is_a_finding(check, catalog, odd):
    assert check([odd], "--catalog", catalog).json["datasets"][0]["findings"]


def test_an_empty_file_is_a_warning(check):
    result = check([])
    assert (result.code, codes(result.json["problems"])) == (0, ["nothing-to-check"])


@pytest.mark.parametrize(
    ("kinds", "expected"),
    [
        (["START"], ["run-without-end"]),
        (["COMPLETE"], ["run-without-start"]),
        (["RUNNING"], ["run-without-start", "run-without-end"]),
        (["FAIL", "START"], []),
        (["START", "ABORT"], []),
        (["START", "COMPLETE", "COMPLETE", "RUNNING"], []),
    ],
)
def test_a_run_needs_start_and_a_final_event(check, kinds, expected):
    result = check([*RUN, *(event(kind=kind, run="2") for kind in kinds)])
    assert (result.code, codes(result.json["problems"])) == (0, expected)


def test_runs_and_split_identities_span_files(cli, tmp_path):
    write_lines(tmp_path / "a", event(dataset("s3://lake", "raw/orders"), kind="START"))
    write_lines(tmp_path / "b", event(dataset("s3a://lake", "raw/orders/")))
    document = cli("check", "a", "b", "--format", "json").json
    assert document["problems"] == []
    assert ["split-identity" in codes(each["findings"]) for each in document["datasets"]] == [True, True]


def test_the_configured_policy_applies(check, monkeypatch):
    monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__SEVERITIES", '{"run-without-start": "error"}')
    assert check([event(ORDERS)]).code == 1
    monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__IGNORE", "run-without-start")
    assert check([event(ORDERS)]).json["problems"] == []


def test_repeats_are_counted_but_not_all_kept(check, monkeypatch):
    monkeypatch.setattr(collector, "MAX_PROBLEMS", 3)
    document = check([ORDERS, "oops"] * 150).json
    assert (len(document["datasets"][0]["where"]), document["datasets"][0]["occurrences"]) == (100, 150)
    assert (len(document["problems"]), document["summary"]["errors"]) == (3, 150)


def test_text_says_where_what_and_how_to_mend(check, catalog):
    west = dataset(ARN.replace("east", "west"), "table/sales/orders")
    text = check(
        [ORDERS, west, dataset("s3://lake", "\x1b[2J[red]")], "--catalog", catalog, format="text"
    ).out
    assert "linked        redshift://my-cluster.us-east-1:5439  prod.public.orders  ->  my-redshift" in text
    assert "events.jsonl:2\n  dataset  arn:aws:glue:us-west-1" in text
    assert "  compare  aws.region: event us-west-1  |  my-glue-assembly us-east-1\n" in text
    assert "\x1b" not in text
    assert text.endswith("1 linked, 1 unlinked, 1 out of scope, so the check fails\n")


def test_github_annotations_keep_names_as_text(cli, tmp_path):
    write_lines(tmp_path / "a,b.jsonl", dataset("pubsub", "100%\n::error::forged"))
    *annotations, last = cli("check", "a,b.jsonl", "--format", "github").out.splitlines()
    assert annotations
    assert all(each.partition(" ")[2].startswith("file=a%2Cb.jsonl,line=1,title=") for each in annotations)
    assert "100%25" in "".join(annotations)
    assert last.startswith("1 dataset:")


def test_html_is_written_even_when_the_check_fails(check, tmp_path):
    assert check([FUSED], "--html", "out/report.html").code == 1
    assert "glue-fused-arn" in (tmp_path / "out/report.html").read_text()


def test_it_reads_standard_input_without_importing_airflow_or_the_catalog():
    script = (
        "import sys; from airflow_lineage_provider.cli.main import main; "
        "main(['check', '-']); print('airflow' in sys.modules or 'sqlalchemy' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], input=json.dumps(ORDERS), capture_output=True, text=True
    )
    assert done.stdout == "1 dataset: 0 errors, 0 warnings\nFalse\n", done.stderr


def test_recorded_events_have_no_error(cli, shared_data, catalog):
    files = sorted((shared_data / "events").rglob("*.json"))
    summary = cli("check", *files, "--catalog", catalog, "--format", "json").json["summary"]
    assert (summary["passed"], summary["events"], summary["errors"]) == (True, len(files), 0)


def test_fix_writes_events_that_pass(check, cli, catalog, tmp_path):
    broken = [
        event(FUSED, kind="START") | {"extra": [1.5, "é"]},
        event(FUSED),
        {"dataset": FUSED},
        FUSED,
        "oops",
    ]
    result = check(broken, "--fix", "out/fixed.jsonl")
    written = [json.loads(line) for line in (tmp_path / "out/fixed.jsonl").read_text().splitlines()]
    assert written == [
        event(SALES, kind="START") | {"extra": [1.5, "é"]},
        event(SALES),
        {"dataset": SALES},
        SALES,
    ]
    assert result.code == 1
    assert cli("check", "out/fixed.jsonl", "--catalog", catalog).code == 0


def test_fix_never_harms_a_file(check, cli, tmp_path):
    assert check([FUSED], "--fix", "./events.jsonl").code == 2
    assert json.loads((tmp_path / "events.jsonl").read_text()) == FUSED
    (tmp_path / "old").write_text("kept")
    assert cli("check", "events.jsonl", "absent", "--fix", "old").code == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["events.jsonl", "old"]
    assert (tmp_path / "old").read_text() == "kept"


@pytest.mark.parametrize("format", ["json", "text", "github"])
def test_no_output_holds_a_credential(check, catalog, tmp_path, format):
    url = "postgres://etl:hunter2@db:5432"
    facets = {"dataSource": {"name": url, "uri": url}, "custom": {"password": "hunter2", url: 1}}
    leaky = event(
        dataset(url, "shop.public.orders", (url, "a.b")), ORDERS | {"facets": facets}, job=url, run=url
    )
    leaky["job"]["facets"] = {"sql": {"query": f"COPY t FROM '{url}'"}}
    leaky["run"]["facets"] = {"env": {"environmentVariables": [{"name": "DB_PASSWORD", "value": "hunter2"}]}}
    result = check([leaky], "--catalog", catalog, "--fix", "fixed", "--html", "page", format=format)
    written = (tmp_path / "fixed").read_text() + (tmp_path / "page").read_text()
    assert "postgres://db:5432" in written
    assert "hunter2" not in result.out + result.err + written


def test_fix_changes_nothing_else_in_recorded_events(cli, shared_data, tmp_path):
    files = sorted((shared_data / "events").rglob("*.json"))
    cli("check", *files, "--fix", "fixed")
    for file, line in zip(files, (tmp_path / "fixed").read_text().splitlines(), strict=True):
        blank = {"inputs": None, "outputs": None}
        assert json.loads(line) | blank == json.loads(file.read_text()) | blank
