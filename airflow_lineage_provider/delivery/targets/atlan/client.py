"""The few calls of Atlan's API that a sync and a delivery need, within the tenant's rate."""

import threading
import time
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
import requests
from more_itertools import constrained_batches

from airflow_lineage_provider.delivery.targets.atlan.assets import Entity
from airflow_lineage_provider.delivery.targets.openlineage.backend import HttpBackend
from airflow_lineage_provider.delivery.targets.openlineage.deadline import DeadlineAdapter
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import Json
from airflow_lineage_provider.model.tree import list_at, text_at
from airflow_lineage_provider.redaction import redact

T = TypeVar("T")

DEFAULT_RATE = 200
"""Requests a minute."""
MAX_BATCH_SIZE = 50
PAGE_SIZE = 300
PAUSES = (0.5, 1, 2, 4)
"""Seconds before each retry, unless Atlan asks for longer."""
MINUTE = 60.0
"""The span over which Atlan counts requests, and for which it blocks a tenant that sent too many."""
MAX_RETRY_AFTER = 300
MAX_TEXT = 100_000
"""Atlan answers 500 to a longer value, counted in UTF-16 units."""
MAX_QUERY_BYTES = 7500
"""Gateways commonly refuse a request line of 8 KiB."""

ACTIVE = {"term": {"__state": {"value": "ACTIVE"}}}

_MERGE_METADATA = (
    "replaceTags=false&appendTags=false&replaceBusinessAttributes=true&overwriteBusinessAttributes=false"
)


