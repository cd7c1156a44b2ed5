"""The fix that the page offers to copy."""

import json
from collections.abc import Mapping
from typing import Any

from airflow_lineage_provider.model import Json
from airflow_lineage_provider.model.tree import list_at, text_at
from airflow_lineage_provider.report.terminal import printable


def fix_to_copy(entry: Mapping[str, Any]) -> Json | None:
    """A dataset's builder call with its columns. If it will still not link, a comment inside it says why."""
    if not (call := entry["builder_call"]):
        return None
    link = entry["link"] or {}
    after = link.get("after_repair") or link
    fault = None
    if after.get("status") in ("unlinked", "ambiguous"):
        fault = after.get("message") or after["reason"] or after["status"]
    function, _, arguments = call.removesuffix(")").partition("(")
    if fields := _fields(entry):
        arguments += f", fields={fields}"
    if fault:
        arguments = f"\n    # It will still not link: {printable(fault)}\n    {arguments}\n"
    return {"code": f"{function}({arguments})", "links": after.get("status") == "linked", "fault": fault}


def _fields(entry: Mapping[str, Any]) -> str | None:
    listed = list_at(entry["repaired"], "facets", "schema", "fields") or entry["columns"]
    columns = [
        [text_at(each, key).strip() and text_at(each, key) for key in ("name", "type", "description")]
        for each in listed
    ]
    columns = [column for column in columns if column[0]]
    if not columns:
        return None
    if all(kind and not description for _, kind, description in columns):
        return f"{{{', '.join(f'{_literal(name)}: {_literal(kind)}' for name, kind, _ in columns)}}}"
    return f"[{', '.join(_field(*column) for column in columns)}]"


def _field(name: str, kind: str, description: str) -> str:
    if not kind and not description:
        return _literal(name)
    return f"({', '.join(map(_literal, [name, kind, description] if description else [name, kind]))})"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if text else "None"
