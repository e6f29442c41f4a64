"""indexer-elastic, against a real OpenSearch where there is one."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import requests

from nutchpy.jobs.index import clean
from tests.plugins.writers import opensearch
from tests.plugins.writers.support import ELASTIC, configure, entry, recrawl, sync
from tests.support.web import page


@pytest.mark.slow
def test_against_opensearch(cycle, site, caplog):
    """One test, so that parallel workers do not each start a server."""
    program = opensearch.find_program()
    if not program:
        pytest.skip("no `opensearch` on PATH, and NUTCHPY_TEST_OPENSEARCH does not name one")
    with opensearch.running(program) as host, requests.Session() as http:
        http.trust_env = False
        http.get(f"http://{host}/_cluster/health?wait_for_status=yellow").raise_for_status()

        def use(index, **more):
            copy = '<copy><field source="title" dest="title,search"/></copy>'
            parameters = {"host": host, "index": index, **more}
            configure(cycle, "indexer-elastic", entry(ELASTIC, parameters, copy))

        def found(index, query="*"):
            hits = http.get(f"http://{host}/{index}/_search", params={"q": query}).json()["hits"]
            return sorted(hit["_source"]["id"] for hit in hits["hits"])

        use("fruit", **{"max.bulk.docs": 3, "max.bulk.size": 1500})
        assert sync(cycle) == {"indexed_total": 5}
        assert found("fruit") == sorted(map(site.url, site.routes))
        assert found("fruit", "search:さくらんぼ") == [site.url("/c")]
        assert len(found("fruit", "tstamp:[now-1d TO now]")) == 5

        addresses_only = {"mappings": {"properties": {"title": {"type": "ip"}}}}
        http.put(f"http://{host}/strict", json=addresses_only).raise_for_status()
        site.routes["/a"] = page("127.0.0.1", "Quinces")
        long_path = max(site.routes, key=len)  # too long for an `_id`
        del site.routes["/d"], site.routes[long_path]
        recrawl(cycle)
        assert sync(cycle) == {"indexed_total": 1, "deleted_gone_total": 2}
        assert found("fruit") == [site.url(path) for path in ("/a", "/b", "/c")]
        assert found("fruit", "quinces") == [site.url("/a")]

        use("strict")
        assert sync(cycle) == {"indexed_total": 1, "errors_total": 2}
        assert found("strict") == [site.url("/a")]
        assert "mapper_parsing_exception" in caplog.text

        use("absent")
        assert clean(cycle.ctx, cycle.folder.crawldb) == {"deleted_gone_total": 2}


class Overloaded(BaseHTTPRequestHandler):
    """A real cluster cannot be made to reject items at will. This takes two of each request."""

    def do_POST(self):
        lines = self.rfile.read(int(self.headers["Content-Length"])).splitlines()
        ids = [json.loads(line)["id"] for line in lines[1::2]]
        self.server.taken += ids[:2]
        busy = {"status": 429, "error": {"type": "rejected_execution_exception"}}
        items = [{"index": busy if n >= 2 else {"status": 201}} for n in range(len(ids))]
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(json.dumps({"errors": len(ids) > 2, "items": items}).encode())


@pytest.mark.parametrize(("retries", "taken"), [(2, 5), (1, 4)])
def test_only_the_items_that_a_busy_cluster_rejects_are_sent_again(cycle, site, retries, taken):
    with HTTPServer(("127.0.0.1", 0), Overloaded) as server:
        server.taken = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        parameters = {"host": "127.0.0.1", "port": server.server_port}
        parameters |= {"exponential.backoff.millis": 1, "exponential.backoff.retries": retries}
        configure(cycle, "indexer-elastic", entry(ELASTIC, parameters))
        counts = sync(cycle)
        server.shutdown()
    assert (counts["indexed_total"], counts["errors_total"]) == (taken, 5 - taken)
    assert len(server.taken) == len(set(server.taken)) == taken