class AtlanError(LineageError):
    """A request failed. With a `status`, Atlan answered it. With `retry_after`, it may yet succeed."""

    def __init__(self, message: str, status: int = 0, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


class AtlanClient(AbstractContextManager["AtlanClient"]):
    """Use it as a context manager, from one thread at a time. Closing it ends any wait."""

    def __init__(
        self, backend: HttpBackend, requests_per_minute: int = DEFAULT_RATE, batch_size: int = MAX_BATCH_SIZE
    ) -> None:
        self.origin, self.batch_size = backend.origin, batch_size
        self._backend = backend
        self._session = requests.Session()
        self._session.mount(self.origin, DeadlineAdapter())
        # As `auth`, because a header would lose to an entry in ~/.netrc.
        self._session.auth = self._authorised
        self._answered: deque[float] = deque(maxlen=requests_per_minute)
        self._closed = threading.Event()
        self.unreadable: set[str] = set()
        """The qualified names that exist, and that the API key may not read."""

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._session.close()

    def search(self, *filters: Json, attributes: Sequence[str] = ()) -> Iterator[Entity]:
        """What the index has, which lags behind writes. It pages by time, since offsets have a limit."""
        since, offset = 0, 0
        while True:
            later = [{"range": {"__timestamp": {"gte": since}}}] if since else []
            dsl = {
                "from": offset,
                "size": PAGE_SIZE,
                "track_total_hits": True,
                "query": {"bool": {"filter": [*filters, *later]}},
                "sort": [{"__timestamp": {"order": "asc"}}, {"__guid": {"order": "asc"}}],
            }
            answer = self._call("POST", "search/indexsearch", {"attributes": attributes, "dsl": dsl})
            if not isinstance(total := answer.get("approximateCount"), int):
                raise self._not_atlan()
            page = self._entities(answer)
            yield from page
            if offset + PAGE_SIZE >= total:
                return
            if page and page[-1].create_time > since:
                since = page[-1].create_time
                offset = sum(entity.create_time == since for entity in page)
            else:
                offset += PAGE_SIZE

    def active_names(self, type_name: str, connection: str | None = None) -> list[str]:
        """Qualified names, such as `default/snowflake/1234567890` for the type Connection."""
        within = [one_of("connectionQualifiedName", [connection])] if connection else []
        return [found.qualified_name for found in self.search(ACTIVE, of_type(type_name), *within)]

    def named(self, names: Iterable[str], *, related: bool = False) -> Iterator[Entity]:
        """Those that exist, archived or not. This reads the store, which does not lag."""
        found: list[Entity] = []

        def read(some: Sequence[str]) -> None:
            query = "&".join(f"attr_{index}:qualifiedName={_quoted(name)}" for index, name in enumerate(some))
            found.extend(self._read(f"entity/bulk/uniqueAttribute/type/Asset?{query}", related))

        for batch in constrained_batches(dict.fromkeys(names), MAX_QUERY_BYTES, get_len=_query_bytes):
            self.unreadable.update(name for name, _ in refusals(batch, read, {403}))
            yield from found
            found.clear()

    def with_guids(self, guids: Iterable[str], *, related: bool = False) -> Iterator[Entity]:
        """Those that the key may read, from the store. Atlan may fail the request if one was purged."""
        parameters = (f"guid={_quoted(guid)}&" for guid in dict.fromkeys(guids))
        for batch in constrained_batches(parameters, MAX_QUERY_BYTES):
            yield from self._read(f"entity/bulk/?{''.join(batch)}skipFailedEntities=true", related)

    def save(self, entities: Sequence[Json]) -> dict[str, str]:
        """Create or update them, all or none. Returns `CREATE` or `UPDATE` by name, for each that changed."""
        numbered = [entity | {"guid": f"-{position}"} for position, entity in enumerate(entities, 1)]
        answer = self._call("POST", f"entity/bulk/?{_MERGE_METADATA}", {"entities": numbered})
        return {
            text_at(entity, "attributes", "qualifiedName"): operation
            for operation in ("UPDATE", "CREATE")
            for entity in list_at(answer, "mutatedEntities", operation)
        }

    def archive(self, guids: Sequence[str]) -> None:
        listed = "&".join(f"guid={_quoted(guid)}" for guid in guids)
        self._call("DELETE", f"entity/bulk/?deleteType=SOFT&{listed}")

    def metadata_sets(self) -> list[Json]:
        return list_at(self._call("GET", "types/typedefs/?type=BUSINESS_METADATA"), "businessMetadataDefs")

    def define_metadata_set(self, definition: Json, *, is_new: bool) -> None:
        self._call("POST" if is_new else "PUT", "types/typedefs/", {"businessMetadataDefs": [definition]})

    def _read(self, path: str, related: bool) -> list[Entity]:
        flags = f"minExtInfo=true&ignoreRelationships={str(not related).lower()}"
        return self._entities(self._call("GET", f"{path}&{flags}"))

    def _entities(self, answer: Json) -> list[Entity]:
        try:
            return msgspec.convert(list_at(answer, "entities"), list[Entity])
        except msgspec.ValidationError:
            raise self._not_atlan() from None

    def _call(self, method: str, path: str, body: Json | None = None) -> Json:
        for pause in PAUSES:
            try:
                return self._attempt(method, path, body)
            except AtlanError as error:
                if error.retry_after is None:
                    raise
                self._wait(max(pause, error.retry_after))
        return self._attempt(method, path, body)

    def _attempt(self, method: str, path: str, body: Json | None) -> Json:
        is_full = len(self._answered) == self._answered.maxlen
        self._wait(self._answered[0] + MINUTE - time.monotonic() if is_full else 0)
        try:
            response = self._session.request(
                method,
                f"{self.origin}/api/meta/{path}",
                json=body,
                timeout=self._backend.timeout,
                verify=self._backend.ca_file or True,
                allow_redirects=False,
            )
        except requests.exceptions.SSLError:
            raise AtlanError(
                f"The certificate of {self.origin} is not trusted. For a private CA, set the extra 'ca_file'."
            ) from None
        except requests.RequestException as error:
            raise AtlanError(
                f"{self.origin} did not answer ({type(error).__name__}).", retry_after=0
            ) from None
        except OSError:
            raise AtlanError(f"The CA file {self._backend.ca_file!r} cannot be read.") from None
        finally:
            self._answered.append(time.monotonic())
        try:
            answer = msgspec.json.decode(response.content, type=dict[str, Any])
        except (msgspec.DecodeError, UnicodeError):
            answer = None
        if response.status_code != 200:
            raise self._failure(response, answer)
        if answer is None:
            raise self._not_atlan()
        return answer

    def _failure(self, response: requests.Response, answer: Json | None) -> AtlanError:
        status, asked = response.status_code, response.headers.get("Retry-After", "")
        said = text_at(answer, "errorMessage") or text_at(answer, "message") or response.reason or ""
        said = redact(" ".join(said.replace(self._backend.token or "\0", "***").split()))[:500]
        message = f"Atlan answered {status}: {said.rstrip('.')}."
        wait = float(asked) if asked.isdecimal() else MINUTE if status == 429 else 0
        if wait > MAX_RETRY_AFTER:
            return AtlanError(f"{message} It asks for a wait of {wait:.0f} s.", status)
        # 409 is a lock that another writer holds.
        is_transient = status in {408, 409, 429} or status >= 500
        return AtlanError(message, status, wait if is_transient else None)

    def _not_atlan(self) -> AtlanError:
        return AtlanError(f"{self.origin} does not answer as Atlan's API does. Check the connection's host.")

    def _wait(self, seconds: float) -> None:
        if self._closed.wait(max(0, seconds)):
            raise AtlanError("The run was interrupted.")

    def _authorised(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers.update(self._backend.headers)
        return request


def refusals(
    batch: Sequence[T], request: Callable[[Sequence[T]], object], statuses: Container[int]
) -> Iterator[tuple[T, AtlanError]]:
    """Atlan refuses a whole request for one entity, with one of `statuses`. So halve it to find that one."""
    try:
        request(batch)
    except AtlanError as error:
        if error.status not in statuses:
            raise
        if half := len(batch) // 2:
            yield from refusals(batch[:half], request, statuses)
            yield from refusals(batch[half:], request, statuses)
        else:
            yield batch[0], error


def of_type(*names: str) -> Json:
    return one_of("__typeName.keyword", names)


def of_kind(*names: str) -> Json:
    """These types and their subtypes."""
    either = [of_type(*names), one_of("__superTypeNames.keyword", names)]
    return {"bool": {"should": either, "minimum_should_match": 1}}


def one_of(field: str, values: Iterable[str]) -> Json:
    return {"terms": {field: list(values)}}


def can_be_read(name: str) -> bool:
    """Whether a qualified name fits in a request."""
    return _query_bytes(name) <= MAX_QUERY_BYTES


def _query_bytes(name: str) -> int:
    return len(f"&attr_999:qualifiedName={_quoted(name)}")


def _quoted(text: str) -> str:
    return quote(text, safe="/:")
