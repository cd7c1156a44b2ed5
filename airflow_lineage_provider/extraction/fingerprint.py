"""A hash of what decides a task's lineage: its class, arguments, templates and code."""

import ast
import inspect
import linecache
import os
import re
import sys
import sysconfig
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, timedelta
from enum import Enum
from functools import cache, lru_cache, partial
from hashlib import blake2b
from pathlib import Path, PurePath
from types import FunctionType, ModuleType
from typing import Any

import attrs
from jinja2 import TemplateNotFound
from msgspec.structs import replace

from airflow_lineage_provider.compat import BaseOperator, MappedOperator
from airflow_lineage_provider.compat.tasks import given_arguments
from airflow_lineage_provider.extraction.arguments import operator_class, python_callable
from airflow_lineage_provider.extraction.exemptions import param_values
from airflow_lineage_provider.extraction.operator_rules import team_rule
from airflow_lineage_provider.extraction.volatile import steady
from airflow_lineage_provider.jinja import STAND_IN
from airflow_lineage_provider.model import Job, TaskLineage

_DEPTH = 12
_LIBRARIES = ("airflow", "airflow_lineage_provider", "builtins", "typing")
_ENDINGS = (".py", "/__init__.py")
_INCLUDED = r"""\{%[-+]?\s*(?:include|import|from|extends)\s+\\*["']([^"'\\]+)"""


def with_fingerprint(job: Job, task: Any, routines: Sequence[str] = (), *, is_running: bool = False) -> Job:
    """Comments, line numbers, the repository's folder, the time, and settings such as `retries` do not count.

    A run has real values where a file has stand-ins, and it may be given other params. Such a file also gets
    the parts that a run shares with it, so long as the source of the DAG is the same.
    """
    # The running copy has its templates rendered, and is no longer mapped.
    dag, task = task.dag, task.dag.task_dict.get(task.task_id, task)
    given, params = _given(task), {**param_values(dag), **param_values(task)}
    given["params"] = {name: value for name, value in params.items() if not name.startswith("lineage_")}
    given["macros"] = [dag.user_defined_macros, dag.user_defined_filters]
    texts = {name: repr((name, _plain(value, _DEPTH))) for name, value in given.items()}
    texts |= dict(_templates(task, "".join(texts.values())))
    texts = {name: _steady(text, dag.fileloc) for name, text in texts.items()}
    is_stand_in = hasattr(operator_class(task), "stand_in")
    fixed = [text for name, text in texts.items() if name != "params" and not STAND_IN.search(text)]
    parts: tuple[str, ...] = ()
    if is_running or is_stand_in or routines or params or len(fixed) < len(texts) - 1:
        source = _hash(_dag_source(dag.fileloc))
        parts = (source, *sorted(_hash(source + each) for each in fixed if not is_stand_in))
    return replace(
        job, fingerprint=_hash(repr([*sorted(texts.values()), *routines])), fingerprint_parts=parts
    )


def claim_of(task: Any, lineage: TaskLineage) -> tuple[str, str] | None:
    """A hash of the rule and the declarations that speak for a task, and one of what they speak for.

    A rule speaks for code, whatever its arguments. Where nothing else is known, a declaration speaks for all.
    """
    job, match = lineage.job, team_rule(task)
    if job.exempt or not job.known_by or not job.fingerprint:
        return None
    declared = [each for each in lineage.datasets if each.known_by == "declared"]
    said = repr([match and replace(match.rule, line=0), *((each.side, each.name) for each in declared)])
    # A declared dataset closes the gap of a command that is not understood, and an Asset does not.
    unread = {"declared"} if all(each.is_asset for each in declared) else {"declared", "command"}
    is_whole = bool(declared) and unread.issuperset(job.known_by)
    own = [
        (name, _plain(value, _DEPTH))
        for name, value in sorted(_given(task).items())
        if name not in ("inlets", "outlets", "params") and (is_whole or not name or callable(value))
    ]
    text = repr([own, *_templates(task, repr(own))] if is_whole else own)
    return _hash(_steady(said, task.dag.fileloc)), _hash(_steady(text, task.dag.fileloc))


def _given(task: Any) -> dict[str, Any]:
    """Its arguments, and under no name its classes."""
    given = {name: value for name, value in given_arguments(task).items() if name not in _settings()}
    classes = (kind for kind in inspect.getmro(operator_class(task)) if not _is_airflows(kind))
    code = (_with_helpers(kind) if _own_file(kind.__module__) else _source(kind) for kind in classes)
    function = {"python_callable": each} if (each := python_callable(task)) else {}
    return given | function | {"": [task.task_type, *code]}


def _steady(text: str, dag_file: str) -> str:
    return steady(text, dag_file, partial(_dag_source, dag_file))


def _dag_source(dag_file: str) -> str:
    return repr(_with_helpers(Path(dag_file)))


