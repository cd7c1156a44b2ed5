"""Turns the JSON Schemas of an event into event types, each a tree of attributes."""

from more_itertools import flatten, map_reduce
from msgspec import Struct

from airflow_lineage_provider.ingest.process_events.fields import (
    BadEventError,
    FieldPath,
    array,
    as_object,
    field_name,
    safe,
    text,
)
from airflow_lineage_provider.ingest.process_events.references import References
from airflow_lineage_provider.model import Attribute, EventType, Json
from airflow_lineage_provider.redaction import redact, redact_record, tree_may_hold_secret

MAX_NESTING = 40
MAX_PATH = 200
"""References and alternatives lengthen the way to an attribute without nesting it."""
MAX_NODES = 20_000
MAX_TEXT = 4_000_000

_BRANCHES = ("allOf", "anyOf", "oneOf")
_ALTERNATIVES = frozenset({"$ref", *_BRANCHES})
_CONTENTS = frozenset({"properties", "items", "prefixItems"})
_STRUCTURE = _ALTERNATIVES | _CONTENTS
_UNUSUAL = _STRUCTURE | {"formula"}
_FOLLOWED_ONCE = "The schemas expand too far, so each $ref is followed only at its first use."


class Schema(Struct, frozen=True):
    name: str
    document: Json
    path: FieldPath


class _LimitError(BadEventError):
    pass


def event_types(topics: list[list[Schema]]) -> tuple[list[tuple[EventType, ...]], list[str]]:
    """The event types of each topic of one event, and warnings."""
    documents = [schema.document for schemas in topics for schema in schemas]
    references, masks = References(documents), tree_may_hold_secret(documents)
    try:
        return _Expansion(references, once=False, masks=masks).run(topics)
    except _LimitError:
        # A dozen definitions that all refer to each other have millions of paths, yet make a sound schema.
        return _Expansion(references, once=True, masks=masks).run(topics)


