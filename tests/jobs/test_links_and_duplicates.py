import pytest

from nutchpy.errors import InputError
from nutchpy.jobs.dedup import dedup
from nutchpy.jobs.invertlinks import invertlinks
from tests.support.web import Reply, links, page

SAME = page("Same", "<p>same</p>")


def invert(cycle, *segments, **options):
    return invertlinks(cycle.ctx, cycle.folder.linkdb, segments, **options)


def duplicates(cycle, **options):
    dedup(cycle.ctx, cycle.folder.crawldb, **options)
    return {url for url, status in cycle.statuses().items() if status == "db_duplicate"}


@pytest.mark.slow
def test_lost_links_leave_and_an_old_segment_cannot_bring_them_back(cycle, serve):
    targets = [f"http://127.0.5.{n}:1/" for n in range(1, 40)]
    site = serve({"/": page("", links(*targets)), "/other": page("", links(targets[0]))})
    cycle.configure({"storage.part.rows": 4, "db.update.additions.allowed": False})
    cycle.inject(site.url(), site.url("/other"))
    first = cycle.round()
    invert(cycle, first)
    assert len(cycle.inlinks(targets[0])) == 2
    site.routes |= {"/": page("", links(targets[1])), "/other": Reply(404)}
    invert(cycle, cycle.round(after_days=31))
    invert(cycle, first)
    assert [target for target in targets if cycle.inlinks(target)] == [targets[1]]


def test_an_unchanged_page_keeps_its_links(cycle, serve):
    site = serve({"/": page("", links("/a"), headers={"ETag": '"1"'})})
    cycle.inject(site.url())
    invert(cycle, cycle.round())
    invert(cycle, cycle.round(after_days=31))
    assert cycle.inlinks(site.url("/a")) == [(site.url(), "/a")]


def test_linkdb_limits_and_filters(cycle, serve):
    other = serve()
    anchors = "".join(
        f'<a href="{other.url()}">{word}</a>' for word in ("apple", "berry", "cherry")
    )
    site = serve({"/": page("", anchors + links("/inside", other.url("/no")))})
    cycle.inject(site.url())
    segment = cycle.round()
    limits = {
        "linkdb.max.inlinks": 2,
        "db.max.anchor.length": 3,
        "linkdb.ignore.internal.links": True,
    }
    cycle.configure(limits | {"urlfilter.regex.rules": "-/no$\n+^http://127"})
    assert invert(cycle, segment)["dropped.linkdb.ignore.internal.links"] == 1
    assert cycle.inlinks(other.url()) == [(site.url(), "app"), (site.url(), "ber")]
    assert cycle.inlinks(site.url("/inside")) == cycle.inlinks(other.url("/no")) == []


def test_the_best_score_is_kept_whatever_its_url_and_a_duplicate_returns(cycle, serve):
    site = serve({"/a-long-original": SAME, "/sale-100%25-off": SAME})
    original, copy = site.url("/a-long-original"), site.url("/sale-100%25-off")
    cycle.inject(f"{original}\tnutch.score=5\tnutch.fetchInterval=60", site.url("/sale-100%-off"))
    cycle.round()
    assert duplicates(cycle) == {copy}
    assert duplicates(cycle, order=["urlLength", "score", "fetchTime"]) == {original}
    assert duplicates(cycle) == {copy}
    del site.routes["/a-long-original"]
    cycle.round(after_days=1)
    duplicates(cycle)
    assert cycle.statuses() == {original: "db_gone", copy: "db_fetched"}


def test_duplicates_within_hosts(cycle, serve):
    sites = [serve({"/a": SAME, "/bb": SAME}) for _ in range(2)]
    cycle.inject(*(site.url(path) for site in sites for path in site.routes))
    cycle.round()
    assert len(duplicates(cycle)) == 3
    for group in ("host", "domain"):
        assert duplicates(cycle, group=group) == {site.url("/bb") for site in sites}
    with pytest.raises(InputError, match="name score, fetchTime and urlLength"):
        duplicates(cycle, order=["score"])
