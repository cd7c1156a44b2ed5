"""A stand-in for an Atlan tenant, on loopback: its HTTP API, its limits and its faults."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from tests.support.atlan_store import RefusalError, Store

API_KEY = "atlan-s3cret"
MAX_BATCH = 50
MAX_REQUEST_LINE = 8192


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    body: dict
    at: float

    @property
    def is_write(self):
        return self.method != "GET" and self.path != "search/indexsearch"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, atlan = urlsplit(self.path), self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        path = url.path.removeprefix("/api/meta/")
        request = Request(self.command, path, parse_qs(url.query), body, time.monotonic())
        with atlan.lock:
            atlan.requests.append(request)
            try:
                if len(self.requestline) > MAX_REQUEST_LINE:
                    raise RefusalError(414, "Request-URI too large")
                if (sent := self.headers["Authorization"]) != f"Bearer {API_KEY}":
                    raise RefusalError(401, f"Invalid token {sent.split()[-1]}")
                atlan.before(request)
                status, answer, headers = 200, atlan.answer(request), {}
                atlan.after(request)
            except RefusalError as refusal:
                status, message, headers = refusal.args
                answer = {"errorCode": f"ATLAS-{status}-00-001", "errorMessage": message}
            text = json.dumps(answer).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(text),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text)

    do_POST = do_PUT = do_DELETE = do_GET  # noqa: N815

    def log_message(self, *args):
        pass


class Atlan(ThreadingHTTPServer, Store):
    """A test may set `before` or `after` to a function of the request, which may raise a `RefusalError`."""

    def __init__(self, tls=None):
        ThreadingHTTPServer.__init__(self, ("127.0.0.1", 0), _Handler)
        Store.__init__(self)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.requests, self.lock = [], threading.Lock()
        self.heal()

    def heal(self):
        self.before = self.after = lambda request: None

    def connection(self, **extra):
        fields = {"conn_type": "lineage_backend", "host": self.url, "password": API_KEY, "extra": extra}
        return json.dumps(fields)

    @property
    def writes(self):
        return [request for request in self.requests if request.is_write]

    def answer(self, request):
        query, body = request.query, request.body
        related = query.get("ignoreRelationships") not in (["true"], ["True"])
        match request.method, request.path.strip("/").split("/"):
            case "POST", ["search", "indexsearch"]:
                return self.search(body)
            case "GET", ["entity", "bulk", "uniqueAttribute", "type", kind]:
                found = (self.find(kind, name) for key, (name,) in query.items() if key.startswith("attr_"))
                return self.read([entity for entity in found if entity], related)
            case "GET", ["entity", "uniqueAttribute", "type", kind]:
                if not (entity := self.find(kind, *query["attr:qualifiedName"])):
                    raise RefusalError(404, "Instance with unique attribute does not exist")
                return {"entity": self.shown(entity, related), "referredEntities": {}}
            case "GET", ["entity", "bulk"]:
                found = [self.with_guid(guid) for guid in query["guid"]]
                return self.read(found, related, query.get("skipFailedEntities") == ["true"])
            case "GET", ["entity", "guid", guid]:
                return {"entity": self.shown(self.with_guid(guid), related), "referredEntities": {}}
            case "POST", ["entity", "bulk"]:
                flags = (
                    query.get(f"{verb}BusinessAttributes") == ["true"] for verb in ("replace", "overwrite")
                )
                return self.save(_batch(body["entities"]), *flags)
            case "DELETE", ["entity", "bulk"]:
                if query["deleteType"] != ["SOFT"]:
                    raise RefusalError(403, "This key may not purge")
                return self.archive(_batch(query["guid"]))
            case "GET", ["types", "typedefs"]:
                # The SDK takes an answer with no struct for an expired token.
                struct = {"category": "STRUCT", "name": "Histogram", "description": ""}
                return {"businessMetadataDefs": self.metadata_sets, "structDefs": [struct]}
            case "POST" | "PUT", ["types", "typedefs"]:
                (definition,) = body["businessMetadataDefs"]
                return {"businessMetadataDefs": [self.define(definition, is_new=request.method == "POST")]}
        raise RefusalError(404, f"No route {request.method} {request.path}")


def _batch(items):
    if not 0 < len(items) <= MAX_BATCH:
        raise RefusalError(400, f"A batch has 1 to {MAX_BATCH} entities")
    return items
