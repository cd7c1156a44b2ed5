"""The parts of docs/reference/ that come from the code. Each function gives lines of Markdown."""

import ast
import inspect
import re
import textwrap
from argparse import SUPPRESS, _SubParsersAction
from collections import defaultdict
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
_CATALOG_ARGUMENTS = ("catalog", "catalog_conn_id")
_SHARED_FLAGS = ("html", "events", "backend_conn_id", "atlan_conn_id", "job_namespace", "resend")
_COMMAND_OF = {
    "CatalogSyncOperator": (
        "catalog sync",
        {"conn_id", "connection", "connections", "namespace", "namespaces"},
    ),
    "CorrelationCheckOperator": ("check", {"catalog"}),
    "LineageCoverageOperator": ("coverage", {"dags", "fail_under"}),
    "LineageCsvLoaderOperator": (
        "load",
        {"storage_conn_id", "skip_bad_rows", "rename", "default", "sheet", "annotate"},
    ),
    "LineageEventReceiverOperator": ("receive", {"topic_namespace"}),
}
"""Each operator's command, and the arguments that differ from that command's flags of the same name."""
_PARAM = re.compile(r"^:(param|raises) (\w+): (.*?)(?=^:|\Z)", re.MULTILINE | re.DOTALL)


def table(head, rows):
    for row in (head, ["---"] * len(head), *rows):
        yield f"| {' | '.join(cell.replace('|', chr(92) + '|') for cell in row)} |"


def _listed(names, conjunction="and"):
    *most, last = (f"`{name}`" for name in names)
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def _command_parsers(parser):
    groups = [action for action in parser._actions if isinstance(action, _SubParsersAction)]
    if not groups:
        yield parser
    for group in groups:
        for subparser in group.choices.values():
            yield from _command_parsers(subparser)


def _commands():
    """Each command's parsers. `catalog sync` has one for each source."""
    found = defaultdict(list)
    for parser in _command_parsers(build_parser()):
        found[" ".join(parser.prog.split()[1:3])].append(parser)
    return found


def _actions(parsers):
    return [action for parser in parsers for action in parser._actions if action.dest != "help"]


def commands():
    found, takers = _commands(), defaultdict(dict)
    for dest in (*_CATALOG_ARGUMENTS, *_SHARED_FLAGS):
        for name, parsers in found.items():
            for action in _actions(parsers):
                if action.dest == dest and action.option_strings:
                    takers[_flag(action)][name] = None
    yield from ("", "## Shared flags", "")
    yield from table(
        ("Flag", "Meaning", "Commands"), [(*row, _some_of(names, found)) for row, names in takers.items()]
    )
    for name, parsers in found.items():
        yield from ("", f"## `{name}`", "", *_command(parsers))


def _some_of(names, every):
    others = [name for name in every if name not in names]
    if len(others) < len(names):
        return f"all but {_listed(others)}" if others else "all"
    return ", ".join(f"`{name}`" for name in names)


def _command(parsers):
    rows = defaultdict(list)
    for parser in parsers:
        for action in _actions([parser]):
            if not action.option_strings or action.dest not in (
                "format",
                *_CATALOG_ARGUMENTS,
                *_SHARED_FLAGS,
            ):
                rows[_flag(action)].append(parser.prog.split()[-1])
    if len(parsers) == 1:
        yield from (" ".join(filter(None, (parsers[0].description, parsers[0].epilog))), "")
        yield from table(("Argument", "Meaning"), rows)
    else:
        sources = [parser.prog.split()[-1] for parser in parsers]
        yield from (f"Crawl a [source](../catalog.md#sync): {_listed(sources, 'or')}.", "")
        yield from table(
            ("Argument", "Meaning", "Sources"), [(*row, _some_of(rows[row], sources)) for row in sorted(rows)]
        )
    (formats,) = {tuple(action.choices) for action in _actions(parsers) if action.dest == "format"}
    if formats != ("text", "json"):
        yield from ("", f"Its `--format` is {_listed(formats, 'or')}.")


def _flag(action):
    assert action.help not in (None, SUPPRESS), f"{action.dest} has no help"
    value = " | ".join(action.choices) if action.choices else action.metavar or action.dest.upper()
    value = "" if action.nargs == 0 else value + "..." * (action.nargs in ("*", "+"))
    names = [f"`{flag} {value}".rstrip() + "`" for flag in action.option_strings] or [f"`{value}`"]
    meaning = action.help % {"default": action.default}
    return ", ".join(names), meaning + " (required)" * bool(action.required and action.option_strings)


