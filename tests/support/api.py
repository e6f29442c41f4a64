"""A crawl driven in this process, with a clock that tests can move."""

from contextlib import ExitStack
from dataclasses import replace

from nutchpy.app import open_context
from nutchpy.jobs.context import wall_clock
from nutchpy.jobs.fetch import fetch
from nutchpy.jobs.generate import Selection, generate
from nutchpy.jobs.inject import inject
from nutchpy.jobs.reports import readlinkdb
from nutchpy.jobs.updatedb import updatedb
from nutchpy.model.datum import DAY, CrawlDatum
from nutchpy.model.status import Status
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.sql import open_sql
from tests.support.shell import LOOPBACK_ONLY


def stored_records(crawldb):
    """A crawldb's records by URL."""
    with open_sql(256) as sql:
        records = sql.records(CrawlDatum, CrawlDb(crawldb).snapshot().scan())
        return {datum.url: datum for datum in records}


class Crawl:
    def __init__(self, folder, engine):
        self.folder = CrawlFolder(folder / "crawl")
        self.days_ahead = 0
        self._scratch = folder
        self._engine = engine
        self._stack = ExitStack()
        self._settings = {"fetcher.server.delay": 0, "urlfilter.regex.rules": LOOPBACK_ONLY}
        self.configure({})

    def configure(self, settings):
        self._settings |= settings
        ctx = self._stack.enter_context(open_context(self._settings, conf_dirs=[self._scratch]))
        self.ctx = replace(ctx, engine=self._engine, now=self.now)

    def close(self):
        self._stack.close()

    def now(self):
        return wall_clock() + round(self.days_ahead * DAY)

    def inject(self, *lines):
        path = self._scratch / "seeds.txt"
        path.write_text("\n".join(lines))
        return inject(self.ctx, self.folder.crawldb, [str(path)])

    def generate(self, **selection):
        return generate(self.ctx, self.folder.crawldb, self.folder.segments, Selection(**selection))

    def fetched(self, **selection):
        """A new segment, fetched and parsed."""
        (segment,) = self.generate(**selection).segments
        fetch(self.ctx, segment, parse=True)
        return segment

    def apply(self, *segments, **options):
        return updatedb(self.ctx, self.folder.crawldb, segments, **options)

    def round(self, after_days=0, **selection):
        self.days_ahead += after_days
        segment = self.fetched(**selection)
        self.apply(segment)
        return segment

    def records(self):
        return stored_records(self.folder.crawldb)

    def __getitem__(self, url):
        return self.records()[url]

    def statuses(self):
        return {url: Status(datum.status).label for url, datum in self.records().items()}

    def inlinks(self, url):
        return readlinkdb.inlinks(self.ctx, self.folder.linkdb, url)
