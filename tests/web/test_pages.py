"""The pages, as HTML."""

import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from nutchpy.web.cached import MAX_MARKUP, inert
from tests.web.conftest import MARKUP
from tests.web.serving import link, texts

HITS = "//ol[@class='hits']/li/h2/a/@href"


def test_hits_are_highlighted_and_grouped_with_a_way_to_the_rest(front, world):
    page = front.page("/search.jsp", query="otters")
    assert [url.startswith(world.big.url()) for url in page.xpath(HITS)].count(True) == 2
    assert {mark.lower() for mark in texts(page, "//mark")} == {"otter"}
    assert texts(page, "//p[@class='count']") == ["Hits 1–4 of 26 matching pages"]
    assert texts(page, "//a[@class='more']") == [f"More from {world.big.host}"]
    more = front.page(link(page, f"More from {world.big.host}"))
    assert texts(more, "//p[@class='count']") == ["Hits 1–10 of 24 matching pages"]
    assert len(front.page(link(page, "Show all hits")).xpath(HITS)) == 10
    assert len(front.page("/", query=f"otter site:{world.big.host}").xpath(HITS)) == 10


def test_paging_visits_each_hit_once(front):
    page = front.page("/search.jsp", query="otter", hitsPerSite=0, hitsPerPage=7)
    seen = page.xpath(HITS)
    while following := page.xpath("//a[@rel='next']/@href"):
        page = front.page(following[0])
        seen += page.xpath(HITS)
    assert seen == front.urls("otter", hitsPerPage=100)
    assert texts(page, "//nav/*") == ["Previous", "1", "2", "3", "4"]
    assert link(front.page("/", query="otter", start=500), "Go to the first page")


@pytest.mark.parametrize(
    ("name", "value", "label", "path"),
    [("lang", "de", "Deutsch", "/de"), ("type", "text/plain", "Plain text", "/notes.txt")],
)
def test_filters(front, world, name, value, label, path):
    page = front.page("/search.jsp", query="otter", **{name: value})
    assert page.xpath(HITS) == [world.small.url(path)]
    assert texts(page, "//option[@selected]") == [label]
    feed = front.get(page.xpath("//link[@rel='alternate']/@href")[0]).content
    assert etree.fromstring(feed).xpath("//item/link/text()") == [world.small.url(path)]


def test_no_hits_gets_a_suggestion(front):
    assert front.page(link(front.page("/", query="weasle"), "weasel")).xpath(HITS)


def test_the_page_gives_best_matches_and_programs_get_all_the_words(front, world):
    page = front.page("/", query="weasel kingfisher")
    assert page.xpath(HITS)[0] == world.small.url("/busy")
    assert texts(page, "//p[@class='lacks']")[0] == "Missing: kingfisher"
    assert front.page(link(page, "Explain")).xpath("//ul[@class='tree']")
    assert front.page("/", query="weasel kingfisher", match="all").xpath(HITS) == []
    assert front.urls("weasel kingfisher") == []
    assert front.urls("weasel kingfisher", match="best") == page.xpath(HITS)
    assert "<item>" not in front.get("/opensearch", query="weasel kingfisher").text
    front.get("/api/search", 400, query="weasel", match="some")


def test_a_hit_links_to_its_section(front, world):
    assert link(front.page("/", query="holt"), MARKUP) == world.small.url("/homes#holt")


def test_the_page_says_what_a_dash_excluded(front):
    page = front.page("/", query="otter -swims")
    assert texts(page, "//p[@class='excluded']/strong") == ["swims"]
    assert len(page.xpath(HITS)) == 2
    assert front.page(link(page, 'otter "-swims"')).xpath(HITS)[0] not in page.xpath(HITS)


def test_the_terminal_gives_best_matches_and_json_all_the_words(world):
    lines = world.shell("search", "holt", "kingfisher").stdout.splitlines()
    assert lines[-3:] == [
        "   A **holt** is dug into the bank.",
        f"   > {MARKUP}  {world.small.url('/homes#holt')}",
        "   Missing: kingfisher",
    ]
    for flags in (["-format", "json"], ["-match", "all"]):
        assert "/homes" not in world.shell("search", "holt", "kingfisher", *flags).stdout
    assert "'otter \"-swims\"'" in world.shell("search", "otter", "-swims").stderr


