"""The parts of docs/reference/ that come from the code. Each function gives lines of Markdown."""

import ast
import inspect
import re
import textwrap
from argparse import SUPPRESS, _SubParsersAction
from importlib import import_module

from airflow_lineage_provider import api, datasets, operators
from airflow_lineage_provider.cli.main import build_parser
from airflow_lineage_provider.naming import stores
from airflow_lineage_provider.provider_info import OPTIONS
from tests.compatibility.promised import promised_words

PACKAGE = "airflow_lineage_provider"
BUILDERS = {
    "iceberg": ["iceberg_rest", "iceberg_glue"],
    "pubsub": ["pubsub_topic", "pubsub_subscription"],
    "redshift": ["redshift", "redshift_serverless"],
}
_MODULES = {
    ".api": None,
    "": ["validate", "repair", "Policy", "Finding"],
    ".datasets": None,
    ".sql": ["sql_lineage"],
    ".spark": ["configure", "patch_manifest", "SparkConfiguration", "SecretKey"],
    ".hooks.spark": None,
    ".testing": None,
    ".transformer": None,
}
_PARAM = re.compile(r"^:(param|raises) (\w+): (.*?)(?=^:|\Z)", re.MULTILINE | re.DOTALL)


def table(head, rows):
    for row in (head, ["---"] * len(head), *rows):
        yield f"| {' | '.join(cell.replace('|', chr(92) + '|') for cell in row)} |"


def commands(parser=None):
    parser = parser or build_parser()
    if groups := [action for action in parser._actions if isinstance(action, _SubParsersAction)]:
        for subparser in groups[0].choices.values():
            yield from commands(subparser)
        return
    yield from ("", f"## `{parser.prog.partition(' ')[2]}`", "")
    yield from (" ".join(filter(None, (parser.description, parser.epilog))), "")
    yield from table(
        ("Argument", "Meaning"), [_flag(each) for each in parser._actions if each.dest != "help"]
    )


def _flag(action):
    assert action.help not in (None, SUPPRESS), f"{action.dest} has no help"
    value = " | ".join(action.choices) if action.choices else action.metavar or action.dest.upper()
    value = "" if action.nargs == 0 else value + "..." * (action.nargs in ("*", "+"))
    names = [f"`{flag} {value}".rstrip() + "`" for flag in action.option_strings] or [f"`{value}`"]
    meaning = action.help % {"default": action.default}
    return ", ".join(names), meaning + " (required)" * bool(action.required and action.option_strings)


def operator_classes():
    for name in sorted(name for name in dir(operators) if name.endswith("Operator")):
        operator = getattr(operators, name)
        ours = [base for base in operator.__mro__ if base.__module__.startswith(PACKAGE)]
        meanings = {key: text for base in reversed(ours) for key, text in _docstring(base)[1].items()}
        rows = [
            (
                f"`{each.name}`",
                _default(each),
                "yes" * (each.name in operator.template_fields),
                meanings[each.name],
            )
            for base in ours
            for each in inspect.signature(base).parameters.values()
            if each.kind is each.KEYWORD_ONLY
        ]
        yield from ("", f"## `{name}`", "", _docstring(operator)[0], "")
        yield from table(("Argument", "Default", "Templated", "Meaning"), rows)


def _default(parameter):
    if parameter.default is parameter.empty:
        return "required"
    return "" if parameter.default in (None, ()) else f"`{parameter.default!r}`"


def functions():
    builders = {name for store in stores() for name in BUILDERS.get(store.key, [store.key])}
    for suffix, names in _MODULES.items():
        module = import_module(PACKAGE + suffix)
        yield from ("", f"## `{module.__name__}`")
        if suffix == ".api":
            yield from ("", module.__doc__.strip())
        for name in names or module.__all__:
            if not (module is datasets and name in builders):
                yield from _python_object(name, getattr(module, name))


def _python_object(name, value):
    text, meanings = _docstring(value)
    assert text, f"{name} has no docstring"
    yield from ("", f"### `{name}`", "")
    if inspect.isfunction(value):
        yield from ("```", _signature(name, value), "```", "")
    yield text
    if inspect.isclass(value):
        meanings = _members(value) | meanings
    if meanings:
        yield ""
        yield from (f"- `{key}`: {meaning}" if meaning else f"- `{key}`" for key, meaning in meanings.items())


def _signature(name, function):
    """Without the annotations, whose text differs between releases of Python."""
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    text = str(signature.replace(parameters=bare, return_annotation=signature.empty))
    text = re.sub(r"<function (\w+) at \w+>", r"\1", re.sub(r"=Policy\(.*?backend=None\)", "=Policy()", text))
    return textwrap.fill(name + text, 110, subsequent_indent="    ")


def _members(cls):
    """The public fields of a class, each with the text that stands below it."""
    body, found = ast.parse(inspect.getsource(cls)).body[0].body, {}
    for node, following in zip(body, [*body[1:], None], strict=True):
        if isinstance(node, ast.AnnAssign):
            found[node.target.id] = following.value.value if isinstance(following, ast.Expr) else ""
        elif cls is api.Answer and isinstance(node, ast.FunctionDef) and (text := ast.get_docstring(node)):
            found[f"{node.name}()"] = text
    return {name: " ".join(text.split()) for name, text in found.items() if not name.startswith("_")}


def _docstring(value):
    """Its prose, and the text of each `:param`."""
    text = inspect.cleandoc(value.__doc__ or "")
    meanings = {
        name: " ".join(words.replace("(templated)", "").split())
        for kind, name, words in _PARAM.findall(text)
        if kind == "param"
    }
    return _PARAM.sub("", text).strip(), meanings


def options():
    rows = (
        (
            f"`{name}`",
            *(f"`{text}`" if text else "" for text in (each["default"], each["example"])),
            each["description"],
        )
        for name, each in OPTIONS.items()
    )
    yield from table(("Option", "Default", "Example", "Meaning"), rows)


def json_keys(command):
    """From public.txt, which tests/compatibility holds equal to what the commands print."""
    rows = [
        (f"`{path}`" if path else "the document", ", ".join(f"`{key}`" for key in keys))
        for subject, keys in sorted(promised_words("json").items())
        for name, _, path in [subject.partition(" .")]
        if name == command
    ]
    assert rows, f"public.txt has no JSON keys for {command}"
    yield from table(("In", "Keys"), rows)