def operator_classes():
    """An argument that means what a flag of the operator's command does is only named."""
    found = _commands()
    for name in sorted(name for name in dir(operators) if name.endswith("Operator")):
        operator = getattr(operators, name)
        ours = [base for base in operator.__mro__ if base.__module__.startswith(PACKAGE)]
        meanings = {key: text for base in reversed(ours) for key, text in _docstring(base)[1].items()}
        arguments = {
            each.name: each
            for base in ours
            for each in inspect.signature(base).parameters.values()
            if each.kind is each.KEYWORD_ONLY
        }
        command, different = _COMMAND_OF.get(name, (None, set()))
        flags = {action.dest for action in _actions(found.get(command, ()))} - different
        rows = [
            (f"`{key}`", _default(each), meanings[key]) for key, each in arguments.items() if key not in flags
        ]
        yield from ("", f"## `{name}`", "", _docstring(operator)[0], "")
        yield from table(("Argument", "Default", "Meaning"), rows)
        if same := [key for key in arguments if key in flags]:
            link = f"[`{command}`](commands.md#{command.replace(' ', '-')})"
            yield from ("", f"It also takes these flags of {link} as arguments: {_listed(same)}.")
        if plain := [key for key in arguments if key not in operator.template_fields]:
            yield from ("", f"All are templated but {_listed(plain)}.")


def _default(parameter):
    if parameter.default is parameter.empty:
        return "required"
    return "" if parameter.default in (None, ()) else f"`{parameter.default!r}`"


def functions():
    builders = {name for store in stores() for name in BUILDERS.get(store.key, [store.key])}
    for suffix, names in _MODULES.items():
        module = import_module(PACKAGE + suffix)
        yield from ("", f"## `{module.__name__}`")
        values = {name: getattr(module, name) for name in names or module.__all__}
        if module is api:
            yield from _api({name: value for name, value in values.items() if inspect.isfunction(value)})
            values = {name: value for name, value in values.items() if inspect.isclass(value)}
        for name, value in values.items():
            if not (module is datasets and name in builders):
                yield from _python_object(name, value)


def _api(functions):
    """What each function does is said of its command."""
    without = [
        name for name, each in functions.items() if "catalog" not in inspect.signature(each).parameters
    ]
    yield from ("", api.__doc__.strip(), "")
    yield f"Every function but {_listed(without)} takes {_listed(_CATALOG_ARGUMENTS)} as well as these:"
    yield from ("", "```", *(_signature(name, each) for name, each in functions.items()), "```", "")
    for name, each in functions.items():
        yield from (f"- `{key}` of `{name}`: {meaning}" for key, meaning in _docstring(each)[1].items())


def _python_object(name, value):
    text, meanings = _docstring(value)
    assert text, f"{name} has no docstring"
    yield from ("", f"### `{name}`", "")
    if inspect.isfunction(value):
        yield from ("```", _signature(name, value), "```", "")
    yield text
    if inspect.isclass(value):
        meanings = _members(value) | meanings
    if described := [f"- `{key}`: {meaning}" for key, meaning in meanings.items() if meaning]:
        yield from ("", *described)
    if bare := [key for key, meaning in meanings.items() if not meaning]:
        yield from ("", f"It {'also has' if described else 'has'} {_listed(bare)}.")


def _signature(name, function):
    """Without the annotations, whose text differs between releases of Python."""
    signature = inspect.signature(function)
    bare = [
        each.replace(annotation=each.empty)
        for each in signature.parameters.values()
        if each.name not in _CATALOG_ARGUMENTS
    ]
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


def _json_objects(command):
    """From public.txt, which tests/compatibility holds equal to what the commands print."""
    objects = {
        path: ", ".join(f"`{key}`" for key in keys)
        for subject, keys in sorted(promised_words("json").items())
        for name, _, path in [subject.partition(" .")]
        if name == command
    }
    assert objects, f"public.txt has no JSON keys for {command}"
    return objects


def json_keys(subject):
    """Objects with the same keys share a row, and a bare dataset has none.

    `receive beside load` also leaves out the objects that `load` has.
    """
    command, _, other = subject.partition(" beside ")
    shown = _json_objects(other).items() if other else ()
    paths = defaultdict(list)
    for path, keys in _json_objects(command).items():
        if (path, keys) not in shown and keys != "`namespace`, `name`":
            paths[keys].append(f"`{path}`" if path else "the document")
    if list(paths.values()) == [["the document"]]:
        yield f"The keys are {next(iter(paths))}."
    else:
        yield from table(("In", "Keys"), [(", ".join(each), keys) for keys, each in paths.items()])