def test_the_pages_about_a_hit(front, world):
    results = front.page("/search.jsp", query="fischotter")
    assert "Der Otter grüßt" in texts(front.page(link(results, "Cached")), "//article")[0]
    score = front.api("fischotter")["hits"][0]["score"]
    assert texts(front.page(link(results, "Explain")), "//ul//b")[0] == f"{score:.4f}"
    assert texts(front.page(link(results, "Anchors")), "//td") == ["/de", world.small.url()]
    plain = front.page("/cached.jsp", id=world.small.url("/notes.txt"))
    assert texts(plain, "//article") == ["otter notes <b>as typed</b>"]


def test_the_original_is_only_ever_a_download(front, world):
    response = front.get("/servlet/cached", id=world.small.url("/de"))
    assert response.content == world.small.routes["/de"].body
    assert response.headers["Content-Disposition"] == "attachment; filename=de"
    assert "sandbox" in response.headers["Content-Security-Policy"]


@pytest.mark.parametrize("path", ["/private", "/header"])
def test_noarchive(front, world, path):
    assert "Cached" not in texts(front.page("/", query="stoat"), "//a")
    assert "nutch:cache" not in front.get("/opensearch", query="stoat").text
    url = world.small.url(path)
    for route in ("/cached.jsp", "/servlet/cached"):
        assert "noarchive" in front.get(route, 403, id=url).text
    assert "content" not in texts(front.page("/explain.jsp", id=url), "//dt")


def test_crawled_and_typed_text_stays_text(front, world):
    busy = {"id": world.small.url("/busy")}
    for path, parameters in [
        ("/search.jsp", {"query": "weasel"}),
        ("/search.jsp", {"query": MARKUP, "site": MARKUP, "sort": MARKUP}),
        ("/explain.jsp", busy | {"query": MARKUP}),
        ("/anchors.jsp", busy),
        ("/cached.jsp", busy),
        ("/status", {"url": MARKUP}),
    ]:
        page = front.page(path, **parameters)
        assert MARKUP in page.text_content(), path
        assert not page.xpath("//script | //img | //@onerror"), path


_PIECES = """<script> </script> <style> </style> <svg> <math> <mtext> <table> <noscript> </noscript>
    <textarea> <template> <form> <select> <xmp> <!-- --> <![CDATA[ <p <a <img <iframe <link <meta
    > " ' src=x onload=x style=x href=javascript:x href=data:x href=/x href=//[ <base </article>"""


@given(st.lists(st.sampled_from(_PIECES.split()), max_size=30).map(" ".join))
def test_any_markup_is_made_inert(markup):
    root = lxml.html.fromstring(f"<main>{inert(markup, 'http://site.test/')}</main>")
    for element in root.iterdescendants():
        assert element.tag in ("p", "a", "table", "tbody", "article")
        assert set(element.attrib) <= {"href", "rel"}
        assert element.get("href", "http://").startswith("http://")


def test_a_huge_or_deep_page_is_no_trouble():
    assert inert("x" * (MAX_MARKUP + 1), "http://site.test/") == ""
    assert "end" in inert("<div>" * 50_000 + "end", "http://site.test/")


@settings(max_examples=40)
@given(
    st.sampled_from(["/", "/api/search", "/opensearch", "/search", "/explain.jsp", "/cached.jsp"]),
    st.dictionaries(
        st.sampled_from(["query", "start", "hitsPerSite", "sort", "site", "ddf", "id", "idx"]),
        st.text(max_size=12) | st.sampled_from(["otter", "1", "url", "9" * 30, "\0", "["]),
    ),
)
def test_no_request_is_the_servers_fault(front, path, parameters):
    assert front.send("GET", path, params=parameters).status_code in (200, 400, 404)


def test_status_and_why(front, world):
    page = front.page("/status")
    assert texts(page, "//dl[@class='figures']//dd") == ["33", "32", "0", "1"]
    widths = page.xpath("//section[h2='URLs by status']//rect/@width")
    assert widths == ["100.0%", f"{1 / 32:.2%}"]
    assert texts(page, "//section[h2='Errors']//small") == ["HTTP 404"]
    why = front.page(page.xpath("//section[h2='Errors']//a/@href")[0])
    assert texts(why, "//dd")[:2] == [world.big.url("/lost"), "db_gone"]
    assert texts(why, "//dd//li")[0] == f"{world.big.url()} (seed)"
    assert "crawl -refetch" in texts(why, "//code")
    assert "regex-urlfilter.txt:2" in front.get("/status", url=world.elsewhere.url()).text
