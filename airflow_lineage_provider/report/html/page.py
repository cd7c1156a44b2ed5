"""Puts the template, the styles, the scripts and some data together as one document."""

import json
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from jinja2 import Environment, StrictUndefined

from airflow_lineage_provider.report.html.bundle import asset, bundle

_STYLES = ("theme", "page", "messages", "tables", "overview", "graph")


@dataclass(frozen=True)
class Page:
    html: str
    policy: str
    """The Content-Security-Policy, which the HTML carries too."""


def render(title: str, data: Mapping[str, Any], *, live: bool = False) -> Page:
    """A live page asks the server that sent it for its views. Any other loads nothing."""
    style = "\n".join(asset(f"styles/{name}.css") for name in _STYLES)
    script = bundle("live.js" if live else "file.js")
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    ) + ("; connect-src 'self'" if live else "")
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(asset("page.html"))
    # With no "<" in it, nothing in the data can end its element.
    embedded = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    html = template.render(title=title, policy=policy, style=style, script=script, data=embedded)
    return Page(html, policy)


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
