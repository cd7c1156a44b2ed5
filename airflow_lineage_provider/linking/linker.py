"""Says whether a dataset links to an asset of the catalog."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from airflow_lineage_provider.jinja import Mask, fill_holes, has_jinja
from airflow_lineage_provider.linking import verdicts
from airflow_lineage_provider.linking.link import Comparison, Link, out_of_scope, unlinked
from airflow_lineage_provider.linking.listing import listed_name, namespace_of
from airflow_lineage_provider.linking.lookups import (
    DOCUMENTED,
    Lookup,
    credentials_in_name,
    lookup_of,
    source_of,
)
from airflow_lineage_provider.linking.near_misses import near_assets, near_namespace, near_property
from airflow_lineage_provider.linking.properties import Candidate, compare
from airflow_lineage_provider.linking.verdicts import SHOWN
from airflow_lineage_provider.model import Column, Connection, DatasetId, DatasetRecord, Json
from airflow_lineage_provider.model.tree import dataset_id, table_symlinks
from airflow_lineage_provider.naming import parse_glue_arn, store_for
from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.validation import Policy
from airflow_lineage_provider.validation.engine.namespaces import validate_namespace, with_whole_locator

if TYPE_CHECKING:
    from airflow_lineage_provider.catalog import Inventory

# A Glue ARN can mean either type, and only the catalog facet decides.
_OTHER_READING = {
    "glue": ("iceberg", "set facets.catalog.framework to 'iceberg', as datasets.iceberg_glue does"),
    "iceberg": ("glue", "leave out the Iceberg catalog facet, or crawl the table as Iceberg"),
}
_SYSTEM_TABLE = re.compile(
    r"(?i)(^|\.)((information_schema|pg_catalog|performance_schema|account_usage|sys|system)\."
    r"|(pg|stl|stv|svl|svv)_\w+$|__tables__$)"
)


class Linker:
    """Reads the connections once. Each dataset then costs a few indexed look-ups."""

    def __init__(self, inventory: "Inventory", backend: str | None = None) -> None:
        self._inventory, self._backend = inventory, backend
        self._connections = inventory.connections()
        self._by_rules = [each for each in self._connections if _follows_rules(each, backend)]
        self._compared = lru_cache(1024)(self._compare)
        self._undeclared = lru_cache(1024)(self._find_undeclared)
        self.holders = lru_cache(1024)(self._find_holders)
        self._declaring = lru_cache(1024)(self._find_declaring)

    def link(self, dataset: Json) -> Link:
        link = self._link(dataset)
        if link.reason == "no_asset" and _SYSTEM_TABLE.search(dataset_id(dataset).name):
            return out_of_scope(link.source_type, "no crawl lists a system table")
        return link

    def link_template(self, template: DatasetId) -> Link | None:
        """The verdict on a name with Jinja, if its fixed start already keeps it from linking."""
        if has_jinja(template.namespace) or not has_jinja(template.name) or not template.namespace:
            return None
        name = fill_holes(Mask().hide(template.name), "0")
        link = self.link({"namespace": template.namespace, "name": name})
        if link.reason == "no_asset" and not self.has_place_for(template):
            database = template.name.partition(".")[0]
            return replace(link, message=f"no asset is in the database {database!r}", near_misses=())
        return link if link.reason == "connection_mismatch" else None

    def has_place_for(self, dataset: DatasetId) -> bool:
        """False if the table's database is none of those that were crawled. A schema may well be empty."""
        store, (database, *rest) = store_for(dataset.namespace), dataset.name.partition("{")[0].split(".")
        if not store or store.layout != "table" or not rest or max(store.part_counts) < 3:
            return True
        if Mask().hide(dataset.name).count(".") < 2:
            return True
        assets = [
            asset.lower().split(".")
            for connection in self.holders(dataset.namespace)
            for asset in self._inventory.neighbours(connection.name, f"{database}.", each=1)
        ]
        databases = {parts[-3] for parts in assets if len(parts) > 2}
        defaults = {(each.default_database or "").lower() for each in self.holders(dataset.namespace)}
        return not databases or database.lower() in databases | defaults

    def _link(self, dataset: Json) -> Link:
        lookup, symlinks = lookup_of(dataset), table_symlinks(dataset)
        refs = [*symlinks, dataset_id(dataset)]
        if lookup is None:
            link = self._link_by_namespace(refs)
            near = () if link.status == "linked" else tuple(self._glue_namesakes(symlinks))
            return replace(link, near_misses=near + link.near_misses) if near else link
        # A table's folder says nothing of whether the table was crawled.
        declared = [ref for ref in refs if not _holds_files(ref) and self._declaring(ref.namespace)]
        if not self._has_rules_for(lookup.source_type):
            return self._link_by_namespace(declared or refs)
        link = self._link_by_rules(lookup) if isinstance(lookup, Lookup) else lookup
        if link.status == "linked" or not declared:
            return link
        exact = self._link_by_namespace(declared)
        has_found_connection = link.code in ("no_asset", "not_crawled", "ambiguous")
        return link if has_found_connection and exact.status != "linked" else exact

    def _has_rules_for(self, source_type: str | None) -> bool:
        """With no connection of the type, only a catalog that is Acceldata's says that one is missing."""
        if any(each.type == source_type for each in self._connections):
            return any(each.type == source_type for each in self._by_rules)
        return self._backend == "acceldata" or (self._backend is None and bool(self._by_rules))

    def crawled(self, records: Iterable[DatasetRecord]) -> set[DatasetId]:
        """Those of a load's datasets that a crawl has listed. It takes one look-up for many."""
        return {
            datasets[name]
            for connection, datasets in self._by_connection(records)
            for name in self._inventory.listed(connection, datasets)
        }

    def columns(self, records: Iterable[DatasetRecord]) -> dict[DatasetId, list[Column]]:
        """The columns that the catalog has for a load's datasets. It takes one look-up for many."""
        return {
            datasets[name]: columns
            for connection, datasets in self._by_connection(records)
            for name, columns in self._inventory.columns(connection, datasets)
        }

    def _by_connection(self, records: Iterable[DatasetRecord]) -> list[tuple[str, dict[str, DatasetId]]]:
        """Each connection that may list some of the datasets, with those by the names it would use."""
        if not any(connection.crawled for connection in self._connections):
            return []
        groups: defaultdict[tuple[str, str | None], dict[str, DatasetId]] = defaultdict(dict)
        for record in records:
            groups[record.id.namespace, record.connection][listed_name(record.id)] = record.id
        return [
            (connection.name, datasets)
            for (namespace, named), datasets in groups.items()
            for connection in self.holders(namespace)
            + [connection for connection in self._connections if connection.name == named]
        ]

    def _find_holders(self, namespace: str) -> list[Connection]:
        """The crawled connections that `link` would look in, and those whose namespace repairs to it."""
        found = [each.connection for each in self._declaring(namespace)]
        if arn := parse_glue_arn(namespace):
            # Acceldata knows a Glue catalog by its region alone.
            for kind in _OTHER_READING:
                fitting = self._compared(kind, (("aws.region", arn.region),))[0]
                sure = (fit.connection for fit in fitting if not fit.having("unknown"))
                found += (each for each in sure if not each.namespace)
        crawled = (each for each in self._connections if each.crawled)
        return [each for each in crawled if each in found or _repairs_to(each, namespace)]

    def _link_by_rules(self, lookup: Lookup) -> Link:
        source_type, suffix = lookup.source_type, lookup.suffix
        fitting, others = self._compared(source_type, lookup.properties)
        matches = [(fit, uid) for fit in fitting for uid in self._uids(fit.connection, suffix)]
        if matches:
            return verdicts.matched(source_type, suffix, matches)
        elsewhere = tuple(self._under_other_type(lookup))
        if not fitting and not others:
            return verdicts.no_connection(source_type, elsewhere)
        holders = [other for other in others if self._uids(other.connection, suffix)]
        if fitting:
            elsewhere += tuple(_holds(holder, suffix) for holder in holders[:SHOWN])
            return self._missing(source_type, suffix, fitting, elsewhere)
        nearest = list(dict.fromkeys([*holders, *others]))[:SHOWN]
        near = [_near(other) or (_holds(other, suffix) if other in holders else None) for other in nearest]
        return verdicts.mismatch(source_type, nearest, (*elsewhere, *filter(None, near)))

    def _link_by_namespace(self, refs: list[DatasetId]) -> Link:
        """Any of the dataset's identities may link."""
        given = [ref for ref in refs if redact(ref.namespace) == ref.namespace]
        claimed = [(ref, found) for ref in given if (found := self._declaring(ref.namespace))]
        for ref, candidates in claimed:
            name = listed_name(ref)
            matches = [
                (candidate, f"{candidate.connection.name}.{asset}")
                for candidate in candidates
                for asset in self._inventory.listed(candidate.connection.name, [name])
                or [name] * self._is_folder(candidate.connection, ref)
            ]
            if matches and redact(ref.name) == ref.name:
                return verdicts.matched(candidates[0].connection.type, name, matches)
        if claimed:
            ref, candidates = claimed[0]
            source_type = candidates[0].connection.type
            if redact(ref.name) != ref.name:
                return credentials_in_name(source_type)
            return self._missing(source_type, listed_name(ref), candidates)
        return self._lacking_iceberg_facet(given) or self._undeclared(redact(refs[-1].namespace))

    def _missing(
        self, source_type: str, name: str, candidates: Sequence[Candidate], elsewhere: tuple[str, ...] = ()
    ) -> Link:
        crawled = [candidate.connection for candidate in candidates if candidate.connection.crawled]
        if not crawled:
            return verdicts.not_crawled(source_type, candidates)
        near = (
            miss for connection in crawled[:SHOWN] for miss in near_assets(self._inventory, connection, name)
        )
        return verdicts.no_asset(source_type, name, candidates, (*elsewhere, *near))

    def _compare(
        self, source_type: str, properties: tuple[tuple[str, str], ...]
    ) -> tuple[list[Candidate], list[Candidate]]:
        """The connections of the type that fit, and those that do not, nearest first."""
        candidates = [compare(each, properties) for each in self._by_rules if each.type == source_type]
        others = [candidate for candidate in candidates if candidate.having("mismatch")]
        others.sort(key=lambda other: (len(other.having("mismatch")), _near(other) is None))
        return [candidate for candidate in candidates if not candidate.having("mismatch")], others

    def _uids(self, connection: Connection, suffix: str) -> list[str]:
        """The UIDs that end with the suffix, on whole dot-separated parts."""
        name, inventory = connection.name, self._inventory
        if connection.type == "pubsub":  # A topic's ID may hold dots, which separate nothing.
            return [f"{name}.{topic}" for topic in inventory.listed(name, [suffix])]
        assets = [
            asset for asset in inventory.ending_with(name, suffix) if f".{asset}".endswith(f".{suffix}")
        ]
        # The suffix may reach back into the connection's name.
        parts = name.split(".")
        heads = (".".join(parts[start:]) + "." for start in range(len(parts)))
        assets += inventory.listed(name, (suffix[len(head) :] for head in heads if suffix.startswith(head)))
        return [f"{name}.{asset}" for asset in assets]

    def _under_other_type(self, lookup: Lookup) -> Iterator[str]:
        if lookup.properties[0][0] == "aws.region":
            other_type, advice = _OTHER_READING[lookup.source_type]
            for candidate in self._compared(other_type, lookup.properties)[0][:SHOWN]:
                for uid in self._uids(candidate.connection, lookup.suffix)[:1]:
                    yield f"{uid} is in a connection of type {other_type}: {advice}"

    def _glue_namesakes(self, symlinks: Sequence[DatasetId]) -> Iterator[str]:
        """Spark names a table by its warehouse folder when it cannot tell that its metastore is Glue."""
        tables = [ref.name for ref in symlinks if "." in ref.name and redact(ref.name) == ref.name]
        for table in tables[:SHOWN]:
            for connection in self._connections:
                if connection.type == "glue" and self._inventory.listed(connection.name, [table]):
                    yield (
                        f"{connection.name} has the Glue table {table!r}, which links only through a TABLE "
                        "symlink with Glue's ARN; in Spark, set spark.glue.accountId and the AWS region"
                    )

    def _find_declaring(self, namespace: str) -> list[Candidate]:
        return [
            Candidate(connection, (Comparison(connection.name, "namespace", namespace, namespace, "match"),))
            for connection in self._connections
            if self._declares(connection, namespace) or self._has_bucket(connection, namespace)
        ]

    def _declares(self, connection: Connection, namespace: str) -> bool:
        if self._backend == "acceldata" and _has_properties(connection):
            return False
        own = namespace_of(connection) if self._backend else connection.namespace
        return own is not None and namespace in (own, with_whole_locator(own))

    def _has_bucket(self, connection: Connection, namespace: str) -> bool:
        if connection.type != "s3" or not namespace.startswith("s3://"):
            return False
        bucket = DatasetId(namespace, "/")
        is_listed = bool(self._inventory.listed(connection.name, [listed_name(bucket)]))
        return is_listed or self._is_folder(connection, bucket)

    def _is_folder(self, connection: Connection, dataset: DatasetId) -> bool:
        """Whether crawled files lie below the dataset."""
        folder = f"{listed_name(dataset).rstrip('/')}/"
        return _holds_files(dataset) and any(
            asset.startswith(folder) for asset in self._inventory.neighbours(connection.name, folder, each=1)
        )

    def _lacking_iceberg_facet(self, refs: list[DatasetId]) -> Link | None:
        namespaces = {ref.namespace for ref in refs}
        for connection in self._connections:
            if connection.type == "iceberg" and connection.properties.get("iceberg.httpuri") in namespaces:
                message = (
                    f"it names the Iceberg catalog of {connection.name}, but has no Iceberg catalog facet"
                )
                return unlinked("iceberg", "format", message, "build it with datasets.iceberg_rest")
        return None

    def _find_undeclared(self, namespace: str) -> Link:
        source_type = source_of(namespace) or None
        near = {
            connection.name: (theirs, difference)
            for connection in self._connections
            if (theirs := namespace_of(connection)) and theirs != namespace
            if (difference := near_namespace(namespace, theirs))
        }
        if near:
            return verdicts.near_namespace(source_type, namespace, near)
        symlink = "; if this is a Glue table, add a TABLE symlink with its ARN" if source_type == "s3" else ""
        message = f"no connection declares {namespace!r}, and no documented rule covers it{symlink}"
        return out_of_scope(source_type, message)


