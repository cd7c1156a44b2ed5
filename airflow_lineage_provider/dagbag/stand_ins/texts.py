"""Follows a stand-in through plain text, such as `f"{stage}_eu"`, which has no methods of ours.

The team's code is compiled with a call around what it compares, cuts, calls or assigns to, and is
otherwise the same.
"""

import ast
import builtins
import re
import sys
from collections.abc import Callable
from copy import deepcopy
from datetime import date
from functools import cache
from importlib.machinery import SourceFileLoader
from io import IOBase
from pathlib import PurePath
from traceback import walk_stack
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any

from airflow_lineage_provider.dagbag.isolation import is_own
from airflow_lineage_provider.dagbag.stand_ins.usage import Usage
from airflow_lineage_provider.dagbag.stand_ins.value import Value
from airflow_lineage_provider.model import StandIn

_READ_TEXT = {"re", "urllib", "posixpath", "genericpath", "fnmatch", "glob", "shlex", "textwrap", "uuid"}
_FILL_TEXT = {"format", "format_map", "join", "replace"}
_UNWATCHED = re.compile(
    r"posix\..*|.*\.(exec|eval|_*(set|del)attr_*|__enter__|_*import_.*|set_local.*|push.*|popen)"
)
_IMMUTABLE = (str, bytes, int, float, tuple, date, PurePath, re.Pattern, type(None))
_READS_DICT = {"get", "items", "keys", "values", "copy"}


def install(usage: Usage) -> None:
    def behind(*values: object) -> StandIn | None:
        texts = (str(each) for each in values if isinstance(each, str | PurePath))
        return next(filter(None, map(usage.lookups.stand_in_of, texts)), None)

    def compared(value: Any) -> Any:
        if usage.lookups.stand_ins and (stand_in := behind(value)):
            usage.branch_on(stand_in)
        return value

    def cut(value: Any) -> Any:
        stand_in = usage.lookups.stand_ins and type(value) is str and behind(value)
        return Value(usage, stand_in, f"({value})", is_result=True) if stand_in else value

    def changed(value: Any) -> Any:
        if not isinstance(value, _IMMUTABLE):
            usage.changed[id(value)] = value
        return value

    def called(function: Any) -> Any:
        if isinstance(function, MethodDescriptorType | WrapperDescriptorType):
            usage.is_unwatched |= not issubclass(function.__objclass__, _IMMUTABLE)
        if not isinstance(function, FunctionType | MethodType | BuiltinFunctionType | MethodWrapperType):
            return function
        owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
        usage.is_unwatched |= bool(_UNWATCHED.fullmatch(f"{getattr(function, '__module__', '')}.{name}"))
        if not isinstance(owner, ModuleType | type) and not (type(owner) is dict and name in _READS_DICT):
            changed(owner)

        def call(*args: Any, **kwargs: Any) -> Any:
            result = function(*args, **kwargs)
            if type(owner) is dict:
                compared(args[0])
            elif stand_in := behind(owner, *(() if name in _FILL_TEXT else (*args, *kwargs.values()))):
                if isinstance(result, tuple) or (isinstance(result, str) and not behind(result)):
                    return Value(usage, stand_in, f".{name}{owner, args}", is_result=True)
                if not isinstance(result, str | PurePath | IOBase) and not (
                    type(result) is list and behind(*result)
                ):
                    usage.branch_on(stand_in)
            return result

        return call if _reads_text(function, owner, name) else function

    vars(builtins).update({f"_lineage_{each.__name__}": each for each in (compared, cut, changed, called)})
    get_code: Callable[..., Any] = SourceFileLoader.get_code

    def get_watched_code(loader: SourceFileLoader, name: str) -> Any:
        if not is_own(path := loader.path):
            return get_code(loader, name)
        usage.note_asking()
        # Airflow keeps a plugin that it has loaded, and would not load it for the next file.
        callers = (frame.f_code.co_filename for frame, _ in walk_stack(sys._getframe()))
        usage.is_unwatched |= any(each.endswith("plugins_manager.py") for each in callers)
        return watched_code(path, loader.get_data(path))

    SourceFileLoader.get_code = get_watched_code  # type: ignore[method-assign, assignment]


@cache
def watched_code(path: str, source: bytes) -> CodeType:
    return compile(_Watched().visit(ast.parse(source, path)), path, "exec", dont_inherit=True)


def _reads_text(function: object, owner: object, name: str) -> bool:
    if type(owner) is dict:
        return name == "get"
    module = str(getattr(function, "__module__", "")).partition(".")[0]
    return isinstance(owner, str | re.Pattern | PurePath) or module in _READ_TEXT or function is isinstance


class _Watched(ast.NodeTransformer):
    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.ops[0], ast.Is | ast.IsNot):
            node.left, *node.comparators = (
                _through("compared", each) for each in (node.left, *node.comparators)
            )
        return node

    def visit_Attribute(self, node: ast.Attribute | ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            node.value = _through("changed", node.value)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.AST]:
        """`+=` changes a list in place, whoever else has it."""
        old = deepcopy(node.target)
        old.ctx = ast.Load()
        # A call in the target must not be made twice. `object` is older than any file, so it is a trace.
        is_plain = not any(isinstance(each, ast.Call | ast.Await | ast.Yield) for each in ast.walk(old))
        noted = _through(
            "changed", old if is_plain else ast.copy_location(ast.Name("object", ast.Load()), old)
        )
        return [ast.copy_location(ast.Expr(noted), node), self.generic_visit(node)]

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.visit_Attribute(node)
        if isinstance(node.slice, ast.Slice | ast.UnaryOp) or type(getattr(node.slice, "value", "")) is int:
            node.value = _through("cut", node.value)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        node.func = _through("called", node.func)
        return node


def _through(helper: str, node: ast.expr) -> ast.expr:
    name = ast.copy_location(ast.Name(f"_lineage_{helper}", ast.Load()), node)
    return node if isinstance(node, ast.Constant) else ast.copy_location(ast.Call(name, [node], []), node)
