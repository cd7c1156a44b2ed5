"""The stand-in's state: a store of entities, custom metadata, and a search index that can lag."""

import copy
import json
from collections import defaultdict
from itertools import count
from uuid import UUID

MAX_TEXT = 100_000
ENDS = {
    "inputs": "inputToProcesses",
    "outputs": "outputFromProcesses",
    "process": "columnProcesses",
    "database": "schemas",
    "atlanSchema": "tables",
    "table": "columns",
    "bucket": "objects",
}
"""Each relationship, and its name at the other end."""
SUPERTYPES = {"IcebergColumn": ["Column"], "IcebergTable": ["Table"], "DremioPhysicalDataset": ["Table"]}
REQUIRED = {
    "Schema": "database",
    "Table": "atlanSchema",
    "Column": "table",
    "S3Object": "bucket",
    "ColumnProcess": "process",
}


class RefusalError(Exception):
    def __init__(self, status, message, headers=None):
        super().__init__(status, message, headers or {})


class Store:
    def __init__(self):
        self.entities, self.metadata_sets = {}, []
        self.unreadable = set()
        """The GUIDs of entities that the API key may find, and not read."""
        self.result_window = 100_000
        self._named = defaultdict(dict)
        self._edges = defaultdict(dict)  # By GUID, then by relationship and other GUID: whether it holds.
        self._frozen_index = None
        self._numbers = count(1)

    def add(self, type_name, qualified_name, status="ACTIVE", **attributes):
        """As a crawler or a person would. A relationship is given as one entity or a list of them."""
        entity = self._new(type_name, qualified_name)
        links = {name: attributes.pop(name) for name in ENDS.keys() & attributes.keys()}
        entity["attributes"] |= {"name": qualified_name.rpartition("/")[2], **attributes}
        entity["status"] = status
        self._link(entity, {name: _listed(ends) for name, ends in links.items()})
        return entity

    def lag(self):
        """The index stays as it is now."""
        self._frozen_index = copy.deepcopy(self.entities)

    def purge(self, entity):
        del self.entities[entity["guid"]], self._named[entity["attributes"]["qualifiedName"]]

    def find(self, type_name, qualified_name):
        named = self._named.get(qualified_name, {})
        return next(iter(named.values()), None) if type_name == "Asset" else named.get(type_name)

    def with_guid(self, guid):
        if guid not in self.entities:
            raise RefusalError(404, f"Given instance guid {guid} is invalid/not found")
        return self.entities[guid]

    def read(self, entities, related, skip_failed=False):
        allowed = [each for each in entities if each["guid"] not in self.unreadable]
        if len(allowed) < len(entities) and not skip_failed:
            raise RefusalError(403, "This key is not authorized to read an entity")
        return {"entities": [self.shown(each, related) for each in allowed]}

    def ends(self, entity, relationship):
        edges = self._edges[entity["guid"]].items()
        return [self.entities[guid] for (name, guid), holds in edges if holds and name == relationship]

    def shown(self, entity, related):
        relationships = {}
        for (name, guid), holds in self._edges[entity["guid"]].items() if related else ():
            other = self.entities[guid]
            is_live = holds and other["status"] == entity["status"] == "ACTIVE"
            end = {"guid": guid, "typeName": other["typeName"], "entityStatus": other["status"]}
            end["relationshipStatus"] = "ACTIVE" if is_live else "DELETED"
            if name in REQUIRED.values():
                relationships[name] = end
            else:
                relationships.setdefault(name, []).append(end)
        return entity | ({"relationshipAttributes": relationships} if related else {})

    def save(self, entities, with_metadata, overwrite):
        """All or nothing."""
        if len({(each["typeName"], each["attributes"]["qualifiedName"]) for each in entities}) < len(
            entities
        ):
            raise RefusalError(400, "An entity is in the batch twice")
        links, mutated = [self._checked(each) for each in entities], defaultdict(list)
        for sent, ends in zip(entities, links, strict=True):
            key = sent["typeName"], sent["attributes"]["qualifiedName"]
            old = self.find(*key)
            before = old and copy.deepcopy(self.shown(old, True))
            entity = old or self._new(*key)
            entity["attributes"] |= {
                key: value for key, value in sent["attributes"].items() if key not in ENDS
            }
            entity["status"] = sent.get("status", entity["status"])
            if with_metadata and overwrite:
                entity["businessAttributes"] = {}
            for name, values in (sent.get("businessAttributes") or {}).items() if with_metadata else ():
                entity["businessAttributes"].setdefault(name, {}).update(values)
            self._link(entity, ends)
            if before != self.shown(entity, True):
                mutated["UPDATE" if old else "CREATE"].append(_header(entity))
        return {"mutatedEntities": mutated, "guidAssignments": {}}

    def archive(self, guids):
        found = [self.with_guid(guid) for guid in guids]
        for entity in found:
            for each in (entity, *self.ends(entity, "columns")):
                each["status"] = "DELETED"
        return {"mutatedEntities": {"DELETE": [_header(entity) for entity in found]}}

    def define(self, definition, is_new):
        definition = copy.deepcopy(definition)
        others = [each for each in self.metadata_sets if is_new or each["name"] != definition["name"]]
        if any(each["displayName"] == definition["displayName"] for each in others):
            raise RefusalError(400, "A type with this display name already exists")
        if is_new:
            definition["name"] = f"set{len(others)}"
        for place, attribute in enumerate(definition["attributeDefs"]):
            attribute["name"] = attribute["name"] or f"{definition['name']}property{place}"
            # Atlan keeps every option as text.
            options = attribute["options"].items()
            attribute["options"] = {k: v if isinstance(v, str) else json.dumps(v) for k, v in options}
        self.metadata_sets = [*others, definition]
        return definition

    def search(self, request):
        dsl, shown = request["dsl"], request.get("attributes", ())
        if dsl["size"] > 300 or dsl["from"] + dsl["size"] > self.result_window:
            raise RefusalError(400, "Result window is too large")
        index = self.entities if self._frozen_index is None else self._frozen_index
        found = list(filter(_test(dsl["query"]), index.values()))
        page = [_header(entity, *shown) for entity in found[dsl["from"] :][: dsl["size"]]]
        return {"queryType": "INDEX", "approximateCount": len(found)} | ({"entities": page} if page else {})

    def _new(self, type_name, qualified_name):
        number = next(self._numbers)
        entity = {
            "typeName": type_name,
            "guid": str(UUID(int=number)),
            "status": "ACTIVE",
            "createTime": number // 3 + 1,
            "attributes": {"qualifiedName": qualified_name},
            "businessAttributes": {},
        }
        self.entities[entity["guid"]] = self._named[qualified_name][type_name] = entity
        return entity

    def _link(self, entity, links):
        for name, ends in links.items():
            for holds, others in ((False, self.ends(entity, name)), (True, ends)):
                for other in others:
                    self._edges[entity["guid"]][name, other["guid"]] = holds
                    self._edges[other["guid"]][ENDS[name], entity["guid"]] = holds

    def _checked(self, sent):
        """The entities that it refers to, by relationship."""
        attributes, kind = sent["attributes"], sent["typeName"]
        old = self.find(kind, attributes["qualifiedName"])
        needed = ["name", *(() if old else ("connectionQualifiedName", REQUIRED.get(kind, "name")))]
        if missing := [name for name in needed if not attributes.get(name)]:
            raise RefusalError(400, f"{kind}: mandatory attribute value missing: {missing}")
        if any(
            isinstance(value, str) and len(value.encode("utf-16-le")) > 2 * MAX_TEXT
            for value in attributes.values()
        ):
            raise RefusalError(500, f"Attribute exceeds limit of {MAX_TEXT} characters")
        connection = "/".join(attributes["qualifiedName"].split("/")[:3])
        if not self.find("Connection", connection):
            raise RefusalError(403, f"Not authorized to write in {connection}")
        defined = {
            (each["name"], one["name"]): one for each in self.metadata_sets for one in each["attributeDefs"]
        }
        for name, values in (sent.get("businessAttributes") or {}).items():
            for key in values:
                options = defined.get((name, key), {}).get("options", {})
                for option, value in (("assetTypesList", kind), ("applicableConnections", connection)):
                    if value not in json.loads(options.get(option, "[]")):
                        raise RefusalError(400, f"{name}.{key} does not apply to {value}")
        return {
            name: [*map(self._referred, _listed(attributes[name]))] for name in ENDS if name in attributes
        }

    def _referred(self, reference):
        found = self.find(reference["typeName"], reference["uniqueAttributes"]["qualifiedName"])
        if not found or found["status"] != "ACTIVE":
            raise RefusalError(404, f"Referenced entity {reference} is not found")
        return found