def _follows_rules(connection: Connection, backend: str | None) -> bool:
    """Whether Acceldata's rules apply. For another backend they only place what no namespace places."""
    if backend == "acceldata" or not namespace_of(connection):
        return connection.type in DOCUMENTED
    # They ignore a Glue table's account, which a namespace gives.
    is_default = backend is None and connection.type != "glue"
    return _has_properties(connection) and (is_default or connection.type == "pubsub")


def _repairs_to(connection: Connection, namespace: str) -> bool:
    own = namespace_of(connection)
    return bool(own and namespace in (own, validate_namespace(own, Policy())[0]))


def _has_properties(connection: Connection) -> bool:
    names = {*connection.properties, *connection.unknown_properties}
    return not names.isdisjoint(DOCUMENTED.get(connection.type, ()))


def _holds_files(dataset: DatasetId) -> bool:
    return bool((store := store_for(dataset.namespace)) and store.holds_files)


def _near(candidate: Candidate) -> str | None:
    """A sentence, if all that keeps the connection from fitting is one small difference."""
    sentences = {near_property(comparison) for comparison in candidate.having("mismatch")}
    return sentences.pop() if len(sentences) == 1 else None


def _holds(candidate: Candidate, suffix: str) -> str:
    fields = " and ".join(comparison.field for comparison in candidate.having("mismatch"))
    return f"{candidate.connection.name} has the asset {suffix!r}, but does not match on {fields}"
