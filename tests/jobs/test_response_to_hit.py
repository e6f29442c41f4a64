"""Faults of other crawlers that show only in a whole crawl, from the response to the hit."""

import pytest

from nutchpy.errors import InputError
from tests.support.state import files_of
from tests.support.web import Reply, links, page, redirect


@pytest.mark.slow
@pytest.mark.parametrize("hops", [0, 3])
def test_redirects(cycle, run, serve, hops):
    outside = serve()
    routes = {f"/r{n}": redirect(301, f"/r{n + 1}") for n in range(3)} | {
        "/r3": page("End"),
        "/old/a": Reply(308, headers={"location": "../new/b"}),
        "/new/b": page("B", links("c")),
        "/x": redirect(302, "/y"),
        "/y": redirect(302, "/x"),
        "/go": redirect(302, outside.url()),
    }
    site = serve(routes)
    cycle.configure({"http.redirect.max": hops, "db.ignore.external.links": True})
    run(*map(site.url, ("/r0", "/old/a", "/x", "/go")), depth=1 if hops else 4, index=False)
    statuses = {url.removeprefix(site.url("")): label for url, label in cycle.statuses().items()}
    assert statuses.pop("/new/c")
    assert statuses == {
        **dict.fromkeys(("/r0", "/r1", "/r2", "/old/a"), "db_redir_perm"),
        **dict.fromkeys(("/x", "/y", "/go"), "db_redir_temp"),
        **dict.fromkeys(("/r3", "/new/b"), "db_fetched"),
    }
    assert (site.requested().count("/x"), site.requested().count("/y"), outside.hits) == (1, 1, [])


def test_directives_refreshes_and_bad_links(cycle, run, found, serve):
    live = '<meta http-equiv="refresh" content="600; url=/live">'
    routes = {
        "/1": page("", "word1" + links("/l1"), '<META NAME="ROBOTS" CONTENT="NOINDEX, FOLLOW">'),
        "/2": page("", "word2" + links("/l2"), '<meta name="robots" content="nofollow">'),
        "/3": page("", "word3" + links("/l3"), headers={"X-Robots-Tag": "noindex"}),
        "/m": page("", head="""<meta http-equiv="Refresh" content="0; URL='/next'">"""),
        "/live": page("", '<p>Scores <a href="/s">today</a></p>', live),
        "/bad": page("", links("/one", "http://[oops/x", "javascript:void(0)", "data:,hi", "/two")),
        "/code": page("", """<!-- <a href="/old">o</a> --><script>s='<a href="/js">'</script>"""),
    }
    site = serve(routes)
    run(*map(site.url, routes), depth=1)
    linked = ("/l1", "/l3", "/next", "/s", "/one", "/two")
    assert set(cycle.records()) == set(map(site.url, [*routes, *linked]))
    assert cycle.statuses()[site.url("/live")] == "db_fetched"
    assert (found("word1 OR word2 OR word3"), found('"Scores today"')) == (["/2"], ["/live"])


def test_punctuation_scripts_accents_and_soft_hyphens(run, found, serve):
    texts = {
        "/p": "Part AB-1234 isn't in docs/setup",
        "/j": "東京の図書館は月曜日に休みます",
        "/f": "Crème brûlée",
        "/g": "Fahr&shy;plan&shy;wechsel",
    }
    site = serve({path: page("", f"<p>{text}</p>") for path, text in texts.items()})
    run(*map(site.url, texts))
    queries = {
        **{query: ["/p"] for query in ("AB-1234", "isn't", "docs/setup", '"part')},
        **{"*": [], "": [], "図書館": ["/j"], "東京": ["/j"]},
        **{"creme brulee": ["/f"], "CRÈME": ["/f"], "Fahrplanwechsel": ["/g"]},
    }
    assert {query: found(query) for query in queries} == queries


def test_an_odd_seed_outlasts_a_failed_inject_and_is_requested_as_stored(cycle, run, serve):
    site, path = serve(), "/a%20b/~docs/x%2Fy/caf%C3%A9/%7Bz%7D"
    cycle.inject(site.url("/a b/%7edocs/x%2fy/caf%C3%A9/{z}"))
    before = files_of(cycle.folder.path)
    with pytest.raises(InputError):
        run(str(cycle.folder.path / "no seeds"))
    assert files_of(cycle.folder.path) == before
    run(index=False)
    assert (site.requested(), list(cycle.records())) == ([path], [site.url(path)])
