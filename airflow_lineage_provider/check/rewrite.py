"""Rewrites the literal datasets in a DAG file's source. It imports nothing, and keeps comments and layout."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path

import libcst as cst
from libcst.codemod import CodemodContext
from libcst.codemod.visitors import AddImportsVisitor, RemoveImportsVisitor
from libcst.metadata import MetadataWrapper, PositionProvider
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.check.neighbours import is_own
from airflow_lineage_provider.check.task_arguments import SIDES, TaskArguments
from airflow_lineage_provider.datasets import builder_call
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import Finding, Location
from airflow_lineage_provider.validation import Policy, as_dataset, repair, validate
from airflow_lineage_provider.validation.engine.declared import dropped

_CLASSES = ("Dataset", "InputDataset", "OutputDataset")
_CURRENT = {f"openlineage.client.{at}.{name}" for at in ("event_v2", "generated.base") for name in _CLASSES}
_FIRST_VERSION = {f"openlineage.client.run.{name}" for name in _CLASSES}
_BUILDERS = "airflow_lineage_provider.datasets"
_EVENT_V2 = "openlineage.client.event_v2"
_NOT_CERTAIN = "it is not certain that only an Airflow task gets it"
_NOT_A_LITERAL = Finding(
    "not-a-literal",
    "warning",
    "its namespace or name is not a literal, so it was not looked at",
    "run `airflow-lineage check --dags`",
)


@dataclass
class Rewrite:
    path: str
    before: bytes
    after: bytes = b""
    fixed: list[Finding] = field(default_factory=list)
    left: list[Finding] = field(default_factory=list)
    """What has no one right repair, is not a literal, or may be needed as it is."""

    def withhold(self, why: str) -> None:
        """Leave the file as it is."""
        self.left += (_withheld(finding, why) for finding in self.fixed)
        self.after, self.fixed = self.before, []


def _withheld(finding: Finding, why: str) -> Finding:
    return replace(finding, fix=f"{finding.fix}; this was not done, because {why}")


def python_files(paths: Iterable[str | Path]) -> list[Path]:
    """The files, and the Python files below the folders, but for hidden folders and installed packages."""
    files: list[Path] = []
    for path in map(Path, paths):
        if not path.exists():
            raise LineageError(f"{path} does not exist. Give DAG files, or folders of them.")
        below = (file for file in sorted(path.rglob("*.py")) if is_own(file.relative_to(path)))
        files += [path] if path.is_file() else filter(Path.is_file, below)
    return list(dict.fromkeys(files))


def rewrite_source(path: str, source: bytes, policy: Policy, is_imported: Callable[[str], bool]) -> Rewrite:
    """`is_imported` says whether another file may use one of this file's names."""
    result = Rewrite(path, source, source)
    if not any(word in source for word in (b"Dataset", b"inlets", b"outlets")):
        return result
    try:
        wrapper = MetadataWrapper(cst.parse_module(source), unsafe_skip_copy=True)
    except (cst.ParserSyntaxError, SyntaxError, UnicodeError) as error:
        where = Location(path, getattr(error, "raw_line", None))
        broken = Finding("dag-import-failed", "error", "it is not valid Python", "mend the file", where)
        return replace(result, left=[broken])
    changed = wrapper.visit(rewriter := _Rewriter(result, policy, TaskArguments(wrapper, is_imported)))
    if result.fixed:
        changed = AddImportsVisitor(rewriter.context).transform_module(changed)
        result.after = RemoveImportsVisitor(rewriter.context).transform_module(changed).bytes
    return result


