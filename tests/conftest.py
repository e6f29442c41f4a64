"""Fixtures that tests in several folders use."""

import itertools
import signal
from contextlib import ExitStack, closing

import pytest
from hypothesis import settings

from nutchpy.app import open_context
from nutchpy.config.settings import Settings
from nutchpy.engine.local import LocalEngine
from nutchpy.jobs.crawl import Plan, crawl
from nutchpy.model.datum import CrawlDatum
from nutchpy.plugins.registry import Plugins
from nutchpy.search.searcher import Searcher
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.records import Staging
from tests.support.api import Crawl, stored_records
from tests.support.shell import Shell
from tests.support.web import Reply, Site, links, page, redirect

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A shell starts a background job with interrupts ignored, and some tests send them.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def nutchpy(tmp_path):
    """Runs command lines in the test's folder."""
    return Shell(tmp_path)


@pytest.fixture
def serve():
    """Starts sites, each on a loopback host of its own: 127.0.3.1, 127.0.3.2 and so on."""
    sites = []
    numbers = itertools.count(1)

    def start(routes=None, host=None):
        sites.append(Site(host or f"127.0.3.{next(numbers)}", {} if routes is None else routes))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture(scope="session")
def shared_engine():
    with closing(LocalEngine(2)) as engine:
        yield engine


@pytest.fixture
def cycle(tmp_path, shared_engine):
    """Runs the steps as functions, on the same folder's `crawl`."""
    with closing(Crawl(tmp_path, shared_engine)) as crawl:
        yield crawl


@pytest.fixture
def run(cycle):
    """The `crawl` job on the `cycle` fixture's folder. Returns each step's counts."""

    def run_crawl(*seeds, after_days=0, **plan):
        cycle.days_ahead += after_days
        return crawl(cycle.ctx, cycle.folder.path, seeds, Plan(**plan)).counts

    return run_crawl


@pytest.fixture
def found(cycle):
    """The sorted paths that a search finds."""

    def search(query):
        hits = Searcher(cycle.folder.path).search(query, rows=1000).hits
        return sorted("/" + hit.url.split("/", 3)[3] for hit in hits)

    return search


@pytest.fixture
def plugins(tmp_path):
    """Plugins for the given settings, with the given files in the conf folder."""

    def build(settings=None, files=None):
        for name, content in (files or {}).items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Plugins(Settings.of(settings or {}, [tmp_path]))

    return build


@pytest.fixture
def context():
    """Opens a context with the given settings and no conf folder."""
    with ExitStack() as stack:
        polite = {"http.agent.name": "testbot", "fetcher.server.delay": 0}
        yield lambda settings=None: stack.enter_context(open_context(polite | (settings or {}), []))


@pytest.fixture
def crawldb(tmp_path):
    return tmp_path / "crawl" / "crawldb"


@pytest.fixture
def stored(crawldb):
    """The crawldb's records by URL."""

    return lambda path=crawldb: stored_records(path)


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
            staging = Staging(update.sql.scratch / "rows", CrawlDatum)
            for datum in datums:
                staging.add(datum)
            update.upsert(staging.finish())
        return path

    return make
