"""Every public function that takes a path takes a string too."""

import inspect
import re
from pathlib import Path

import pytest

from nutchpy.app import open_context
from nutchpy.config.options.urls import REGEX_FILE
from nutchpy.config.settings import Settings
from nutchpy.jobs.crawl import Plan, crawl
from nutchpy.jobs.dedup import dedup
from nutchpy.jobs.fetch import fetch
from nutchpy.jobs.generate import generate
from nutchpy.jobs.index import clean, index
from nutchpy.jobs.inject import inject
from nutchpy.jobs.invertlinks import invertlinks
from nutchpy.jobs.parse import parse
from nutchpy.jobs.readdb import lookup, stats
from nutchpy.jobs.updatedb import updatedb
from nutchpy.search.searcher import Searcher
from tests.compatibility.declared import parameters, public_objects
from tests.support.shell import LOOPBACK_ONLY
from tests.support.web import links, page

RESULTS = ("nutchpy.jobs.generate.Generated",)  # returned to the caller, never built by one


def test_no_parameter_is_declared_as_a_path_alone():
    declared = {
        f"{name}({parameter.name})": inspect.formatannotation(parameter.annotation)
        for name, found in public_objects()
        if name not in RESULTS
        for parameter in parameters(found) or ()
    }
    paths = {name: kind for name, kind in declared.items() if "Path" in kind}
    assert "nutchpy.jobs.parse.parse(segment)" in paths
    assert [
        name for name, kind in paths.items() if not re.search(r"str \||\| str|Str|str,", kind)
    ] == []


def test_settings_come_from_folders_and_files_named_by_strings(nutchpy):
    conf = str(nutchpy.folder / "conf")
    more = nutchpy.write("more.xml", nutchpy.read("conf/nutch-site.xml").replace("testbot", "more"))
    assert Settings.of({}, [conf]).rule_file(REGEX_FILE).text == LOOPBACK_ONLY
    with open_context(conf_dirs=[conf], conf_files=[str(more)]) as ctx:
        assert ctx.settings.raw("http.agent.name") == "more"
        assert ctx.settings.rule_file(REGEX_FILE).text == LOOPBACK_ONLY


@pytest.mark.slow
def test_a_whole_cycle_with_strings(cycle, serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    site = serve({"/": page("Home", links("/tea")), "/tea": page("Oolong")})
    ctx, crawldb, linkdb = cycle.ctx, "crawl/crawldb", "crawl/linkdb"
    inject(ctx, crawldb, [site.url()])
    (segment,) = map(str, generate(ctx, crawldb, "crawl/segments").segments)
    assert fetch(ctx, segment, parse=False).fetch["success"] == 1
    assert parse(ctx, segment)["parsed"] == 1
    assert updatedb(ctx, crawldb, [segment])["new_urls"] == 1
    assert invertlinks(ctx, linkdb, [segment])["links"] == 1
    assert dedup(ctx, crawldb)["marked"] == 0
    assert index(ctx, crawldb, [segment], linkdb)["indexed_total"] == 1
    assert index(ctx, crawldb, segment, linkdb, indexes="shards")["indexed_total"] == 1
    assert Path("shards").is_dir()
    assert clean(ctx, crawldb).total() == 0
    assert crawl(ctx, "crawl", [], Plan(depth=1)).rounds == 1
    assert stats(ctx, crawldb).total == 2
    assert lookup(ctx, crawldb, site.url("/tea")).parent == site.url()
    assert [hit.url for hit in Searcher("crawl").search("oolong").hits] == [site.url("/tea")]