class _Expansion:
    """Follows each `$ref` wherever it is no cycle or, with `once`, only where a schema first uses it."""

    def __init__(self, references: References, *, once: bool, masks: bool) -> None:
        self._references, self._once, self._masks = references, once, masks
        self._nodes = self._text = 0
        self._entered: set[int] = set()
        self._warnings = [_FOLLOWED_ONCE] if once else []

    def run(self, topics: list[list[Schema]]) -> tuple[list[tuple[EventType, ...]], list[str]]:
        found = [tuple(map(self._event_type, schemas)) for schemas in topics]
        return found, list(dict.fromkeys(self._warnings))

    def _event_type(self, schema: Schema) -> EventType:
        self._entered.clear()
        root = self._attribute(schema.name, schema.document, schema.document, schema.path, 0)
        if not root.attributes:
            self._warnings.append(f"{field_name(schema.path)} has no properties. Only JSON Schema is read.")
        found = EventType(schema.name, root.description, root.attributes)
        # Its prose is masked by now, and its names and types are not.
        return redact_record(found) if self._masks else found

    def _attribute(self, name: str, node: object, document: Json, path: FieldPath, depth: int) -> Attribute:
        if not isinstance(node, dict):
            node = {} if isinstance(node, bool) else as_object(node, path)
        kind = node.get("type")
        if type(kind) is not str or not kind:
            kind = _type(node, path)
        description = self._prose(node, path, "description") if "description" in node else None
        formula = self._prose(node, path, "formula") if "formula" in node else None
        self._spend(len(name) + len(kind or "") + len(description or "") + len(formula or ""), path, depth)
        if _STRUCTURE.isdisjoint(node) or id(node) in self._entered:
            return Attribute(name, kind, description, formula)

        self._entered.add(id(node))
        contents = () if _CONTENTS.isdisjoint(node) else self._contents(node, document, path, depth + 1)
        own = Attribute(name, kind, description, formula, contents)
        alternatives = (
            [] if _ALTERNATIVES.isdisjoint(node) else self._alternatives(node, document, path, depth)
        )
        if not self._once:
            self._entered.remove(id(node))
        return _combined([own, *alternatives]) if alternatives else own

    def _contents(self, node: Json, document: Json, path: FieldPath, depth: int) -> tuple[Attribute, ...]:
        """An object's properties, and an array's items."""
        found = []
        if (properties := node.get("properties")) is not None:
            found.append(self._properties(properties, document, (*path, "properties"), depth))
        for key in ("prefixItems", "items") if "items" in node or "prefixItems" in node else ():
            if isinstance(items := node.get(key), list):
                children = [
                    self._attribute(str(index), value, document, (*path, key, index), depth)
                    for index, value in enumerate(items)
                ]
            elif items:
                item = self._attribute("items", items, document, (*path, key), depth)
                children = list(item.attributes) if item.attributes and item.type != "array" else [item]
            else:
                continue
            found.append(tuple(children))
        return _joined(found) if found else ()

    def _properties(
        self, properties: object, document: Json, path: FieldPath, depth: int
    ) -> tuple[Attribute, ...]:
        """Most are only a type and a description. Those take no call, and are counted together."""
        found, plain, characters = [], 0, 0
        for name, node in as_object(properties, path).items():
            if type(node) is dict and _UNUSUAL.isdisjoint(node):
                kind, said = node.get("type"), node.get("description", "")
                if type(kind) is str and kind and type(said) is str and not (self._masks and said):
                    found.append(Attribute(name, kind, said or None))
                    plain, characters = plain + 1, characters + len(name) + len(kind) + len(said)
                    continue
            found.append(self._attribute(name, node, document, (*path, name), depth))
        if plain:
            self._spend(characters, (*path, found[-1].name), depth, plain)
        return tuple(found)

    def _alternatives(self, node: Json, document: Json, path: FieldPath, depth: int) -> list[Attribute]:
        """The other schemas that describe the same value."""
        found = [
            self._attribute("", value, document, (*path, key, index), depth)
            for key in _BRANCHES
            if key in node
            for index, value in enumerate(array(node, key, path))
        ]
        if ref := text(node, path, "$ref"):
            pointer = (*path, "$ref")
            self._spend(len(ref), pointer, depth)
            if target := self._references.resolve(ref, document):
                found.append(self._attribute("", *target, pointer, depth))
            else:
                shown = redact(ref)[:200]
                self._warnings.append(f"The $ref {shown!r} is not in the event, so it is not followed.")
        return found

    def _prose(self, node: Json, path: FieldPath, key: str) -> str | None:
        return safe(text(node, path, key), path, self._warnings)

    def _spend(self, characters: int, path: FieldPath, depth: int, nodes: int = 1) -> None:
        self._nodes += nodes
        self._text += characters
        if depth > MAX_NESTING or len(path) > MAX_PATH:
            raise _LimitError(
                "too-deep", f"is nested too deeply. The limit is {MAX_NESTING} levels.", path[:4]
            )
        if self._nodes > MAX_NODES or self._text > MAX_TEXT:
            problem = (
                f"takes the event past {MAX_NODES:,} attributes or {MAX_TEXT:,} characters. Split the event."
            )
            raise _LimitError("too-large", problem, path[:4])


def _type(node: Json, path: FieldPath) -> str | None:
    kinds = node.get("type")
    if kinds is None and not _CONTENTS.isdisjoint(node):
        return "object" if "properties" in node else "array"
    if isinstance(kinds, list) and all(isinstance(kind, str) and kind for kind in kinds):
        return "|".join(kinds) or None
    return text(node, path, "type")


def _combined(parts: list[Attribute]) -> Attribute:
    """One attribute from several descriptions of it. Types add up, and otherwise the first one wins."""
    if len(parts) == 1:
        return parts[0]
    kinds: list[str] = []
    description = formula = None
    for part in parts:
        kinds += part.type.split("|") if part.type else ()
        description, formula = description or part.description, formula or part.formula
    attributes = _joined([part.attributes for part in parts if part.attributes])
    return Attribute(parts[0].name, "|".join(dict.fromkeys(kinds)) or None, description, formula, attributes)


def _joined(groups: list[tuple[Attribute, ...]]) -> tuple[Attribute, ...]:
    if len(groups) == 1:
        return groups[0]
    by_name = map_reduce(flatten(groups), lambda attribute: attribute.name)
    return tuple(map(_combined, by_name.values()))
