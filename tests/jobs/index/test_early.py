"""Pages can be searched in the middle of a round, and the final index shows no trace of that."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from nutchpy.config.settings import Settings
from nutchpy.errors import InputError
from nutchpy.jobs.crawl import Plan, crawl
from nutchpy.jobs.reports.why.answer import why
from nutchpy.search.folder import IndexFolder
from nutchpy.search.searcher import Searcher
from nutchpy.web.sources.local import LocalSource
from tests.support.web import Reply, links, page

pytestmark = pytest.mark.slow

PATIENT = {"indexer.early.seconds": 0.3, "http.timeout": 90_000}


def titles_once_there(folder, query, count):
    deadline, found = time.monotonic() + 60, []
    while len(found) < count and time.monotonic() < deadline:
        time.sleep(0.1)
        try:
            found = [hit.title for hit in Searcher(folder).search(query).hits]
        except InputError:
            continue
    return sorted(found)


def ranking(folder):
    return [(hit.url, hit.score, hit.summary()) for hit in Searcher(folder).search("tea").hits]


def test_pages_are_found_before_their_round_ends(serve, context, tmp_path):
    searched = threading.Event()
    hidden = page("Hidden", "Secret tea.", '<meta name="robots" content="noindex">')
    quick = serve(
        {
            "/": page("Home", "All about tea. " + links("/hidden", "/green")),
            "/hidden": hidden,
            "/green": page("Green", "Green tea is steamed. " + links("/black")),
            "/black": page("Black", "Black tea is tea that is left to darken."),
        }
    )
    slow = serve({"/": lambda hit: searched.wait(60) and page("Slow", "Slow tea.")})
    seeds, early, plain = [quick.url(), slow.url()], tmp_path / "early", tmp_path / "plain"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(crawl, context(PATIENT), early, seeds)
        found = titles_once_there(early, "tea", 3)
        kept_open = Searcher(early)
        told = why(context(), early, quick.url("/green"))
        cached = LocalSource(lambda: early, Settings({})).copy(quick.url("/green"), None, False)
        searched.set()
        running.result()
    assert found == ["Black", "Green", "Home"]
    assert "Green tea is steamed." in cached.text
    assert (told.indexed, told.indexing.code) == (True, "early")
    assert [finding.code for finding in told.findings] == ["early"]
    crawl(context({"indexer.early.seconds": 0}), plain, seeds)
    assert ranking(early) == ranking(plain)
    assert kept_open.search("tea").total == 3
    assert kept_open.refresh() and kept_open.search("tea").total == 4
    assert {path.name for path in early.iterdir()} == {path.name for path in plain.iterdir()}


def test_a_recrawl_shows_an_edit_at_once_and_the_page_once(serve, context, tmp_path):
    searched = threading.Event()
    quick = serve({"/": page("Old", "Tea from Assam. " + links("/a")), "/a": page("A", "Tea.")})
    slow = serve({"/": page("Slow")})
    crawl(context(), tmp_path, [quick.url(), slow.url()])
    quick.routes["/"] = page("New", "Tea from Ceylon. " + links("/a"))
    slow.routes["/"] = lambda hit: searched.wait(60) and Reply(410)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(crawl, context(PATIENT), tmp_path, [], Plan(refetch=True))
        edited, both = titles_once_there(tmp_path, "ceylon", 1), Searcher(tmp_path).search("tea")
        searched.set()
        running.result()
    assert edited == ["New"]
    assert sorted(hit.url for hit in both.hits) == [quick.url(), quick.url("/a")]


def test_a_notice_does_not_show_for_being_alone_in_its_interval(serve, context, tmp_path):
    searched, paths = threading.Event(), ["/a", "/b", "/c"]
    site = serve({path: page(path, "Tea " + path[1] * 3) for path in paths})
    last = serve({"/": page("Old")})
    crawl(context(), tmp_path, [*map(site.url, paths), last.url()])
    is_first = iter([True])

    def notice(hit):
        if not next(is_first, False):
            time.sleep(1)
        return page("Closed", "We are closed for repairs.")

    site.routes |= dict.fromkeys(paths, notice)
    last.routes["/"] = lambda hit: time.sleep(3.5) or page("New", "Ceylon. " + links("/wait"))
    last.routes["/wait"] = lambda hit: searched.wait(60) and page("Wait")
    with ThreadPoolExecutor() as pool:
        ctx = context(PATIENT | {"indexer.early.seconds": 0.7})
        running = pool.submit(crawl, ctx, tmp_path, [], Plan(refetch=True))
        titles_once_there(tmp_path, "ceylon", 1)
        shown = Searcher(tmp_path).search("repairs").total
        searched.set()
        running.result()
    assert not shown


def test_a_stop_does_not_wait_for_the_pages_in_hand(serve, context, tmp_path):
    ctx, early = context(PATIENT | {"indexer.early.seconds": 2}), tmp_path / ".early-index"
    words = " ".join(f"word{n}" for n in range(20_000))
    site = serve({f"/{n}": page(f"Page {n}", words) for n in range(60)})

    def stop_once_indexing(hit):
        deadline = time.monotonic() + 60
        while not list(early.glob(".work/*")) and time.monotonic() < deadline:
            time.sleep(0.02)
        ctx.stop.set()
        return page("Slow")

    slow = serve({"/": stop_once_indexing})
    with pytest.raises(KeyboardInterrupt):
        crawl(ctx, tmp_path, [*map(site.url, site.routes), slow.url()])
    assert early.exists() and not IndexFolder(early).exists()


@pytest.mark.parametrize(("flags", "again"), [([], []), (["-refetch"], ["/", "/a"])])
def test_a_crawl_that_goes_on_makes_its_earlier_pages_searchable(flags, again, serve, nutchpy):
    reached, searched = threading.Event(), threading.Event()
    quick = serve(
        {
            "/": page("Home", "Tea. " + links("/a")),
            "/a": page("Ahead", "More tea. " + links("/b")),
            "/b": lambda hit: reached.set() or (searched.wait(60) and page("Last")),
        }
    )
    slow = serve({"/": lambda hit: searched.wait(60) and page("Slow")})
    nutchpy.seed(quick.url(), slow.url())
    nutchpy.configure(PATIENT | {"indexer.early.seconds": 3})
    with nutchpy.start("crawl", "urls", "-dir", "crawl") as process:
        assert reached.wait(60)
        process.kill()
    quick.hits.clear()
    with nutchpy.start("crawl", "-dir", "crawl", "-quiet", *flags) as process:
        found = [] if flags else titles_once_there(nutchpy.folder / "crawl", "tea", 2)
        searched.set()
        assert process.wait(120) == 0
    assert flags or found == ["Ahead", "Home"]
    assert sorted(set(quick.requested()) - {"/b"}) == again
