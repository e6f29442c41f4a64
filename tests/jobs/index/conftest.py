import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import pytest

from nutchpy.app import open_context
from nutchpy.config.options.plugins import PLUGIN_INCLUDES
from nutchpy.jobs.crawl import Plan, crawl
from nutchpy.jobs.dedup import dedup
from nutchpy.jobs.fetch import fetch
from nutchpy.jobs.generate import Selection, generate
from nutchpy.jobs.index.step import IndexOptions, index
from nutchpy.jobs.updatedb import updatedb
from nutchpy.search.searcher import Searcher
from tests.search.conftest import kind  # noqa: F401
from tests.support.web import page

DIE_AT_RENAME = """
import itertools, os, signal, sys
from nutchpy.cli.main import main

renames, fatal = itertools.count(), int(sys.argv.pop(1))

def watch(event, args):
    if event == "os.rename" and "crawl/index" in str(args[0]) and next(renames) == fatal:
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(watch)
main()
"""


class Project:
    """A site whose every page is a seed, and its crawl."""

    def __init__(self, shell, site, backend, engine):
        self.engine = engine
        self.shell, self.site, self.routes = shell, site, site.routes
        self.path = shell.folder / "crawl"
        self.db = self.path / "crawldb"
        self.use(f"indexer-{backend}")

    def use(self, plugins, **properties):
        self.shell.configure({"plugin.includes": f"{PLUGIN_INCLUDES.default}|{plugins}"})
        self.shell.configure(properties)

    @contextmanager
    def context(self):
        with open_context(conf_dirs=[self.shell.folder / "conf"]) as ctx:
            yield replace(ctx, engine=self.engine)

    def run(self, job, *args, **options):
        with self.context() as ctx:
            return job(ctx, *args, **options)

    def crawl(self, depth=2, **plan):
        seeds = [self.site.url(path) for path in self.routes]
        return self.run(crawl, self.path, seeds, Plan(depth, refetch=True, **plan)).counts["index"]

    def segments(self):
        return sorted((self.path / "segments").iterdir())

    def refetch(self, apply=True):
        """One round by hand, without indexing. Returns the segment."""
        self.run(generate, self.db, self.path / "segments", Selection(add_days=400))
        segment = self.segments()[-1]
        self.run(fetch, segment, parse=apply)
        if apply:
            self.run(updatedb, self.db, [segment])
            self.run(dedup, self.db)
        return segment

    def index(self, *segments, **options):
        return self.run(index, self.db, segments, options=IndexOptions(**options))

    def found(self, query, folder=None):
        hits = Searcher(folder or self.path).search(query, rows=1000).hits
        return " ".join(sorted(hit.url.rpartition("/")[2] for hit in hits))

    def index_until_rename(self, fatal):
        """The exit status of an `index` that is killed just before its rename of that number."""
        words = [str(fatal), "index", "crawl/crawldb", "-dir", "crawl/segments", "-quiet"]
        command = [sys.executable, "-c", DIE_AT_RENAME, *words]
        return subprocess.run(command, cwd=self.shell.folder, env=self.shell.env).returncode


@pytest.fixture
def project(nutchpy, serve, kind, shared_engine):  # noqa: F811
    nuts = {"/a": "walnut", "/b": "pecan", "/c": "almond"}
    routes = {path: page("Nut", text, headers={"ETag": '"1"'}) for path, text in nuts.items()}
    return Project(nutchpy, serve(routes), kind, shared_engine)
