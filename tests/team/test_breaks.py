"""Each case is a DAG of chained SQL tasks in a schema of its own, so that one `diff` answers them all."""

import pytest

from airflow_lineage_provider import api
from tests.support.pipelines import Task, write_dags

MAKE = "CREATE TABLE IF NOT EXISTS @sales (id int, net int)"
FILL = "INSERT INTO @sales (id, net) SELECT id, net FROM @feed"
LESS = "INSERT INTO @sales (id) SELECT id FROM @feed"
UNLISTED = FILL.replace("(id, net) ", "")
TIDY = "DELETE FROM @sales WHERE id IS NULL"
READ = "INSERT INTO @board (net) SELECT net FROM @sales"
ELSEWHERE = FILL.replace("@sales", "@other")
STAGE = "CREATE TABLE @sales AS SELECT id, net FROM @feed"
VIEW = "CREATE VIEW @shown AS SELECT net FROM @sales"
DROP = "DROP TABLE IF EXISTS @sales"
TABLE, COLUMN = [("sales", None)], [("sales", "net")]


def into(name, sql=FILL):
    return sql.replace("@sales", f"@{name}")


CASES = {
    "only a clean-up is left": ([FILL, TIDY, READ], [TIDY, READ], TABLE),
    "only a truncation is left": ([f"TRUNCATE @sales; {FILL}", READ], ["TRUNCATE @sales", READ], TABLE),
    "only the definition is left": ([MAKE, FILL, READ], [MAKE, READ], TABLE),
    "only a copy of itself is left": ([FILL, READ], [FILL.replace("feed", "sales"), READ], TABLE),
    "the definition goes": ([MAKE, FILL], [FILL], TABLE),
    "a write moves to a table that nothing creates": ([MAKE, FILL], [MAKE, ELSEWHERE], [("other", None)]),
    "a column goes beside a clean-up": ([FILL, TIDY, READ], [LESS, TIDY, READ], COLUMN),
    "a column goes beside its definition": ([f"{MAKE}; {FILL}", READ], [f"{MAKE}; {LESS}", READ], COLUMN),
    "a column goes from the definition": ([MAKE, FILL], [MAKE.replace(", net int", ""), FILL], COLUMN),
    "an update takes over a column": (
        [FILL, READ],
        [LESS, "UPDATE @sales s SET net = f.net FROM @feed f WHERE f.id = s.id", READ],
        [],
    ),
    "a column is put before one that is filled by position": (
        [MAKE, UNLISTED],
        [MAKE.replace("net", "tax int, net"), UNLISTED],
        COLUMN,
    ),
    "the same, under constants": (
        [MAKE, "INSERT INTO @sales VALUES (1, 2)"],
        [MAKE.replace("net", "tax int, net"), "INSERT INTO @sales VALUES (1, 2)"],
        COLUMN,
    ),
    "a column is put at the end": ([MAKE, UNLISTED], [MAKE.replace(")", ", tax int)"), UNLISTED], []),
    "a column is put before one that is listed": (
        [MAKE, FILL],
        [MAKE.replace("net", "tax int, net"), FILL],
        [],
    ),
    "a source's columns change places under a star": (
        [into("feed", MAKE), MAKE, "INSERT INTO @sales SELECT * FROM @feed"],
        ["CREATE TABLE @feed (net int, id int)", MAKE, "INSERT INTO @sales SELECT * FROM @feed"],
        [("sales", "id"), *COLUMN],
    ),
    "a column goes under a star of an unknown source": (
        [MAKE, "INSERT INTO @sales SELECT * FROM @feed"],
        [MAKE.replace(", net int", ""), "INSERT INTO @sales SELECT * FROM @feed"],
        COLUMN,
    ),
    "a drop under a view": ([STAGE, VIEW], [STAGE, VIEW, DROP], TABLE),
    "a drop with its view": ([STAGE, VIEW], [STAGE, VIEW, f"DROP VIEW @shown; {DROP}"], []),
    "a look at the table before it is filled": (
        [MAKE, READ, FILL],
        [MAKE, READ, f"{FILL} WHERE id > 0"],
        [],
    ),
    "a drop before the reader": ([FILL, READ], [FILL, DROP, READ], TABLE),
    "a drop that nothing undoes": ([FILL, READ], [FILL, READ, DROP], TABLE),
    "a staging table is dropped at the end": ([STAGE, READ], [STAGE, READ, DROP], []),
    "a staging table is dropped first": ([STAGE, READ], [DROP, STAGE, READ], []),
    "a drop is rolled back": ([FILL, READ], [FILL, f"BEGIN; {DROP}; ROLLBACK", READ], []),
    "a rename": ([FILL, READ], [FILL, "ALTER TABLE @sales RENAME TO old", READ], TABLE),
    "a dropped column": ([FILL, READ], [FILL, "ALTER TABLE @sales DROP COLUMN net", READ], COLUMN),
    "a late truncation": ([FILL, READ], [FILL, "TRUNCATE @sales", READ], TABLE),
    "an early truncation": ([FILL, READ], ["TRUNCATE @sales", FILL, READ], []),
    "another table and a call": ([FILL, READ], [f"{ELSEWHERE}; CALL note()", READ], TABLE),
    "it no longer parses": ([FILL, READ], ["INSERT INTO @other (id) SELEC id FRM @feed", READ], TABLE),
    "a repair goes": (["UPDATE @feed SET net = 0 WHERE net < 0", FILL], [FILL], []),
    "a clean-up goes": ([FILL, TIDY, READ], [FILL, READ], []),
    "a template that could be it": ([FILL, READ], [into("{{ run_id }}"), READ], []),
    "a template that could not": ([FILL, READ], [into("sales_{{ ds }}"), READ], TABLE),
    "one template": (
        [into("a_{{ ds }}"), into("a_{{ds}}", READ)],
        [into("b_{{ ds }}"), into("a_{{ds}}", READ)],
        [("a_{{ ds }}", None)],
    ),
    "behind a branch": (
        [FILL + "{% if ds > '2' %} WHERE id > 0{% endif %}", READ],
        [ELSEWHERE + "{% if ds > '2' %} WHERE id > 0{% endif %}", READ],
        TABLE,
    ),
    **{
        reader: ([FILL, reader], [LESS, reader], COLUMN * is_broken)
        for reader, is_broken in {
            "SELECT max(net) FROM @sales": True,
            "SELECT * FROM @sales": True,
            "SELECT id FROM (SELECT id, net FROM @sales) s": True,
            "SELECT 1 FROM @sales JOIN @feed USING (net)": True,
            "DELETE FROM @sales WHERE net < 0": True,
            "UPDATE @sales SET id = net": True,
            "SELECT count(id) FROM @sales": False,
            "SELECT count(*) FROM @sales": False,
            "WITH s AS (SELECT * FROM @sales) SELECT id FROM s": False,
        }.items()
    },
}


