from contextlib import ExitStack

import pytest

from nutchpy.app import open_context
from nutchpy.config.settings import Settings
from nutchpy.plugins.registry import Plugins
from nutchpy.storage.crawldb import CrawlDb, datums
from nutchpy.storage.sql import open_sql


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
    with ExitStack() as stack:
        polite = {"http.agent.name": "testbot", "fetcher.server.delay": 0}
        yield lambda settings=None: stack.enter_context(open_context(polite | (settings or {}), []))


@pytest.fixture
def crawldb(tmp_path):
    return tmp_path / "crawl" / "crawldb"


@pytest.fixture
def stored(crawldb):
    """The crawldb's records by URL."""

    def read(path=crawldb):
        with open_sql(128) as sql:
            return {datum.url: datum for datum in datums(sql, CrawlDb(path).snapshot().scan())}

    return read
