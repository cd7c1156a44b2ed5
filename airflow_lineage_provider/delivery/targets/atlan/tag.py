"""The custom metadata that marks what an instance made."""

import json
from collections.abc import Set

from airflow_lineage_provider.delivery.targets.atlan.assets import PARENTS, Entity
from airflow_lineage_provider.delivery.targets.atlan.client import AtlanClient, AtlanError
from airflow_lineage_provider.model import Json, LineageSource
from airflow_lineage_provider.model.job import METADATA_PROPERTY, METADATA_SET
from airflow_lineage_provider.model.tree import get, list_at, text_at

PROCESS_TYPES = frozenset({"Process", "ColumnProcess"})
TAGGED_TYPES = PROCESS_TYPES | {"Database", "S3Bucket", "KafkaTopic", *PARENTS}
_DESCRIPTION = "Names the loader instance or the receiver that manages an asset."


class Tag:
    """Atlan gives a set and its properties internal names, under which the values travel."""

    def __init__(self, client: AtlanClient, source: LineageSource) -> None:
        self._set_name, self._property_name = tag_names(source)
        self._client, self._instance = client, source.name
        self._read()

    @property
    def exists(self) -> bool:
        return bool(self._property)

    @property
    def filter(self) -> Json:
        """The index may ignore case, so confirm what it finds with `marks`."""
        return {"term": {self._property["name"]: {"value": self._instance}}}

    @property
    def value(self) -> Json:
        return {"businessAttributes": {self._set["name"]: {self._property["name"]: self._instance}}}

    def owner(self, entity: Entity) -> str:
        values = entity.business_attributes
        return text_at(values, self._set["name"], self._property["name"]) if self.exists else ""

    def marks(self, entity: Entity) -> bool:
        return self.owner(entity) == self._instance

    def define(self, connections: Set[str]) -> None:
        """Make the set and its property exist, and apply to these connections."""
        if self._applies(connections):
            return
        # An update replaces the whole set, so it starts from the latest.
        self._read()
        try:
            if not self._applies(connections):
                self._client.define_metadata_set(self._definition(connections), is_new=not self._set)
            refusal = "Atlan did not keep it."
        except AtlanError as error:
            refusal = str(error)  # Another instance may have been quicker.
        self._read()
        if not self._applies(connections):
            raise AtlanError(
                f"The custom metadata {self._set_name!r} cannot be set up. {refusal} The API key must be "
                f"allowed to manage custom metadata, or an admin must add the text property "
                f"{self._property_name!r} for {', '.join(sorted(connections))}."
            )

    def _read(self) -> None:
        sets = self._client.metadata_sets()
        self._set: Json = next((each for each in sets if each.get("displayName") == self._set_name), {})
        self._property: Json = next(filter(self._is_ours, list_at(self._set, "attributeDefs")), {})
        if self._property and self._property.get("typeName") != "string":
            raise AtlanError(
                f"The property {self._property_name!r} of the custom metadata {self._set_name!r} does not "
                "hold one text. Choose another `metadata_property`."
            )

    def _is_ours(self, attribute: Json) -> bool:
        is_archived = str(get(attribute, "options", "isArchived")).lower() == "true"
        return attribute.get("displayName") == self._property_name and not is_archived

    def _listed(self, option: str) -> set[str]:
        return set(json.loads(text_at(self._property, "options", option) or "[]"))

    def _applies(self, connections: Set[str]) -> bool:
        types = self._listed("assetTypesList")
        return types >= TAGGED_TYPES and self._listed("applicableConnections") >= connections

    def _definition(self, connections: Set[str]) -> Json:
        attribute = self._property or _new_property(self._property_name)
        everywhere = {*connections, *(() if self.exists else self._client.active_names("Connection"))}
        options = attribute["options"] | {
            "applicableConnections": json.dumps(sorted(self._listed("applicableConnections") | everywhere)),
            "assetTypesList": json.dumps(sorted(self._listed("assetTypesList") | TAGGED_TYPES)),
        }
        attributes = list(list_at(self._set, "attributeDefs"))
        position = attributes.index(attribute) if self.exists else len(attributes)
        attributes[position : position + 1] = [attribute | {"options": options}]
        return (self._set or _new_set(self._set_name)) | {"attributeDefs": attributes}


def tag_names(source: LineageSource) -> tuple[str, str]:
    return source.metadata_set or METADATA_SET, source.metadata_property or METADATA_PROPERTY


def _new_set(name: str) -> Json:
    return {
        "category": "BUSINESS_METADATA",
        "name": name,
        "displayName": name,
        "description": _DESCRIPTION,
        "options": {"logoType": "emoji", "emoji": "\N{LINK SYMBOL}", "isLocked": True},
    }


def _new_property(name: str) -> Json:
    return {
        "name": "",
        "displayName": name,
        "description": _DESCRIPTION,
        "typeName": "string",
        "cardinality": "SINGLE",
        "valuesMinCount": 0,
        "valuesMaxCount": 1,
        "isNew": True,
        "isOptional": True,
        "isUnique": False,
        "isIndexable": True,
        "includeInNotification": False,
        "options": {
            "customMetadataVersion": "v2",
            "primitiveType": "string",
            "applicableEntityTypes": '["Asset"]',
            "maxStrLength": "100000000",
            "allowSearch": False,
            "allowFiltering": True,
            "multiValueSelect": False,
            "showInOverview": False,
            "isEnum": False,
            "isRichText": False,
        },
    }
