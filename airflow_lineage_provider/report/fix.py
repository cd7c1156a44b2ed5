"""What `fix` changed in DAG files, and what it left."""

from collections.abc import Iterator, Sequence
from difflib import unified_diff

from rich.text import Text

from airflow_lineage_provider.check.rewrite import Rewrite
from airflow_lineage_provider.model import Finding, Json, Location
from airflow_lineage_provider.model.json import finding_json
from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.report.terminal import count, line, printable


def document(rewrites: Sequence[Rewrite], written: bool) -> Json:
    return {
        "written": written,
        "files": [each.path for each in rewrites if each.after != each.before],
        "fixed": [_finding(finding) for each in rewrites for finding in each.fixed],
        "left": [_finding(finding) for each in rewrites for finding in each.left],
        "diff": patch(rewrites),
    }


def patch(rewrites: Sequence[Rewrite]) -> str:
    """A unified diff. A credential in it is left out, so such a line is for reading and does not apply."""
    rows: list[str] = []
    for each in rewrites:
        before, after = (side.decode(errors="replace").splitlines() for side in (each.before, each.after))
        rows += unified_diff(before, after, each.path, each.path, lineterm="")
    return "".join(f"{redact(row)}\n" for row in rows)


def lines(rewrites: Sequence[Rewrite], written: bool) -> Iterator[Text]:
    fixed = [finding for each in rewrites for finding in each.fixed]
    left = [finding for each in rewrites for finding in each.left]
    for row in () if written else patch(rewrites).split("\n")[:-1]:
        yield Text("\t".join(map(printable, row.split("\t"))), {"+": "green", "-": "red"}.get(row[0], ""))
    for finding in fixed if written else ():
        yield line((str(finding.location), "bold"), ("  fixed  ", "green"), f"{finding.code}: {finding.fix}")
    for finding in left:
        yield line(
            (str(finding.location), "bold"),
            ("  left   ", "yellow"),
            f"{finding.code}: {finding.message}; {finding.fix}",
        )
    files = count(sum(each.after != each.before for each in rewrites), "file")
    verb = "Fixed" if written else "Would fix"
    yield line(f"{verb} {count(len(fixed), 'finding')} in {files}, and left {len(left):,}.")


def _finding(finding: Finding) -> Json:
    location = finding.location or Location()
    return finding_json(finding) | {"file": location.file, "line": location.line}
