"""What a page protects is not quoted, however its text reaches the index."""

import pytest

from nutchpy.content.altered import cut_to
from nutchpy.model.maincontent import Block, MainContent, Section
from nutchpy.plugins.indexfilters.basic import BasicFilter
from nutchpy.search.searcher import Searcher
from tests.support.web import Reply, page

BODY = """<nav><a href=/>Walnut</a></nav><main><h1>Nuts</h1><p>We sell almond paste.
    <p data-nosnippet>The cashew code is 1234.<p class=ad>Buy pecan pie.
    <p>Ring 1234 for hazel trees and then for acorn cups.</main>"""


def summaries(cycle, word):
    return [hit.summary() for hit in Searcher(cycle.folder.path).search(word).hits]


@pytest.mark.slow
@pytest.mark.parametrize("stored", [True, False])
def test_nosnippet_for_a_whole_page(cycle, run, serve, stored):
    def text(words, robots):
        return Reply(200, words, {"Content-Type": "text/plain", "X-Robots-Tag": robots})

    routes = {
        "/header.txt": text(b"The cashew is secret.", "nosnippet"),
        "/other.txt": text(b"The cashew is public.", "otherbot: nosnippet"),
        "/meta": page("A", "The cashew is hidden.", "<meta name=robots content=nosnippet>"),
    }
    cycle.configure({"fetcher.store.content": stored})
    run(*map(serve(routes).url, routes))
    assert sorted(summaries(cycle, "cashew")) == ["", "", "The cashew is public."]


@pytest.mark.slow
@pytest.mark.parametrize("change", ["limit", "redaction"])
def test_markup_counts_when_the_text_is_altered(cycle, run, found, serve, monkeypatch, change):
    def redacting(self, document, source, basic=BasicFilter.filter):
        source.parse.text = source.parse.text.replace("1234", "XXXX").replace("acorn", "")
        return basic(self, document, source)

    cycle.configure({"parser.content.exclude": ".ad"})
    if change == "limit":
        cycle.configure({"indexer.max.content.length": 100})
    else:
        monkeypatch.setattr(BasicFilter, "filter", redacting)
    run(serve({"/": page("Shop", BODY)}).url())

    assert [w for w in ("walnut", "pecan", "acorn", "hazel") if found(w)] == ["hazel"]
    assert bool(found("1234")) == (change == "limit")
    (summary,) = summaries(cycle, "cashew almond")
    assert "almond paste" in summary and "cashew" not in summary


@pytest.mark.parametrize(
    "whole", ["Menu\nTea\nGreen leaves here\nBlack", "菜单\n茶\n绿茶很好喝\n红"]
)
def test_the_cut_falls_where_it_does_in_the_text(whole):
    menu, heading, *lines = whole.split("\n")
    main = MainContent([Section([heading], "", [Block(line) for line in lines])])
    for length in range(len(menu) + 1, len(whole)):
        assert cut_to(main, whole[:length], whole).text == whole[len(menu) + 1 : length].rstrip()


def test_a_wrong_selector_stops_a_crawl_before_it_begins(nutchpy, serve):
    site = serve({"/": page("Home")})
    flags = ("-dir", "crawl", "-scope", "host", "-D", "parser.content.selector=div[")
    assert "parser.content.selector" in nutchpy("crawl", site.url(), *flags, status=255).stderr
    assert not site.hits and not (nutchpy.folder / "crawl").exists()
