"""Finds the part of a name that changes from run to run: a partition, or a scratch folder."""

import re

from airflow_lineage_provider.naming import Quirk
from airflow_lineage_provider.validation.engine import examples
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.steps import Fault, Subject

_KEY_VALUE = re.compile(r"(?<=[^/])/[\w.-]+=[^/=]+(?:/|$)")
_YEAR, _MONTH, _DAY = "(?:19|2[0-9])[0-9]{2}", "(?:0[1-9]|1[0-2])", "(?:0[1-9]|[12][0-9]|3[01])"
_DATE = rf"{_YEAR}-{_MONTH}-{_DAY}|{_DAY}\.{_MONTH}\.{_YEAR}|{_YEAR}{_MONTH}{_DAY}"
# The folders that OpenLineage's own trimmers take for dates: a day with any time after it, a month, or
# a year, a month and perhaps a day in folders of their own.
_LAST_DATE = re.compile(
    rf"(?<=[^/])/(?:(?:{_DATE})[TZ\s:.0-9-]*|{_YEAR}-?{_MONTH}|{_YEAR}/(?:{_MONTH}|[1-9])(?:/(?:{_DAY}|[1-9]))?)$"
)
# The search reads the whole name again for each folder. No object key is longer than this.
_LONGEST_NAME = 1024


PARTITION_FOLDER = rule(
    "partition-folder",
    "warning",
    "The name is one partition. It is trimmed only on request.",
    bad=("s3://lake", "raw/orders/dt=2025-03-01"),
    good=examples.S3,
)


def partition(subject: Subject, *, trim: bool) -> Fault | None:
    if subject.has(Quirk.GOOGLE_TABLE_ID):
        whole = re.sub(r"(?<=\w)\$(?:[0-9]+|__[A-Z]+__)$", "", subject.name)
    elif subject.store and subject.store.holds_files:
        whole = _without_folders(subject.name)
    else:
        return None
    if whole == subject.name:
        return None
    problem = "is one partition, so it will not meet those who read or write the whole"
    advice = f"use name {whole!r}, or turn on trim_partitions"
    return Fault(PARTITION_FOLDER, "name", problem, advice, name=whole if trim else None)


def _without_folders(name: str) -> str:
    if "=" in name and (folder := _KEY_VALUE.search(name)):
        name = name[: folder.start()]
    while len(name) <= _LONGEST_NAME and (folder := _LAST_DATE.search(name)):
        name = name[: folder.start()]
    return name


SCRATCH_FOLDER = rule(
    "scratch-folder",
    "warning",
    "The name is a scratch folder of one run.",
    bad=("gs://scratch", ".spark-bigquery-application_1700000000000_0001"),
    good=("bigquery", "acme.sales.orders"),
)
_ENGINES_SCRATCH = re.compile(
    r"(?:^|/)(?:\.spark-(?:bigquery|staging)-|\.hive-staging|\.sparkStaging/|_temporary/)"
)
_SCRATCH_WORD = re.compile(r"(?i)(?<![a-z])(?:te?mp|scratch|staging)(?![a-z])")
_ONE_RUN = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|application_[0-9]{13}_[0-9]")


def scratch(subject: Subject) -> Fault | None:
    name = subject.name
    if not subject.store or not subject.store.holds_files:
        return None
    if not _ENGINES_SCRATCH.search(name) and not (
        _ONE_RUN.search(name) and _SCRATCH_WORD.search(f"{subject.namespace}/{name}")
    ):
        return None
    problem = "is a scratch folder for one run, so each run adds a dataset that nothing else reads"
    return Fault(SCRATCH_FOLDER, "name", problem, "name the table or the folder where the data ends up")
