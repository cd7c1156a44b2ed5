"""Writes the docs' generated parts from the code: `python -m tests.doc_tables`."""

import inspect
import json
import re
from pathlib import Path

from airflow_lineage_provider import datasets, gaps
from airflow_lineage_provider.extraction.operator_rules import provider_rules
from airflow_lineage_provider.naming import stores
from airflow_lineage_provider.validation import RULES, repair_json
from tests import reference_pages

DOCS = Path(__file__).parents[1] / "docs"

_TABLE = re.compile(r"(<!-- generated: ([\w ]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def as_json(example):
    return dict(zip(("namespace", "name"), example, strict=True)) if isinstance(example, tuple) else example


def regenerated(page):
    tables = {
        "builders": _builders,
        "errors": lambda: _rules("error"),
        "warnings": lambda: _rules("warning"),
        "backends": _backend_rules,
        "gaps": lambda: [("Code", "Meaning"), *((f"`{kind.code}`", kind.meaning) for kind in gaps.KINDS)],
    }
    parts = {
        "transfers": _transfers,
        "commands": reference_pages.commands,
        "operators": reference_pages.operator_classes,
        "python": reference_pages.functions,
        "options": reference_pages.options,
        "json": reference_pages.json_keys,
    }

    def generated(match):
        name, *arguments = match[2].split(maxsplit=1)
        if name in tables:
            return match[1] + _markdown(tables[name]()) + match[3]
        return match[1] + "".join(f"{line}\n" for line in parts[name](*arguments)) + match[3]

    return _TABLE.sub(generated, page)


def _builders():
    yield "Store", "Builder", "Namespace", "Name"
    for store in sorted(stores(), key=lambda store: store.title.lower()):
        calls = "<br>".join(_signature(name) for name in reference_pages.BUILDERS.get(store.key, [store.key]))
        if store.key == "iceberg":
            yield store.title, calls, "the location's", "the location's"
        else:
            yield store.title, calls, f"`{store.namespace}`", f"`{store.name}`"


def _transfers():
    sides = {
        name: (bool(rule.inputs or rule.sql_entries), bool(rule.outputs))
        for name, rule in provider_rules().items()
    }
    for which, wanted in (
        ("what they read and write", (True, True)),
        ("only what they read", (True, False)),
        ("only what they write", (False, True)),
    ):
        names = sorted((f"`{name}`" for name in sides if sides[name] == wanted), key=str.lower)
        yield f"- These name {which}: {', '.join(names)}."


def _signature(name):
    parameters = [
        parameter.name if parameter.default is parameter.empty else f"{parameter.name}={parameter.default!r}"
        for parameter in inspect.signature(getattr(datasets, name)).parameters.values()
        if parameter.kind is parameter.KEYWORD_ONLY
    ]
    return f"`{name}({', '.join(parameters)})`"


def _rules(severity):
    yield "Code", "Fault", "Wrong", "Right", "Repaired"
    for rule in sorted(RULES.values(), key=lambda rule: rule.code):
        if rule.severity == severity and not rule.backend:
            mended = not isinstance(rule.bad, str) and repair_json(as_json(rule.bad)) == as_json(rule.good)
            mended = mended or rule.code in ("dropped-by-airflow", "namespace-alias")
            wrong, right = _example(rule.bad, rule.good), _example(rule.good, rule.bad)
            yield f"`{rule.code}`", rule.summary, wrong, right, "yes" * mended


def _backend_rules():
    yield "Code", "Severity", "Fault", "Source"
    for rule in sorted(RULES.values(), key=lambda rule: rule.code):
        if rule.backend:
            yield f"`{rule.code}`", rule.severity, rule.summary, rule.source


def _example(example, other):
    """Without the facets that the other example has too."""
    if isinstance(example, str):
        return example
    if isinstance(example, tuple):
        return "<br>".join(f"`{text if text and text == text.strip() else repr(text)}`" for text in example)
    same = other["facets"] if isinstance(other, dict) else {}
    return "<br>".join(
        f"{key}: `{json.dumps({name: value for name, value in facet.items() if name[0] != '_'})}`"
        for key, facet in example["facets"].items()
        if facet != same.get(key)
    )


def _markdown(rows):
    head, *body = rows
    return "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *body])


if __name__ == "__main__":
    for file in DOCS.rglob("*.md"):
        file.write_text(regenerated(file.read_text()))
