import pytest

from nutchpy.fetching.redirects import choose_repr
from nutchpy.model.datum import CrawlDatum
from nutchpy.model.plugins import Rejected
from nutchpy.model.status import Status
from tests.support.fetching import gaps
from tests.support.web import Reply, page, redirect, text

FOLLOW = {"http.redirect.max": 3}


@pytest.mark.parametrize("code", [300, 301, 302, 303, 307, 308])
def test_by_default_the_target_waits_for_a_later_round(client, serve, code):
    site = serve({"/old/a": Reply(code, headers={"location": "../new/b"})})
    [fetched] = client().fetch(site.url("/old/a"))
    record, temporary = fetched.record, code in (302, 303, 307)
    assert record.status == (Status.FETCH_REDIR_TEMP if temporary else Status.FETCH_REDIR_PERM)
    assert record.redirect_to == record.protocol_message == site.url("/new/b")
    assert record.redirect_repr == site.url("/old/a" if temporary else "/new/b")
    assert fetched.content.http_code == code


def test_the_bytes_of_a_location_are_kept(client, serve):
    site = serve({"/": redirect(301, "/caf\xc3\xa9 \xe9")})
    assert client().fetch(site.url())[0].record.redirect_to == site.url("/caf%C3%A9%20%E9")


def test_a_chain_comes_in_one_batch_and_keeps_the_delay(fetcher, serve):
    site = serve({f"/{n}": redirect(301, f"/{n + 1}") for n in range(3)} | {"/3": page("End")})
    seed = CrawlDatum(
        site.url("/0"), score=2, interval=60, metadata={"a": "b"}, distance=1, depth=4, trusted=True
    )
    [batch] = filter(None, fetcher(FOLLOW | {"fetcher.server.delay": 0.1}).batches(seed))
    assert [item.record.url for item in batch] == [site.url(f"/{n}") for n in range(4)]
    assert not any(item.record.redirect_to for item in batch)
    last = batch[-1].record
    assert (last.status, last.parent) == (Status.FETCH_SUCCESS, site.url("/2"))
    assert (last.score, last.interval, last.metadata) == (0, 60, {"a": "b"})
    assert (last.distance, last.depth, last.repr_url) == (4, 4, site.url("/3"))
    assert min(gaps(site)) >= 0.1


@pytest.mark.parametrize("skip", [False, True])
def test_the_target_past_the_limit_is_not_requested(fetcher, serve, skip):
    site = serve({f"/{n}": redirect(301, f"/{n + 1}") for n in range(9)})
    harness = fetcher(FOLLOW | {"http.redirect.max.exceeded.skip": skip})
    last = harness.fetch(site.url("/0"))[-1].record
    assert site.requested() == ["/0", "/1", "/2", "/3"]
    assert last.redirect_to == (None if skip else site.url("/4"))


def test_no_url_is_requested_twice(fetcher, serve):
    routes = {"/x": "/y", "/y": "/x", "/a": "/listed", "/b": "/shared", "/c": "/shared"}
    site = serve({path: redirect(302, target) for path, target in routes.items()})
    fetcher(FOLLOW).fetch(*map(site.url, ["/x", "/a", "/b", "/c", "/listed"]))
    assert sorted(site.requested()) == ["/a", "/b", "/c", "/listed", "/shared", "/x", "/y"]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (redirect(302, "/out"), "scope"),
        (redirect(302, "/"), "same URL"),
        (redirect(302, "http://["), "Location"),
        (Reply(302), "Location"),
        (redirect(302, "file:///nowhere/page.html"), "local file"),
    ],
)
def test_a_dropped_target_says_why(fetcher, serve, reply, reason):
    def follow(source, target):
        return Rejected("scope") if target.endswith("/out") else target

    site = serve({"/": reply})
    [fetched] = fetcher(FOLLOW).fetch(site.url(), follow=follow)
    assert (fetched.record.status, fetched.record.redirect_to) == (Status.FETCH_REDIR_TEMP, None)
    assert reason in fetched.record.reason


def test_a_hop_obeys_its_own_site(fetcher, serve):
    strict = serve({"/robots.txt": text("User-agent: *\nDisallow: /")})
    ailing = serve({"/robots.txt": Reply(503)})
    site = serve({"/a": redirect(301, strict.url()), "/b": redirect(301, ailing.url())})
    records = fetcher(FOLLOW).records(site.url("/a"), site.url("/b"))
    assert strict.requested() == ailing.requested() == []
    assert records[strict.url()].status == Status.FETCH_GONE
    assert records[site.url("/b")].redirect_to == ailing.url()


def test_get_returns_the_last_hop(fetcher, serve):
    site, harness = serve({"/": redirect(301, "/a"), "/a": page("A")}), fetcher()
    assert harness.get(site.url()).record.status == Status.FETCH_REDIR_PERM
    assert harness.get(site.url(), redirects=1).content.url == site.url("/a")


def test_a_failure_in_follow_reaches_the_caller(fetcher, serve):
    with pytest.raises(ZeroDivisionError):
        fetcher().fetch(serve({"/": redirect(301, "/a")}).url(), follow=lambda *urls: 1 / 0)


@pytest.mark.parametrize(
    ("source", "target", "temporary", "keeps_source"),
    [
        ("example.org/", "example.net/a", True, False),
        ("example.org/", "example.org/a", False, True),
        ("example.org/a", "example.org/b/c", False, False),
        ("example.org/", "example.org/a", True, True),
        ("example.org/a", "example.org/", True, False),
        ("example.org/a/b", "example.org/longer", True, False),
        ("example.org/long", "example.org/a", True, False),
        ("example.org/a", "example.org/b", True, True),
        ("www.example.org/", "example.org/", True, False),
        ("example.org/a/b", "www.example.org/a", True, True),
    ],
)
def test_the_representative_url(source, target, temporary, keeps_source):
    chosen = choose_repr(f"http://{source}", f"http://{target}", temporary)
    assert chosen == f"http://{source if keeps_source else target}"
