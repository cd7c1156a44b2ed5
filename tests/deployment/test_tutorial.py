"""Follows docs/tutorial.md in one shell, and compares what it prints with that page and the README."""

import doctest
import os
import re
import shutil
import subprocess
import sys

from tests.deployment.installation import built
from tests.support.services import ROOT

_STEP = re.compile(r"this\sto\s`([^`]+)`:\n\n```\w+\n(.*?)^```$|^```console\n(.*?)^```$", re.M | re.S)
_END = "-- exit code"


def steps(page):
    """Each command, with the output that the page shows for it."""
    for name, content, console in _STEP.findall((ROOT / page).read_text()):
        if name:
            yield f"cat >> {name} <<'FILE'\n{content}FILE", ""
        for step in re.split(r"^\$ ", console, flags=re.MULTILINE)[1:]:
            yield step.partition("\n")[::2]


def follow(commands, folder):
    """What each command prints, and its exit code."""
    clone = folder / "clone"
    shutil.copytree(ROOT / "example_dags", clone / "example_dags")
    script = "exec 2>&1\nset -o pipefail\n" + "".join(f"{each}\necho {_END} $?\n" for each in commands)
    env = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}
    env["PATH"] = os.pathsep.join([f"{sys.prefix}/bin", str(built("dbt")), env["PATH"]])
    env |= {"HOME": str(folder), "TMPDIR": str(folder)}
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.com"}
    printed = subprocess.run(
        ["bash", "-c", script], cwd=clone, env=env, capture_output=True, text=True
    ).stdout
    # A command that takes long, as on a busy machine, also says how far it is.
    printed = re.sub(r"(?m)^Reading DAG files: .*\n", "", printed)
    return re.findall(rf"(.*?){_END} (\d+)\n", printed, re.DOTALL)


def test_each_step_prints_what_the_page_shows(tmp_path):
    commands, shown = zip(*steps("docs/tutorial.md"), strict=True)
    printed, codes = zip(*follow(commands, tmp_path), strict=True)
    ((first, in_readme),) = steps("README.md")
    compared = [
        *zip(commands, shown, printed, strict=True),
        (first, in_readme, printed[commands.index(first)]),
    ]
    wrong = [
        f"$ {command}\n{got}"
        for command, wanted, got in compared
        if not doctest.OutputChecker().check_output(wanted, got, doctest.ELLIPSIS)
    ]
    assert not wrong, "\n".join(wrong)
    failed = [
        (command.split()[1], code) for command, code in zip(commands, codes, strict=True) if code != "0"
    ]
    assert failed == [("diff", "1")]
