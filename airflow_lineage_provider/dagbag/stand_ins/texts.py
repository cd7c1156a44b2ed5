"""Follows a stand-in through plain text, such as `f"{stage}_eu"`, which has no methods of ours.

The team's code is compiled with a call around what it compares, cuts or calls. That is all that it changes.
"""

import ast
import builtins
import re
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from io import IOBase
from pathlib import PurePath
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

from airflow_lineage_provider.dagbag.isolation import is_own
from airflow_lineage_provider.dagbag.stand_ins.usage import Usage
from airflow_lineage_provider.dagbag.stand_ins.value import Value
from airflow_lineage_provider.model import StandIn

_READ_TEXT = {"re", "urllib", "posixpath", "genericpath", "fnmatch", "glob", "shlex", "textwrap", "uuid"}
_FILL_TEXT = {"format", "format_map", "join", "replace"}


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

    def called(function: Any) -> Any:
        if not isinstance(function, FunctionType | MethodType | BuiltinFunctionType):
            return function
        owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")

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

    vars(builtins).update(_lineage_compared=compared, _lineage_cut=cut, _lineage_called=called)
    get_code: Callable[..., Any] = SourceFileLoader.get_code

    def get_watched_code(loader: SourceFileLoader, name: str) -> Any:
        if not is_own(loader.path):
            return get_code(loader, name)
        tree = _Watched().visit(ast.parse(loader.get_data(loader.path), loader.path))
        return compile(tree, loader.path, "exec", dont_inherit=True)

    SourceFileLoader.get_code = get_watched_code  # type: ignore[method-assign, assignment]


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

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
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
