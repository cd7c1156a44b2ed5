"""What `diff` says about columns, for SQL tasks and for dbt models on top of the tables that loads create."""

import re

import pytest

from airflow_lineage_provider import api
from tests.support.dbt import write_project
from tests.support.pipelines import Task, write_dags

ENTRY = '\n[[dbt]]\nmanifest = "dbt/target/manifest.json"\nconn_id = "db"\n'


def load(table, columns, listed=""):
    typed = ", ".join(f"{name} text" for name in columns.split())
    name = f"raw.@{table}"
    return f"DROP TABLE IF EXISTS {name}; CREATE TABLE {name} ({typed}); COPY {name} {listed} FROM STDIN"


def case(loads, queries, new_loads, new_queries, *expected):
    """In a query, [name] is another query, and <name> is a table. Only a load gives its columns."""
    sides = (
        {table: load(table, *own.split(";")) for table, own in each.items()}
        for each in (loads, loads | new_loads)
    )
    return list(zip(sides, (queries, queries | new_queries), strict=True)), set(expected)


JOIN = "select net from <sales> s join <shops> o on o.id = s.id"
SALES, BOTH = {"sales": "id net"}, {"sales": "id net", "shops": "id city"}
RENAME = {"sales": "id gross"}
RENAMED = "- sales writes sales.net", "+ sales writes sales.gross"
LOST = *RENAMED, "undefined sales.net: q"
CASES = {
    "a renamed column is not found in a table with unknown columns": case(
        SALES, {"q": JOIN}, RENAME, {}, *LOST
    ),
    "nor in a known one": case(BOTH, {"q": JOIN}, RENAME, {}, *LOST),
    "nor in two unknown ones": case(SALES, {"q": f"{JOIN} cross join <days>"}, RENAME, {}, *LOST),
    "nor by a query that has changed too": case(SALES, {"q": JOIN}, RENAME, {"q": f"{JOIN} limit 9"}, *LOST),
    "nor through a star": case(
        SALES,
        {"q": "with s as (select * from <sales>) select net from s cross join <shops>"},
        RENAME,
        {},
        *LOST,
    ),
    "nor in an outer query": case(
        SALES,
        {"q": "select o.id from <shops> o where exists (select 1 from <sales> where net > '')"},
        RENAME,
        {},
        *LOST,
    ),
    "nor by USING": case(
        SALES,
        {"q": "select s.id from <sales> s cross join <shops> join <days> using (net)"},
        RENAME,
        {},
        *LOST,
    ),
    "a query that says where the column now is": case(
        SALES,
        {"q": JOIN},
        RENAME,
        {"q": JOIN.replace("net", "o.net")},
        *RENAMED,
        "- q reads sales.net",
        "+ q reads shops.net",
        "~ q writes q.net",
    ),
    "a column moves to a known table": case(
        BOTH,
        {"q": JOIN},
        {"sales": "id", "shops": "id city net"},
        {},
        "- sales writes sales.net",
        "+ shops writes shops.net",
        "- q reads sales.net",
        "+ q reads shops.net",
        "~ q writes q.net",
    ),
    "a column may have moved to a table that is new to the query": case(
        SALES,
        {"q": "select net from <sales>"},
        RENAME,
        {"q": "select net from <sales> cross join <shops>"},
        *RENAMED,
        "- q reads sales.net",
        "+ q reads shops",
        "+ q reads shops.net",
        "~ q writes q.net",
        "unknown q",
    ),
    "a new column is in the other table too": case(
        BOTH, {"q": JOIN}, {"shops": "id city net"}, {}, "+ shops writes shops.net", "ambiguous shops.net: q"
    ),
    "a new column must be in the unknown table too": case(
        {"shops": "id"},
        {"q": JOIN},
        {"shops": "id net"},
        {},
        "+ shops writes shops.net",
        "ambiguous shops.net: q",
    ),
    "a new column of an outer query hides none of an inner one": case(
        SALES,
        {"q": "select id from <sales> where id in (select shop from <shops>)"},
        {"sales": "id net shop"},
        {},
        "+ sales writes sales.shop",
        "unknown q",
    ),
    "a new join has a bare name too": case(
        BOTH,
        {"q": "select id from <sales>"},
        {},
        {"q": "select id from <sales> cross join <shops>"},
        "+ q reads shops",
        "+ q reads shops.id",
        "ambiguous shops.id: q",
        "unknown q",
    ),
    "a star brings a second column of one name": case(
        SALES,
        {"q": "select *, 1 as tax from <sales>"},
        {"sales": "id net tax"},
        {},
        "+ sales writes sales.tax",
        "ambiguous sales.tax: q",
    ),
    "a star makes the sides of a union unequal": case(
        BOTH,
        {"q": "select * from <sales> union select * from <shops>"},
        {"shops": "id city zip"},
        {},
        "+ shops writes shops.zip",
        "unknown q",
    ),
    "a table is named only in a comment": case(
        SALES, {"q": "select id from <shops> /* join <sales> */"}, RENAME, {}, *RENAMED
    ),
    "a load's columns that nobody reads": case(SALES, {}, RENAME, {}, *RENAMED),
    "a column that the load leaves empty": case(
        {"sales": "id;(id)"}, {}, {"sales": "id net;(id)"}, {}, "+ sales defines sales.net"
    ),
    "a load leaves out a column that is read": case(
        SALES, {"q": JOIN}, {"sales": "id net;(id)"}, {}, "- sales writes sales.net", "unfilled sales.net: q"
    ),
    "a star passes on a new column": case(
        SALES,
        {"q": "select * from <sales>"},
        {"sales": "id net tax"},
        {},
        "+ sales writes sales.tax",
        "+ q reads sales.tax",
        "+ q writes q.tax",
    ),
    "a star comes to be known": case(
        {},
        {"p": "select * from <sales>", "q": "select * from [p]"},
        {},
        {"p": "select id from <sales>"},
        "unknown p",
    ),
    "a list in place of a star lacks a column that is read": case(
        {},
        {"p": "select * from <sales>", "q": "select net from [p]"},
        {},
        {"p": "select id from <sales>"},
        "undefined p.net: q",
        "unknown p",
    ),
    "a bare name comes to be placed": case(
        {},
        {"q": JOIN},
        SALES,
        {},
        "+ sales writes sales",
        "+ sales writes sales.id",
        "+ sales writes sales.net",
    ),
    "a rename mends a query": case(
        SALES,
        {"p": "select id, net as n from <sales>", "q": "select id, net from [p]", "r": "select * from [q]"},
        {},
        {"p": "select id, net from <sales>"},
        "- p writes p.n",
        "+ p writes p.net",
    ),
    "a rename breaks a query, and leaves those after it as they were": case(
        SALES,
        {"p": "select id, net from <sales>", "q": "select id, net from [p]", "r": "select * from [q]"},
        {},
        {"p": "select id, net as n from <sales>"},
        "- p writes p.net",
        "+ p writes p.n",
        "undefined p.net: q",
    ),
    "a query that is traced in part loses a column": case(
        {},
        {"p": JOIN.replace("net", "s.id, net"), "q": "select id from [p]"},
        {},
        {"p": JOIN.replace("net", "s.id as n, net")},
        "- p writes p.id",
        "+ p writes p.n",
        "undefined p.id: q",
        "unknown p",
    ),
}