def _listed(value):
    return value if isinstance(value, list) else [value]


def _header(entity, *shown):
    kept = {
        key: value for key, value in entity["attributes"].items() if key in ("qualifiedName", "name", *shown)
    }
    return {key: entity[key] for key in ("typeName", "guid", "status", "createTime")} | {"attributes": kept}


def _test(query):
    ((operator, operand),) = query.items()
    if operator == "bool":
        tests = [_test(part) for clause in ("filter", "must") for part in operand.get(clause, ())]
        if either := [_test(part) for part in operand.get("should", ())]:
            tests.append(lambda entity: any(test(entity) for test in either))
        return lambda entity: all(test(entity) for test in tests)
    ((field, wanted),) = operand.items()
    if field.startswith("set"):
        # The index of custom metadata ignores case.
        return lambda entity: any(
            values.get(field, "").lower() == wanted["value"].lower()
            for values in entity["businessAttributes"].values()
        )
    if field == "__superTypeNames.keyword":
        asked = set(wanted if operator == "terms" else [wanted["value"]])
        return lambda entity: bool(
            asked & {"Referenceable", "Asset", *SUPERTYPES.get(entity["typeName"], ())}
        )
    among = set(wanted)
    holds = {
        "term": lambda value: value == wanted["value"],
        "terms": lambda value: value in among,
        "prefix": lambda value: value.startswith(wanted["value"]),
        "range": lambda value: value >= wanted["gte"],
    }[operator]
    own = {"__state": "status", "__timestamp": "createTime", "__typeName.keyword": "typeName"}.get(field)
    return lambda entity: holds(entity[own] if own else entity["attributes"].get(field))
