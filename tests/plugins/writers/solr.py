"""A stand-in for a Solr core: the JSON update commands and cursors of Solr's Reference Guide."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


class Solr(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/solr/nutch"
        self.pending = {}
        self.documents = {}  # as of the last commit
        self.requests = []  # (query, body)
        self.authorization = None
        self.invalid = lambda document: False
        # Sent in place of the next answers: (status, body), or None to hang up.
        self.faults = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def batches(self):
        return [len(body) for _, body in self.requests if isinstance(body, list)]

    def update(self, query, body):
        if isinstance(body, list):
            return self._add(body, tolerant=query.get("processor") == "tolerant")
        for key in body.get("delete", ()):
            self.pending.pop(key, None)
        if "commit" in body:
            self.documents = dict(self.pending)
        return _success()

    def _add(self, documents, tolerant):
        errors = []
        for document in documents:
            if not self.invalid(document):
                self.pending[document["id"]] = document
                continue
            message = f"ERROR: [doc={document['id']}] unknown field 'x'"
            if not tolerant:  # those before it stay added
                return _failure(400, message)
            errors.append({"type": "ADD", "id": document["id"], "message": message})
        return _success(errors=errors) if tolerant else _success()

    def select(self, query):
        if query["sort"] != "id asc":
            return _failure(400, "a cursor needs a sort on the unique key")
        mark, wanted = query["cursorMark"], query["fl"].split(",")
        keys = sorted(key for key in self.documents if mark == "*" or key > mark)
        keys = keys[: int(query["rows"])]
        docs = [{k: v for k, v in self.documents[key].items() if k in wanted} for key in keys]
        status, answer = _success()
        return status, answer | {"response": {"docs": docs}, "nextCursorMark": [mark, *keys][-1]}


def _success(**more):
    return 200, {"responseHeader": {"status": 0, **more}}


def _failure(status, message):
    return status, {"responseHeader": {"status": status}, "error": {"msg": message}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        answer = self._answer(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        if answer:
            status, body = answer
            self.send_response_only(status)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    do_GET = do_POST

    def _answer(self, data):
        solr, url = self.server, urlsplit(self.path)
        query, body = dict(parse_qsl(url.query)), json.loads(data or "null")
        solr.requests.append((query, body))
        if solr.faults:
            return solr.faults.pop(0)
        if (sent := self.headers["Authorization"]) != solr.authorization:
            return _failure(401, f"bad credentials: {sent}")
        if url.path == "/solr/nutch/update" and self.headers["Content-Type"] == "application/json":
            return solr.update(query, body)
        return solr.select(query) if url.path == "/solr/nutch/select" else (404, b"<h1>404</h1>")
