import gzip
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.support.api import Crawl
from tests.support.shell import Shell
from tests.support.web import HTML, Reply, Site, links, page, redirect

PACKED = page("Packed", "zipped words").body.encode()
ODD_PATHS = ("/..%2F..%2F..%2Fout.html", "/q?to=/../../x", "/a%5C..%5Cb.%2Fexe", f"/{'n' * 300}")


@pytest.fixture(scope="package")
def crawled(tmp_path_factory, shared_engine):
    """Two rounds over a site that goes on serving. `bodies` are those of its pages, by URL."""
    routes = {
        "/packed": Reply(
            200, gzip.compress(PACKED), {"Content-Type": HTML, "Content-Encoding": "gzip"}
        ),
        "/a.html": page("A", "apples", headers={"X-Name": "caf\xe9", "x-name": "again"}),
        "/logo.png": Reply(200, b"\x89PNG\r\n\x1a\n\0\xff", {"Content-Type": "image/png"}),
        "/moved": redirect(301, "/a.html"),
        **{path: page(f"Odd {number}") for number, path in enumerate(ODD_PATHS)},
    }
    routes["/"] = page("Home", links(*routes, "/gone"))
    folder = tmp_path_factory.mktemp("exchange")
    with closing(Site("127.0.3.1", routes)) as site, closing(Crawl(folder, shared_engine)) as cycle:
        cycle.inject(site.url())
        segments = [cycle.round(), cycle.round()]
        bodies = {
            site.url(path): reply.body.encode() if isinstance(reply.body, str) else reply.body
            for path, reply in routes.items()
            if reply.status == 200
        } | {site.url("/packed"): PACKED}
        yield SimpleNamespace(
            shell=Shell(folder), site=site, cycle=cycle, segments=segments, bodies=bodies
        )