@pytest.fixture(scope="module")
def answer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("breaks")
    versions = (
        [[Task(f"t{n}", sql) for n, sql in enumerate(case[side])] for case in CASES.values()]
        for side in (0, 1)
    )
    return api.diff(
        *(write_dags(folder / name, each) for name, each in zip("ab", versions, strict=True))
    ).json()


@pytest.mark.parametrize("name", CASES)
def test_what_a_change_breaks(answer, name):
    schema = f"shop.p{list(CASES).index(name)}."
    found = [each for each in answer["breaking"] if each["name"].startswith(schema)]
    assert [(each["name"].removeprefix(schema), each["column"]) for each in found] == CASES[name][2]


def test_a_truncation_in_another_dag_than_the_writers_breaks_the_readers(tmp_path):
    def dags(name, *tidying):
        sqls = [[FILL, READ], [into("kept"), into("kept", READ)], ["SELECT 1", *tidying]]
        tasks = [[Task(f"t{n}", sql.replace("@", "mart.")) for n, sql in enumerate(each)] for each in sqls]
        return write_dags(tmp_path / name, tasks)

    after = dags("b", "TRUNCATE @sales", "TRUNCATE @kept", into("kept"))
    found = api.diff(dags("a"), after).json()["breaking"]
    assert [(each["name"], each["cause"]) for each in found] == [("shop.mart.sales", "empties")]


@pytest.mark.newest
def test_sql_in_a_shell_command_breaks_as_that_of_an_operator(tmp_path):
    names = ["a column goes from the definition", "the same, under constants", "one template"]
    for side, folder in enumerate("ab"):
        text = "from airflow.operators.bash import BashOperator as Bash\n"
        text += "from airflow_lineage_provider.compat import DAG\n"
        for n, name in enumerate(names):
            commands = (f'psql -h db -d shop -c "{sql}"'.replace("@", f"p{n}.") for sql in CASES[name][side])
            tasks = (f"Bash(task_id='t{at}', bash_command={each!r})" for at, each in enumerate(commands))
            text += f"with DAG('p{n}'): {' >> '.join(tasks)}\n"
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "dags.py").write_text(text)
    found = api.diff(tmp_path / "a", tmp_path / "b").json()["breaking"]
    assert [(each["name"].rpartition(".")[2], each["column"]) for each in found] == [
        each for name in names for each in CASES[name][2]
    ]


def test_a_task_that_now_runs_before_its_source_breaks(tmp_path):
    make, fill, read, other = (Task(f"t{n}", sql) for n, sql in enumerate([MAKE, FILL, READ, "SELECT 1"]))
    late = Task("late", "UPDATE @sales s SET net = f.net FROM @feed f WHERE f.id = s.id")
    before = [[make, fill, read], [make, fill], [make, fill, read, other], [fill, late, read]]
    after = [[make, read, fill], [fill, make], [other, make, fill, read], [fill, read, late]]
    found = api.diff(write_dags(tmp_path / "a", before), write_dags(tmp_path / "b", after)).json()["breaking"]
    assert [(each["name"], each["cause"], each["readers"][0]["name"]) for each in found] == [
        ("shop.p0.sales", "late", "p0.t2"),
        ("shop.p1.sales", "late", "p1.t1"),
        ("shop.p3.sales", "late", "p3.t2"),
    ]
