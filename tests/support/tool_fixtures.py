import pytest

from nutchpy.model.datum import CrawlDatum
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.records import Staging
from nutchpy.storage.schemas import DATUM
from tests.support.web import Reply, links, page, redirect


@pytest.fixture
def two_sites(cycle, serve):
    """Two rounds over two hosts: every common status, and one URL that is left unfetched."""
    one, two = serve(), serve()
    one.routes |= {
        "/": page("One", links("/a", "/missing", "/moved", "/broken", two.url("/b"))),
        "/a": page("A", links("/deep")),
        "/moved": redirect(301, "/a"),
        "/broken": Reply(500),
    }
    two.routes |= {"/": redirect(302, two.url("/b")), "/b": page("B", links(one.url("/a")))}
    cycle.inject(f"{one.url()}\tteam=docs\tpage-rank=3", two.url())
    cycle.round()
    cycle.round()
    return one, two


@pytest.fixture
def make_crawldb(cycle, tmp_path):
    """A crawldb with these records, for host names that a test cannot serve."""

    def make(name, *datums: CrawlDatum):
        path = tmp_path / name
        with CrawlDb(path).writing(cycle.ctx.settings, cycle.ctx.engine, create=True) as update:
            staging = Staging(update.sql.scratch / "rows", DATUM)
            for datum in datums:
                staging.add(datum)
            update.upsert(f"FROM {staging.finish()}")
        return path

    return make
