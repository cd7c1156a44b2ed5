"""Plants secrets, and searches for them."""

import copy
import itertools
import os
import random
import tempfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.support.secrets import FORMS

MARK = "zq7x"


def planted(value, secrets, keys_of=("properties", "fields", "columns"), key=None):
    """Copies of the value, each with a secret in another of its strings or of the keys that users choose."""
    if isinstance(value, str):
        yield next(secrets)
    for at in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        for item in planted(value[at], secrets, keys_of, at):
            changed = copy.copy(value)
            changed[at] = item
            yield changed
        if key in keys_of and isinstance(at, str):
            yield {next(secrets): value[at]}


def every_form(value, secrets):
    """Each field gets each form."""
    return [each for secret in secrets for each in planted(value, itertools.repeat(secret))]


class Run:
    """Runs commands in a folder of their own, and gathers all that they print, log, store and write."""

    def __init__(self, cli, caplog, folder):
        self._cli, self._caplog = cli, caplog
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self.input, self.out = self.folder / "input", self.folder / "out"
        self.out.mkdir()
        self.events, self.html = ("--events", self.out / "events"), ("--html", self.out / "page")

    def __call__(self, *arguments, catalog=True):
        result = self._cli(*arguments, *(("--catalog", self.out / "catalog.db") if catalog else ()))
        search(result.out + result.err + self._caplog.text, arguments[:2])
        return result

    def stored(self):
        """The export. The catalog's own bytes are searched too, which covers all that is read from it."""
        for file in filter(Path.is_file, self.out.iterdir()):
            search(file.name + _text_of(file), file.name)
        result = self("catalog", "export")
        return result.json if result.code == 0 else None

    def browse(self, dataset):
        """Runs each command that reads the catalog."""
        for command in (["findings"], ["coverage"], ["impact", dataset], ["catalog", "lineage", dataset]):
            assert self(*command).code < 2
            self(*command, "--format", "json")


def search(text, where):
    at = text.lower().find(MARK)
    if at >= 0:
        pytest.fail(f"{where}: {text[max(0, at - 120) : at + 30]!r}", pytrace=False)


def _text_of(file):
    if file.suffix != ".xlsx":
        return file.read_text("latin-1")
    with zipfile.ZipFile(file) as workbook:
        return "".join(workbook.read(name).decode("latin-1") for name in workbook.namelist())


def _forms(seed, password):
    return [form.format(f"Zq7x{password}") for form in random.Random(seed).sample(FORMS, len(FORMS))]


def with_secrets(test):
    """Gives the test every form, in a drawn order and around a drawn password.

    Set `LEAK_EXAMPLES` for more than one draw.
    """
    secrets = st.builds(_forms, st.integers(), st.text("abcXYZ019_", min_size=4, max_size=30))
    examples = int(os.environ.get("LEAK_EXAMPLES", "1"))
    quick = settings(max_examples=examples, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    return quick(given(secrets=secrets)(test))
