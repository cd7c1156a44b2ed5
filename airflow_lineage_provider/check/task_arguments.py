"""Tells, from a file's source alone, whether a value goes to an Airflow task's datasets and nowhere else."""

import re
from collections.abc import Callable

import libcst as cst
from libcst.metadata import (
    Assignment,
    ClassScope,
    GlobalScope,
    MetadataWrapper,
    ParentNodeProvider,
    PositionProvider,
    QualifiedNameProvider,
    ScopeProvider,
)

SIDES = ("inlets", "outlets")

_TASK = re.compile(
    r"airflow(?:_lineage_provider)?(?:\.\w+)*\.\w*(?:Operator|Sensor)(?:Async)?(?:\.partial)?"
    r"|airflow(?:\.sdk|\.decorators|\.providers\.common\.compat\.sdk|_lineage_provider\.compat)"
    r"\.task(?:\.\w+)?"
)


class TaskArguments:
    """A team's own function or subclass may do anything with an argument, so only Airflow's count."""

    def __init__(self, wrapper: MetadataWrapper, is_imported: Callable[[str], bool]) -> None:
        self._parents, self._scopes = wrapper.resolve(ParentNodeProvider), wrapper.resolve(ScopeProvider)
        self._names, self._places = wrapper.resolve(QualifiedNameProvider), wrapper.resolve(PositionProvider)
        self._module, self.is_imported = wrapper.module, is_imported
        self._taken = {node.value for node in self._parents if isinstance(node, cst.Name)}
        self._has_star = any(isinstance(node, cst.ImportStar) for node in self._parents)

    def meanings(self, node: cst.CSTNode) -> set[str]:
        """The full names that it may stand for."""
        found = self._names.get(node, ())
        return {each.name for each in (found() if callable(found) else found)}

    def is_declared(self, node: cst.CSTNode) -> bool:
        """Whether the value only ever becomes an inlet or an outlet, perhaps through lists and variables."""
        match self._parents.get(node):
            case cst.Element() | cst.StarredElement() as element:
                holder = self._parents[element]
                return isinstance(holder, cst.List | cst.Tuple) and self.is_declared(holder)
            case cst.Arg(keyword=cst.Name(value=side)) as argument:
                return side in SIDES and self._is_task(self._parents[argument])
            case cst.Assign(targets=[cst.AssignTarget(target=cst.Attribute(value=cst.Name() as task) as to)]):
                bound = self._only_binding(task, task.value)
                target = bound and self._parents[bound.node]
                made = self._parents[target] if isinstance(target, cst.AssignTarget) else None
                return to.attr.value in SIDES and isinstance(made, cst.Assign) and self._is_task(made.value)
            case (
                cst.Assign(targets=[cst.AssignTarget(target=cst.Name() as name)])
                | cst.AnnAssign(target=cst.Name() as name)
            ):
                return self._is_only_declared(name)
        return False

    def is_free(self, name: str, *, is_common: bool) -> bool:
        """Whether an import under this name would shadow nothing. `import *` may bring a common one."""
        return name not in self._taken and not (is_common and self._has_star)

    def is_imported_before(self, node: cst.CSTNode, name: str, module: str) -> bool:
        """Whether the name is that module here, by a plain import above."""
        if not (bound := self._only_binding(node, name)) or self._has_star:
            return False
        return (
            {each.name for each in bound.get_qualified_names_for(name)} == {module}
            and self._parents[self._parents[bound.node]] is self._module
            and self._places[bound.node].start.line < self._places[node].start.line
        )

    def _is_task(self, call: cst.CSTNode) -> bool:
        names = self.meanings(call.func) if isinstance(call, cst.Call) else ()
        return bool(names) and all(map(_TASK.fullmatch, names))

    def _only_binding(self, node: cst.CSTNode, name: str) -> Assignment | None:
        scope = self._scopes.get(node)
        found = list(scope[name]) if scope else []
        return found[0] if len(found) == 1 and isinstance(found[0], Assignment) else None

    def _is_only_declared(self, name: cst.Name) -> bool:
        bound = self._only_binding(name, name.value)
        # A class's attribute is used through its instances, which no scope shows.
        if not bound or isinstance(bound.scope, ClassScope):
            return False
        if isinstance(bound.scope, GlobalScope) and self.is_imported(name.value):
            return False
        line, uses = self._places[name].start.line, [each.node for each in bound.references]
        # Following only later uses cannot go round in a circle.
        return bool(uses) and all(
            self._places[use].start.line > line and self.is_declared(use) for use in uses
        )