def _hash(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def _templates(task: Any, text: str) -> Iterator[tuple[str, str]]:
    """The files that a task's templates include, and those that a mapped task has not loaded yet."""
    endings = "|".join(map(re.escape, getattr(task, "template_ext", None) or ()))
    names = re.findall(_INCLUDED, text) + (re.findall(rf"'([^'\s]+(?:{endings}))'", text) if endings else [])
    environment: Any = names and task.dag.get_template_env()
    seen = set[str]()
    while names:
        if (name := names.pop()) not in seen:
            seen.add(name)
            with suppress(TemplateNotFound, OSError, ValueError):
                source = environment.loader.get_source(environment, name)[0]
                names += re.findall(_INCLUDED, source)
                yield f"/{name}", source


@cache
def _settings() -> frozenset[str]:
    return frozenset(inspect.signature(BaseOperator.__init__).parameters) - {"inlets", "outlets", "params"}


def _is_airflows(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in _LIBRARIES


def _plain(value: Any, depth: int, code: list[Any] | None = None) -> object:
    """A form whose `repr` has no address in memory, and no time of day. `code` collects the objects."""
    if isinstance(value, str | bytes | int | float | PurePath | timedelta | Enum | None):
        return str(value)
    if isinstance(value, BaseOperator | MappedOperator):
        return value.task_id
    if not depth or isinstance(value, date):
        return None
    inner = partial(_plain, depth=depth - 1, code=code)
    if isinstance(value, Mapping):
        return sorted(((str(key), inner(item)) for key, item in value.items()), key=lambda each: each[0])
    if isinstance(value, list | tuple | set | frozenset):
        items = list(map(inner, value))
        return items if isinstance(value, list | tuple) else sorted(items, key=repr)
    if code is not None:
        code.append(value)
        return None
    if isinstance(value, partial):
        return inner((value.func, value.args, value.keywords))
    if isinstance(function := getattr(value, "__func__", value), FunctionType):
        return _with_helpers(inspect.unwrap(function))
    if callable(value) and _own_file((kind := value if isinstance(value, type) else type(value)).__module__):
        return _with_helpers(kind), kind is value or inner(getattr(value, "__dict__", None))
    if attrs.has(type(value)):
        return inner(attrs.asdict(value, recurse=False))
    # A param has a value, and a result of another task has its operator.
    own = getattr(value, "__dict__", {})
    return type(value).__name__, inner([own[name] for name in ("value", "operator", "uri") if name in own])


@lru_cache(maxsize=4096)
def _with_helpers(function: Any) -> tuple[str, ...]:
    """A function's source, and that of the team's own functions, modules and constants that it leads to."""
    found: dict[Any, str] = {}
    waiting = [function]
    while waiting:
        if (each := waiting.pop()) in found or not isinstance(each, FunctionType | Path | type):
            continue
        found[each] = text = _source(each)
        names = _scope(each)
        file = each.__code__.co_filename if isinstance(each, FunctionType) else names.get("__file__") or ""
        for name in (*_names(text), ""):
            code: list[Any] = [value := names.get(name)]
            if type(value) in (tuple, list, dict, set) or issubclass(type(value), str):
                found[each] += repr(_plain(value, _DEPTH // 2, code))
            else:
                # A number or an object may be made of a stand-in, so it counts as it is written.
                found[each] += _assignments(file, name) if name in names else ""
                waiting.append(_own_file(value.__name__ if type(value) is ModuleType else name))
            functions = (own for own in code if type(own) in (FunctionType, type))
            waiting += (inspect.unwrap(own) for own in functions if _own_file(own.__module__ or ""))
    return tuple(found.values())


@lru_cache(maxsize=4096)
def _assignments(file: str, name: str) -> str:
    return "".join(re.findall(rf"(?m)^ *{re.escape(name)}(?::[^=\n]*)? = .*", _source(Path(file))))


def _scope(function: FunctionType | type | Path) -> dict[str, Any]:
    """The variables around it, and under no name the defaults of its parameters or the bases of a class."""
    if isinstance(function, Path):
        return {}
    if isinstance(function, type):
        return {**getattr(sys.modules.get(function.__module__), "__dict__", {}), "": function.__bases__}
    names = {**function.__globals__, "": [function.__defaults__, function.__kwdefaults__]}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            names[name] = cell.cell_contents
    return names


@lru_cache(maxsize=4096)
def _names(source: str) -> list[str]:
    """Those of its variables, and of the modules that it imports."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError:
        return []
    names = [node.id for node in nodes if isinstance(node, ast.Name)]
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = getattr(node, "module", None)
            names += (".".join(filter(None, (package, each.name))) for each in node.names)
            names += filter(None, [package])
    return list(dict.fromkeys(names))


@lru_cache(maxsize=4096)
def _own_file(module: str) -> Path | None:
    """Nothing is imported to find it. The module of a DAG file has a made-up name."""
    loaded = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
    top = module.partition(".")[0]
    folders = (each for each in sys.path if module and not loaded and top in _listed(each))
    stems = (Path(folder, *module.split(".")) for folder in folders)
    files = [Path(loaded)] if loaded else (Path(f"{stem}{end}") for stem in stems for end in _ENDINGS)
    file = next((each for each in files if each.is_file()), None)
    is_installed = file and (
        "site-packages" in file.parts or file.is_relative_to(sysconfig.get_path("stdlib"))
    )
    return None if is_installed or top in _LIBRARIES else file


@cache
def _listed(folder: str) -> set[str]:
    with suppress(OSError):
        return {name.removesuffix(".py") for name in os.listdir(folder or ".")}  # noqa: PTH208
    return set()


@lru_cache(maxsize=4096)
def _source(code: FunctionType | type | Path) -> str:
    with suppress(OSError, TypeError, SyntaxError):
        text = code.read_bytes() if isinstance(code, Path) else textwrap.dedent(_text(code))
        return ast.unparse(ast.parse(text))
    return getattr(getattr(code, "__code__", None), "co_name", None) or getattr(code, "__name__", "")


def _text(code: FunctionType | type) -> str:
    """For a function, `inspect` would first look at every module that is loaded."""
    if isinstance(code, type):
        return inspect.getsource(code)
    file, start = code.__code__.co_filename, code.__code__.co_firstlineno - 1
    linecache.checkcache(file)
    lines = linecache.getlines(file)[start:]
    return "".join(inspect.getblock(lines)) if lines else inspect.getsource(code.__code__)


def forget() -> None:
    """For a process that goes on to another DAG file."""
    for remembering in (_with_helpers, _assignments, _own_file, _source):
        remembering.cache_clear()
