"""The kinds of gap in a task's lineage, each with the step that closes it."""

import re
from typing import NamedTuple

from airflow_lineage_provider.model import SIDES, Gap, StandIn
from airflow_lineage_provider.model.gap import Part
from airflow_lineage_provider.redaction import redact

PROJECT_FILE = "airflow-lineage.toml"

_RUN = "let it run where the listener records, or declare its datasets with no Jinja"
_DECLARE = "declare those tables in inlets and outlets"


class GapKind(NamedTuple):
    code: str
    meaning: str
    fix: str

    def gap(self, message: str, hides: tuple[Part, ...] = SIDES, fix: str | None = None) -> Gap:
        return Gap(self.code, redact(message), redact(fix) if fix else self.fix, hides)


UNKNOWN_OPERATOR = GapKind(
    "unknown-operator",
    "The task declares no dataset, and nothing says what its operator reads or writes.",
    'declare its inlets and outlets, or if it moves no data, set params={"lineage_exempt": "why"}',
)
_DESCRIBE = f"declare its inlets and outlets, or write a rule for it in {PROJECT_FILE}"
UNKNOWN_COMMAND = GapKind(
    "unknown-command", "A shell command is not understood.", "declare what it uses in inlets and outlets"
)
UNKNOWN_NAME = GapKind("unknown-name", "The arguments do not give a dataset's whole name.", _DESCRIBE)
OWN_CODE = GapKind("own-code", "A subclass has its own `execute`, which may use more datasets.", _DESCRIBE)
BAD_RULE = GapKind("bad-rule", "A rule does not fit the task's arguments.", "mend the rule")
UNKNOWN_SOURCE = GapKind(
    "unknown-source",
    "Some SQL reads a file that has no known URI. The tables that it writes are known.",
    "to show where the rows come from, declare that file or its origin in inlets",
)
CLOSED_BY_DECLARING = frozenset({UNKNOWN_COMMAND.code, UNKNOWN_NAME.code, OWN_CODE.code})
RUN_ONLY = GapKind("run-only", "A name depends on something that only a run can tell.", _RUN)
BAD_TEMPLATE = GapKind("bad-template", "A template fails, or its file is not found.", "mend the template")
SLOW_TEMPLATE = GapKind(
    "slow-template",
    "A template takes longer than `template_timeout`.",
    "shorten the template, or raise [lineage_provider] template_timeout",
)
STAND_IN = GapKind("stand-in", "A name may depend on a stand-in.", "supply what the stand-in stands for")
UNRESOLVED_CONNECTION = GapKind(
    "unresolved-connection",
    "A table is known only by its connection's ID.",
    "supply the connection, or add it to the catalog",
)
UNKNOWN_SQL = GapKind("unknown-sql", "Some SQL cannot be parsed, or does not name a table.", _DECLARE)
UNKNOWN_COLUMNS = GapKind(
    "unknown-columns",
    "The columns of an output cannot all be traced.",
    "name the columns in the SQL, or sync the tables into the catalog",
)
UNKNOWN_ROUTINE = GapKind(
    "unknown-routine",
    "Some SQL calls a function or a procedure whose body is not known.",
    f"list the folder that defines it under `definitions` in {PROJECT_FILE}, or sync its database",
)
UNKNOWN_MODELS = GapKind(
    "unknown-models",
    "It is not known which dbt models a task runs.",
    f"add a [[dbt]] entry to {PROJECT_FILE}",
)
STALE_MANIFEST = GapKind(
    "stale-manifest", "A dbt project has changed since its manifest was written.", "run `dbt compile`"
)
NOT_CAPTURED = GapKind(
    "not-captured",
    "Capture saw no dataset, or could not follow all of a run.",
    "declare its inlets and outlets",
)

KINDS = [each for each in list(globals().values()) if isinstance(each, GapKind)]

_SUPPLY = {
    "variable": f"set AIRFLOW_VAR_{{upper}}, or list a file that has it under `variables` in {PROJECT_FILE}",
    "connection": (
        f"set AIRFLOW_CONN_{{upper}}, or list a file that has it under `connections` in {PROJECT_FILE}"
    ),
    "environment": f"set {{name}}, or add it to `env` in {PROJECT_FILE}",
    "module": (
        f"install the package or the git submodule that has {{name}}, "
        f"or add its folder to `python_path` in {PROJECT_FILE}"
    ),
    "folder": f"say under `mounts` in {PROJECT_FILE} which folder of the repository is deployed as {{name}}",
}
PROVIDER = re.compile(r"airflow\.providers\.((?:(?:apache|atlassian|cncf|common|dbt|microsoft)\.)?\w+)")


def how_to_supply(stand_in: StandIn) -> str:
    if stand_in.kind == "module" and (provider := PROVIDER.match(stand_in.name)):
        package = f"apache-airflow-providers-{re.sub('[._]', '-', provider[1])}"
        is_whole = provider[0] == stand_in.name
        return (
            f"install {package}" if is_whole else f"install a release of {package} that has {stand_in.name}"
        )
    if stand_in.kind == "module" and stand_in.name.startswith("airflow."):
        return f"install the release of Airflow or of its provider that has {stand_in.name}"
    return _SUPPLY[stand_in.kind].format(name=stand_in.name, upper=stand_in.name.upper())


def unknown_gap(subject: str, stand_in: StandIn | None = None) -> Gap:
    if not stand_in:
        return RUN_ONLY.gap(f"{subject} is known only when the task runs")
    message = f"{subject} depends on {stand_in}, which cannot be had here"
    return STAND_IN.gap(message, fix=how_to_supply(stand_in))


def own_code_gap(operator: type) -> Gap:
    return OWN_CODE.gap(f"{operator.__name__} has an `execute` of its own, which may do more")
