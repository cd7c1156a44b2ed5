"""An asset or a process, as Atlan has it."""

from typing import Any

from msgspec import Struct

from airflow_lineage_provider.model import Json
from airflow_lineage_provider.model.tree import get, text_at


class Entity(Struct, frozen=True, rename="camel"):
    type_name: str
    attributes: dict[str, Any]
    guid: str = ""
    """Empty for one that this run has only just saved."""
    status: str = "ACTIVE"
    create_time: int = 0
    relationship_attributes: dict[str, Any] | None = None
    business_attributes: dict[str, Any] | None = None

    @property
    def qualified_name(self) -> str:
        return text_at(self.attributes, "qualifiedName")

    @property
    def is_active(self) -> bool:
        return self.status == "ACTIVE"

    @property
    def reference(self) -> Json:
        unique = {"qualifiedName": self.qualified_name}
        return {"typeName": self.type_name, "uniqueAttributes": unique, "attributes": {}}

    def related(self, *relationships: str, ever: bool = False) -> set[str]:
        """The GUIDs of the active entities at the other end. With `ever`, also of those that once were."""
        found = (get(self.relationship_attributes, name) or [] for name in relationships)
        return {
            end["guid"]
            for ends in found
            for end in (ends if isinstance(ends, list) else [ends])
            if ever or "DELETED" not in (end.get("entityStatus"), end.get("relationshipStatus"))
        }
