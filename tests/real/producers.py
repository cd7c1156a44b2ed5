"""Runs Java, and compares our name for a dataset with a producer's."""

import os
import subprocess
from pathlib import Path

from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.validation import split_identities, validate_json
from airflow_lineage_provider.validation.engine.identity import validate_name
from airflow_lineage_provider.validation.engine.policy import DEFAULT_POLICY
from tests.support.services import ROOT

JARS = ROOT / ".venvs/jars"
EQUAL, REPAIRED, SPLIT = "equal", "equal after repair", "known to be one dataset"


def java(*arguments):
    jars = os.pathsep.join(f"{JARS}/{scope}/*" for scope in ("compile", "runtime"))
    return [
        "java",
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-Xmx512m",
        "-cp",
        jars,
        *map(str, arguments),
    ]


def ask_java(program, questions):
    """The line that a program of this folder prints for each argument."""
    command = java(Path(__file__).with_name("java") / program, *questions)
    answers = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    return dict(zip(questions, answers, strict=True))


def meeting(built, namespace, name):
    """How a producer's name meets ours, or None. It must have no error, and no repair to a third name."""
    ours, theirs = DatasetId(built.namespace, built.name), DatasetId(namespace, name)
    findings = validate_json({"namespace": namespace, "name": name})
    assert [finding for finding in findings if finding.severity == "error"] == []
    repaired = validate_name(namespace, name, DEFAULT_POLICY).repaired
    assert repaired in (ours, theirs)
    if ours == repaired:
        return EQUAL if ours == theirs else REPAIRED
    return SPLIT if split_identities([ours, theirs]) else None