def write_version(folder, side, is_dbt):
    """Each case has its number before its names."""
    pipelines, models = [], {}
    for number, (versions, _) in enumerate(CASES.values()):
        (loads, queries), own = versions[side], f"c{number}_"
        tasks = [Task(own + name, sql.replace("@", own)) for name, sql in loads.items()]
        for name, sql in queries.items():
            source, ref = (
                (r"{{ source('raw', '@\1') }}", r"{{ ref('@\1') }}") if is_dbt else (r"raw.@\1", r"mart.@\1")
            )
            text = re.sub(r"\[(\w+)]", ref, re.sub(r"<(\w+)>", source, sql)).replace("@", own)
            if is_dbt:
                models[own + name] = text
            else:
                tasks.append(Task(own + name, f"CREATE TABLE mart.{own}{name} AS {text}"))
        pipelines.append(tasks)
    write_dags(folder, pipelines)
    if is_dbt:
        write_project(folder / "dbt", models)
        with (folder / "airflow-lineage.toml").open("a") as file:
            file.write(ENTRY)
    return folder


def lines(answer):
    def last(name):
        return name.rpartition(".")[2]

    def subject(each):
        return ".".join(filter(None, (last(each["name"]), each["column"])))

    for key, sign in {"removed": "-", "added": "+", "rewired": "~"}.items():
        for each in answer[key]:
            verb = "reads" if each["side"] == "input" else each.get("kind", "writes")
            yield f"{sign} {last(each['job'])} {verb} {subject(each)}"
    for each in answer["breaking"]:
        yield f"{each['cause']} {subject(each)}: {' '.join(last(job['name']) for job in each['readers'])}"
    yield from (f"unknown {last(note.split()[0])}" for note in answer["unknown"])


@pytest.fixture(scope="module", params=["tasks", "models"])
def said(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("columns")
    sides = (write_version(folder / name, side, request.param == "models") for side, name in enumerate("ab"))
    return list(lines(api.diff(*sides).json()))


@pytest.mark.parametrize("name", CASES)
def test_all_that_diff_says(said, name):
    own = f"c{list(CASES).index(name)}_"
    assert {line.replace(own, "") for line in said if own in line} == CASES[name][1]
