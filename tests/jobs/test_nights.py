"""Neither an unfinished run nor a wrong clock costs a later night its recrawl."""

import pytest

from nutchpy.errors import NutchError
from nutchpy.jobs.crawl import Plan, crawl
from tests.support.web import links, page


class Killed(BaseException):
    pass


def killed_after(step, cycle, *seeds, **plan):
    def observe(name, counts):
        if name == step:
            raise Killed

    with pytest.raises(Killed):
        crawl(cycle.ctx, cycle.folder.path, seeds, Plan(**plan), observe)


@pytest.fixture
def site(serve):
    pages = {"/a": "walnut " + links("/b"), "/b": "pecan", "/c": "almond"}
    pages["/"] = links(*pages)
    return serve({path: page(path, body, headers={"ETag": '"1"'}) for path, body in pages.items()})


@pytest.mark.parametrize(("step", "days"), [("dedup", 0), ("dedup", 7), ("updatedb", 7)])
def test_a_stopped_refetch_is_finished_and_then_tonight_s_happens(
    cycle, run, found, site, step, days
):
    run(site.url())
    site.routes["/a"] = page("A", "cashew")
    killed_after(step, cycle, refetch=True)
    site.routes["/b"] = page("B", "hazel")
    site.hits.clear()
    run(refetch=True, after_days=days)
    assert sorted(site.requested()) == sorted(site.routes)
    assert (found("cashew"), found("hazel")) == (["/a"], ["/b"])


def test_a_refetch_that_stopped_among_its_rounds_goes_on_the_same_night(cycle, run, site):
    run(site.url())
    site.hits.clear()
    killed_after("updatedb", cycle, refetch=True, top_n=2)
    run(refetch=True, top_n=2)
    assert sorted(site.requested()) == sorted(site.routes)


@pytest.mark.parametrize(("days", "requested"), [(0, 1), (1, 4)])
def test_a_plain_crawl_that_stopped_in_indexing_gets_new_rounds_on_a_later_night(
    cycle, run, found, site, days, requested
):
    killed_after("dedup", cycle, site.url(), depth=1)
    run(depth=1, after_days=days)
    assert len(site.requested()) == len(found(f"site:{site.host}")) == requested


def test_an_index_that_fails_every_night_stops_no_fetching(cycle, run, site):
    run(site.url(), index=False)
    cycle.folder.index.write_text("in the way")
    for _ in range(3):
        site.hits.clear()
        with pytest.raises(NutchError, match="not a nutchpy index"):
            run(refetch=True)
        assert sorted(site.requested()) == sorted(site.routes)
