"""Shell text alone, with no task. Bash itself judges the words."""

import subprocess

import pytest

from airflow_lineage_provider.extraction.shell.commands import commands
from airflow_lineage_provider.extraction.shell.programs import NotUnderstood, read_shell
from airflow_lineage_provider.project_file import SqlEntry
from airflow_lineage_provider.sql import UNKNOWN


@pytest.mark.parametrize(
    "script",
    [
        r"""show "a \" \$b \n" 'c "d'e\ f""",
        'A=1; B="$A two"; show $B "$B" x${A}y "é $A  $B "',
        "export A=out; bash -ec 'show $A \"$A\"'",
        "A=in bash -c 'show $A'",
        "show a \\\n  b > /dev/stdout c",
        'A=x && show "one\n  $A\n\ntwo" "" 12 -f=3',
        "show {a} a=b 'x'\"y\"z # not this",
    ],
)
def test_words_are_those_that_bash_gives(script):
    defined = "show() { printf '%s\\0' \"$@\"; }; export -f show; "
    printed = subprocess.run(["bash", "-c", defined + script], capture_output=True, text=True, check=True)
    (command,) = commands(script)
    for ours, right in zip(command.words[1:], printed.stdout.split("\0")[:-1], strict=True):
        assert ours == right or (UNKNOWN in ours and "{" in right)


@pytest.mark.parametrize(
    "script",
    [
        "show $NOT_SET",
        "A=1; if x; then A=2; fi; show $A",
        "A=1; x || A=2; show $A",
        "A=1; for A in a b; do show $A; done",
        "A=1; while x; do show $A; A=2; done",
        "A=1; read A; show $A",
        "A=1; . ./settings; show $A",
        "A=1; A+=2; show $A",
        "A=1; bash -c 'show $A'",
        "show ${A:-b}",
        "show a{b,c}",
        "show $(date)",
    ],
)
def test_a_word_that_only_a_run_can_tell_is_unknown(script):
    (command,) = (each for each in commands(script) if each.program == "show")
    assert UNKNOWN in command.words[1]


def told(script):
    for found in read_shell(script):
        if isinstance(found, NotUnderstood):
            yield "gap"
        elif isinstance(found, SqlEntry):
            yield f"{found.namespace} {found.database} {found.text.strip()}"
        else:
            side, entry = found
            yield f"{side[:-4]} {entry.uri or entry.table}" + ("" if entry.kind == "fills" else " deletes")


PG = "postgres://db:5432 shop"


@pytest.mark.parametrize(
    ("script", "right"),
    [
        ("psql -h db -U etl -v ON_ERROR_STOP=1 shop -c 'SELECT 1'", [f"{PG} SELECT 1"]),
        ("psql postgresql://etl:pw@db/shop <<< 'SELECT 1' > /tmp/a", [f"{PG} SELECT 1", "out /tmp/a"]),
        ("T=a; cd /; psql 'host=db dbname=shop' <<EOF\nSELECT $T\nEOF", [f"{PG} SELECT a"]),
        ("true && PGHOST=db psql -dshop <<'EOF'\nSELECT $1\nEOF", [f"{PG} SELECT $1"]),
        ("PGHOST=db psql $URL -c 'SELECT 1'", [f"postgres://{UNKNOWN}:5432 {UNKNOWN} SELECT 1"]),
        ("psql postgres://etl:12/34@db/shop -c 'SELECT 1'", ["gap"]),
        ("psql -h db shop -f load.sql", ["gap"]),
        ("psql -h db shop < load.sql", ["gap"]),
        ("psql -h db shop -c '\\c other' -c 'SELECT 1'", ["gap"]),
        ("mysql -h db -P 3307 -uetl -psecret shop -e 'SELECT 1'", ["mysql://db:3307 shop SELECT 1"]),
        (
            "bq --project_id=p query --nouse_legacy_sql --destination_table d.t 'SELECT 1'",
            ["bigquery p SELECT 1", "out d.t"],
        ),
        ("bq query --dry_run 'DELETE FROM d.t'", []),
        (
            "bq load --source_format CSV p:d.t gs://b/a,gs://b/c x:STRING",
            ["in gs://b/a", "in gs://b/c", "out p:d.t"],
        ),
        ("bq extract p:d.t gs://b/a", ["in p:d.t", "out gs://b/a"]),
        ("bq cp -f d.a d.b", ["in d.a", "out d.b"]),
        ("bq load --new_option value d.t gs://b/a", ["gap"]),
        ("gsutil -m -h 'A:b' cp gs://a/x.csv gs://b/in/", ["in gs://a/x.csv", "out gs://b/in/x.csv"]),
        ("gsutil rsync -n gs://a/x gs://b/y", ["gap"]),
        ("gsutil rm -a gs://a/x; gsutil ls -l gs://a", ["out gs://a/x deletes"]),
        ("gcloud --project p storage rsync -r gs://a/x gs://b/", ["in gs://a/x", "out gs://b/"]),
        ("aws --region r s3 sync s3://a/x /data --exclude '*.tmp'", ["in s3://a/x", "out /data"]),
        ("gzip -c x | aws s3 cp - s3://a/x.gz", ["gap", "out s3://a/x.gz"]),
        ("aws s3 cp s3://a/x s3://b/y --dryrun", ["gap"]),
        ("aws glue start-job-run", ["gap"]),
        (
            "ogr2ogr -f PostgreSQL PG:host=db /vsis3/a/x.shp -nln Big-Roads -lco SCHEMA=geo",
            ["in s3://a/x.shp", "out geo.big_roads"],
        ),
        (
            "ogr2ogr -spat -1 -1 1 1 /tmp/a.gpkg 'PG:host=db dbname=shop' geo.roads",
            ["in geo.roads", "out /tmp/a.gpkg"],
        ),
        ("ogr2ogr PG:host=db /tmp/a.shp", ["in /tmp/a.shp", "gap"]),
        ("f() { gsutil rm gs://a/x; }; echo $(./load)", ["gap"]),
        ("psql -c 'SELECT", ["gap"]),
        ("gsutil; bq; aws; ogr2ogr", ["gap"] * 4),
        ("", []),
        ("docker exec -itu me -e PGHOST=db c psql shop -c 'SELECT 1'", ["gap"]),
        ("docker exec -it -u me -e PGHOST=db c psql shop -c 'SELECT 1' >/a", [f"{PG} SELECT 1", "out /a"]),
        ("PGHOST=db docker exec c psql shop -c 'SELECT 1'", [f"postgres://{UNKNOWN}:5432 shop SELECT 1"]),
        ("PGHOST=db docker container exec -ePGHOST c psql shop -c 'SELECT 1'", [f"{PG} SELECT 1"]),
        ("docker exec c psql -h localhost shop -c 'SELECT 1'", ["gap"]),
        ("docker compose -f a.yml run --rm tools gsutil cp gs://a/x /tmp/x", ["in gs://a/x"]),
        ("docker run --entrypoint gsutil tools rm gs://a/x", ["out gs://a/x deletes"]),
        ("kubectl -n etl exec pod -c main -- sh -c 'cd /; gsutil cat gs://a/x > /x'", ["in gs://a/x"]),
        ("docker run tools test; docker exec --new a c gsutil rm gs://a/x; docker exec c", ["gap"] * 3),
        ("docker; docker ps; kubectl exec; docker exec -e", ["gap"] * 4),
    ],
)
def test_what_a_command_reads_and_writes(script, right):
    assert list(told(script)) == right