class _Rewriter(cst.CSTTransformer):
    METADATA_DEPENDENCIES = (PositionProvider,)

    def __init__(self, result: Rewrite, policy: Policy, tasks: TaskArguments) -> None:
        super().__init__()
        self._result, self._policy, self._tasks, self.context = result, policy, tasks, CodemodContext()
        self._values: dict[str, cst.BaseExpression] = {}
        """What each variable was last assigned."""

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.BaseExpression:  # noqa: N802
        names = self._tasks.meanings(original_node.func)
        if not names or not names <= _CURRENT | _FIRST_VERSION:
            return updated_node
        arguments = list(updated_node.args)
        indexes = _index(arguments, "namespace", 0), _index(arguments, "name", 1)
        texts = [None if index is None else _text(arguments[index].value) for index in indexes]
        if texts[0] is None or texts[1] is None:
            self._note(self._result.left, original_node, [_NOT_A_LITERAL])
            return updated_node

        given = Dataset(texts[0], texts[1])
        is_old = bool(names & _FIRST_VERSION)
        has_more = len(arguments) > 3 or any(
            each.star or (each.keyword and each.keyword.value.endswith("Facets")) for each in arguments
        )
        if not self._tasks.is_declared(original_node):
            found = validate(given, self._policy, templates=True)
            self._note(self._result.left, original_node, [_withheld(each, _NOT_CERTAIN) for each in found])
            self._note_uncertain(original_node, self._old_class(given) if is_old else [])
            return updated_node
        if is_old and has_more:
            self._note(self._result.left, original_node, self._old_class(given))
            return updated_node
        repaired = self._repair(original_node, given)
        for index, old, new in zip(indexes, texts, (repaired.namespace, repaired.name), strict=True):
            if index is not None and new != old:
                arguments[index] = arguments[index].with_changes(value=_string(new, arguments[index].value))
        if is_old and (found := self._old_class(repaired)):
            self._note(self._result.fixed, original_node, found)
            module, name = min(names).rsplit(".", 1)
            if not self._tasks.is_imported(name):
                RemoveImportsVisitor.remove_unused_import(self.context, module, name)
            # The second version takes its facets by keyword only.
            arguments[2:] = [each if each.keyword else _by_keyword("facets", each) for each in arguments[2:]]
            return updated_node.with_changes(
                func=cst.parse_expression(f"{self._module(original_node, _EVENT_V2)}.Dataset"), args=arguments
            )
        return updated_node.with_changes(args=arguments)

    def _old_class(self, dataset: Dataset) -> list[Finding]:
        message = "this Dataset is from openlineage.client.run, so Airflow drops it silently"
        return [replace(each, message=message) for each in dropped(dataset, dataset, self._policy)[:1]]

    def leave_Arg(self, original_node: cst.Arg, updated_node: cst.Arg) -> cst.Arg:  # noqa: N802
        if not original_node.keyword or original_node.keyword.value not in SIDES:
            return updated_node
        return updated_node.with_changes(value=self._declared(original_node.value, updated_node.value))

    def leave_Assign(self, original_node: cst.Assign, updated_node: cst.Assign) -> cst.Assign:  # noqa: N802
        targets = [each.target for each in original_node.targets]
        self._values |= {each.value: original_node.value for each in targets if isinstance(each, cst.Name)}
        if not all(isinstance(each, cst.Attribute) and each.attr.value in SIDES for each in targets):
            return updated_node
        return updated_node.with_changes(value=self._declared(original_node.value, updated_node.value))

    def _declared(self, old: cst.BaseExpression, new: cst.BaseExpression) -> cst.BaseExpression:
        """The value of `inlets` or `outlets`."""
        for node in _elements(old):
            self._note_indirect(node)
        if not isinstance(old, cst.List | cst.Tuple) or not isinstance(new, cst.List | cst.Tuple):
            return new
        elements = [
            each.with_changes(value=self._element(before.value) or each.value)
            for before, each in zip(old.elements, new.elements, strict=True)
        ]
        return new.with_changes(elements=elements)

    def _note_indirect(self, node: cst.BaseExpression) -> None:
        """A variable's URI is left as it is, because other code may need it as text."""
        if isinstance(node, cst.FormattedString):
            self._note(self._result.left, node, [_NOT_A_LITERAL])
        elif isinstance(node, cst.Name) and node.value in self._values:
            for each in _elements(self._values[node.value]):
                if (given := as_dataset(written := _text(each) or _dict(each))) is not None:
                    self._note(self._result.left, node, dropped(written, given, self._policy))

    def _element(self, node: cst.BaseExpression) -> cst.BaseExpression | None:
        """A builder's call in place of a URI or a dict, which Airflow would drop."""
        written = _text(node) or _dict(node)
        # On Airflow 2, any other string among the inlets may name an upstream task.
        if (given := as_dataset(written)) is None or not (found := dropped(written, given, self._policy)):
            return None
        if not self._tasks.is_declared(node):
            self._note_uncertain(node, found)
            return None
        if isinstance(written, dict):
            repaired = self._repair(node, given)
        else:
            repaired = repair(given, self._policy, templates=True)
            self._note(self._result.left, node, validate(repaired, self._policy, templates=True))
        self._note(self._result.fixed, node, found)
        if call := builder_call(repaired, self._policy):
            return cst.parse_expression(self._module(node, _BUILDERS) + call.removeprefix("datasets"))
        literals = ", ".join(
            json.dumps(text, ensure_ascii=False) for text in (repaired.namespace, repaired.name)
        )
        return cst.parse_expression(f"{self._module(node, _EVENT_V2)}.Dataset({literals})")

    def _repair(self, node: cst.CSTNode, given: Dataset) -> Dataset:
        repaired = repair(given, self._policy, templates=True)
        left = validate(repaired, self._policy, templates=True)
        if repaired is not given:
            remaining = {finding.code for finding in left}
            found = validate(given, self._policy, templates=True)
            mended = [each for each in found if each.code not in remaining]
            self._note(self._result.fixed, node, mended or found[:1])
        self._note(self._result.left, node, left)
        return repaired

    def _module(self, node: cst.CSTNode, module: str) -> str:
        """The name by which the file can use the module here. It is imported if need be."""
        package, _, name = module.rpartition(".")
        if self._tasks.is_imported_before(node, name, module):
            return name
        names = chain([name, f"lineage_{name}"], (f"lineage_{name}_{number}" for number in count(2)))
        free = next(each for each in names if self._tasks.is_free(each, is_common=each == name))
        AddImportsVisitor.add_needed_import(self.context, package, name, None if free == name else free)
        return free

    def _note_uncertain(self, node: cst.CSTNode, findings: Sequence[Finding]) -> None:
        """Airflow may never get it as it is, so it is no error."""
        warnings = [replace(_withheld(each, _NOT_CERTAIN), severity="warning") for each in findings]
        self._note(self._result.left, node, warnings)

    def _note(self, into: list[Finding], node: cst.CSTNode, findings: Sequence[Finding]) -> None:
        where = Location(self._result.path, self.get_metadata(PositionProvider, node).start.line)
        into += (finding.at(where) for finding in findings)


