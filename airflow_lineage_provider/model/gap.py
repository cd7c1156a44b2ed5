"""How lineage is known, and what is not known of it."""

from typing import Literal

from msgspec import Struct

KnownBy = Literal["declared", "rule", "sql", "operator", "command", "dbt", "run", "capture"]
Part = Literal["inputs", "outputs", "columns"]
StandInKind = Literal["variable", "connection", "environment", "module", "folder"]

_NOUNS = {
    "variable": "Variable",
    "connection": "connection",
    "environment": "environment variable",
    "module": "module",
    "folder": "folder",
}


class Gap(Struct, frozen=True, order=True, gc=False):
    """Something that is not known of a task's lineage. It hides only the parts that it lists."""

    code: str
    message: str
    fix: str
    hides: tuple[Part, ...]

    @property
    def hides_datasets(self) -> bool:
        return self.hides != ("columns",)


class StandIn(Struct, frozen=True, order=True, gc=False):
    """Something that a DAG file asks for, and that cannot be had where the file is read."""

    kind: StandInKind
    name: str
    is_member: bool = False
    """Whether its module is there, and only lacks the last part of the name."""

    @property
    def noun(self) -> str:
        if self.is_member:
            return "class" if self.name.rpartition(".")[2][:1].isupper() else "name"
        return _NOUNS[self.kind]

    def __str__(self) -> str:
        return f"the {self.noun} {self.name!r}"
