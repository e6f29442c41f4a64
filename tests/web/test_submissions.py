"""From a visitor's form, through review, into a crawl."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutchpy.errors import InputError
from nutchpy.jobs.crawl import Plan, crawl
from nutchpy.jobs.inject.submissions import list_submissions, review, submit, web_url
from nutchpy.web.submit import HourlyLimit, client_of
from tests.support.web import links, page, redirect


def post(front, url, **headers):
    return front.send("POST", "/submit", data={"url": url}, headers=headers)


@pytest.mark.slow
def test_only_what_is_approved_is_crawled(nutchpy, serve, start):
    seed, good, bad, waiting = (serve({"/": page("Site", f"number{n}")}) for n in range(4))
    nutchpy.seed(seed.url())
    nutchpy.configure({"http.private.networks": "127.0.4.0/24"})
    (nutchpy.folder / "crawl").mkdir()
    front = start("serve", "-port", 0, "-submit")
    for url in (good.url(), bad.url(), waiting.url(), good.url("/#again"), "filtered.test"):
        assert "submitted for review" in post(front, url).text
    assert len(nutchpy("submissions", "list").stdout.splitlines()) == 4
    assert "will not be injected" in nutchpy("submissions", "approve", 1, 4).stderr
    nutchpy("submissions", "reject", bad.url())
    assert "9: no such submission" in nutchpy("submissions", "approve", 3, 9, status=255).stderr
    nutchpy.crawl("-depth", 1, "-scope", "host")
    assert (front.urls("number1"), bad.hits, waiting.hits) == ([good.url()], [], [])
    post(front, bad.url())
    listed = json.loads(nutchpy("submissions", "list", "-all", "-format", "json").stdout)
    assert [row["state"] for row in listed] == ["injected", "rejected", "pending", "filtered"]


def test_a_submitted_url_is_not_trusted_as_a_seed_is(cycle, serve):
    seeded, inside = (serve({"/": page("Inside", n)}, f"127.0.4.{n}") for n in (1, 2))
    routes = {
        "/": page("Public", links(inside.url("/linked"))),
        "/go": redirect(302, inside.url("/moved")),
    }
    public, folder = serve(routes), cycle.folder.path
    cycle.configure({"http.private.networks": "127.0.4.0/24"})
    cycle.inject(seeded.url())
    for url in (inside.url(), public.url(), public.url("/go"), seeded.url()):
        submit(cycle.ctx, folder, url)
    review(cycle.ctx, folder, None, approve=True)
    crawl(cycle.ctx, folder, [], Plan(3, index=False))
    assert (seeded.requested(), sorted(public.requested())) == (["/"], ["/", "/go"])
    assert inside.hits == []
    for path in ("/", "/linked", "/moved"):
        assert "private" in cycle[inside.url(path)].protocol_message


def test_limits(nutchpy, start):
    limits = ["-Dweb.submit.per.hour=3", "-Dweb.submit.max.pending=4"]
    front = start(
        "serve", "-dir", ".", "-port", 0, "-submit", *limits, "-Dweb.trusted.proxy=127.0.0.1"
    )

    def answers(client):
        urls = [f"http://site.test/{client}/{n}" for n in range(6)]
        with ThreadPoolExecutor(6) as pool:
            return list(pool.map(lambda url: post(front, url, **{"X-Forwarded-For": client}), urls))

    first = sorted(answers("192.0.2.1"), key=lambda answer: answer.status_code)
    assert [answer.status_code for answer in first] == [200] * 3 + [429] * 3
    assert 0 < int(first[-1].headers["Retry-After"]) <= 3600
    assert sum("waiting for review" in answer.text for answer in answers("192.0.2.2")) == 2
    assert [row.id for row in list_submissions(nutchpy.folder)] == [1, 2, 3, 4]


def test_the_form_refuses_other_sites_and_other_text(front):
    assert post(front, "site.test", Origin="http://other.test").status_code == 403
    assert post(front, "site.test", **{"Sec-Fetch-Site": "cross-site"}).status_code == 403
    refused = post(front, '"><script>')
    assert (refused.status_code, "<script>" in refused.text) == (400, False)
    assert post(front, "x" * 100_000).status_code == 413


def test_the_limit_is_for_an_hour_and_a_subscriber():
    limit, minute = HourlyLimit(2), 60_000
    assert [limit.take("a", n * minute) for n in (0, 30, 59, 61, 62)] == [0, 0, 60, 0, 1680]
    assert client_of("2001:db8::1") == client_of("2001:db8::2") != client_of("2001:db8:1::1")
    assert client_of("::ffff:192.0.2.1") == "192.0.2.1"


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "file:///etc/hosts",
        "javascript:alert(1)",
        "http://site.test/\tnutch.score=99",
        "http://site.test/\nhttp://other.test/",
        "http://site.test/" + "x" * 2000,
    ],
    ids=lambda typed: repr(typed[:30]),
)
def test_what_is_not_one_web_address(typed):
    with pytest.raises(InputError):
        web_url(typed)


def test_a_password_is_not_kept():
    assert web_url(" HTTP://user:secret@Site.test ") == "http://site.test/"


@given(st.sampled_from(["", "http://", "site.test/"]), st.text())
def test_whatever_is_accepted_is_one_plain_word(prefix, rest):
    try:
        url = web_url(prefix + rest)
    except InputError:
        return
    assert url.isascii() and url.isprintable() and url.split() == [web_url(url)]
