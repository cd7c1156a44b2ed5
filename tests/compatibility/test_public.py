"""What public.txt lists is still there. More may be, as long as no caller has to give it."""

from collections import defaultdict
from configparser import ConfigParser
from pathlib import Path

import pytest

from tests.compatibility import surface

pytestmark = pytest.mark.newest


def assert_kept(section, found):
    listing = ConfigParser(delimiters=":", interpolation=None)
    listing.optionxform = str
    listing.read(Path(__file__).with_name("public.txt"))
    today = defaultdict(set)
    for subject, words in found:
        today[subject].update(words)

    promised = {subject: set(words.split()) for subject, words in listing[section].items()}
    assert promised
    assert not promised.keys() - today.keys(), "removed"
    for subject, words in promised.items():
        relaxed = {f"{word}!" for word in today[subject]}
        assert not words - today[subject] - relaxed, f"removed from {subject}"
        assert not {word for word in today[subject] if word.endswith("!")} - words, f"required by {subject}"


def test_python_names_and_arguments():
    assert_kept("python", surface.python())


def test_commands_and_flags():
    assert_kept("commands", surface.commands())


def test_settings():
    assert_kept("settings", surface.settings())


def test_routes():
    assert_kept("routes", surface.routes())


def test_codes(released):
    assert_kept("codes", surface.codes(released))


def test_json_keys(released, cli, postgres_url, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_SHOP", postgres_url)
    assert_kept("json", surface.outputs(released, cli))


def test_the_guard_allows_an_addition_but_no_removal_and_no_new_demand():
    today = dict(surface.commands())
    check = today.pop(subject := "airflow-lineage check")
    assert_kept("commands", [*today.items(), (subject, [*check, "--new"]), ("airflow-lineage new", ["A!"])])
    for changed in ([], [(subject, check[:-1])], [(subject, [*check, "--new!"])]):
        with pytest.raises(AssertionError, match=r"removed|required"):
            assert_kept("commands", [*today.items(), *changed])