def _index(arguments: Sequence[cst.Arg], keyword: str, position: int) -> int | None:
    for index, argument in enumerate(arguments):
        if argument.star:
            return None
        if argument.keyword.value == keyword if argument.keyword else index == position:
            return index
    return None


def _elements(node: cst.BaseExpression) -> list[cst.BaseExpression]:
    return [each.value for each in node.elements] if isinstance(node, cst.List | cst.Tuple) else [node]


def _text(node: cst.BaseExpression) -> str | None:
    value = node.evaluated_value if isinstance(node, cst.SimpleString | cst.ConcatenatedString) else None
    return value if isinstance(value, str) else None


def _dict(node: cst.BaseExpression) -> dict[str | None, str | None] | None:
    """A literal with a namespace, a name and nothing else."""
    if not isinstance(node, cst.Dict) or len(node.elements) != 2:
        return None
    return {_text(each.key): _text(each.value) for each in node.elements if isinstance(each, cst.DictElement)}


def _string(text: str, old: cst.BaseExpression) -> cst.SimpleString:
    """In the quotes of the literal that it replaces."""
    is_single = isinstance(old, cst.SimpleString) and old.quote == "'"
    return cst.SimpleString(repr(text) if is_single else json.dumps(text, ensure_ascii=False))


def _by_keyword(keyword: str, argument: cst.Arg) -> cst.Arg:
    tight = cst.SimpleWhitespace("")
    return argument.with_changes(keyword=cst.Name(keyword), equal=cst.AssignEqual(tight, tight))
