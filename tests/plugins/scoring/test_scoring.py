import shutil

import pytest

from nutchpy.jobs.index.step import sync_index
from tests.support.web import links, page, redirect

PLUGINS = "protocol-curl|urlfilter-regex|parse-html|index-basic|urlnormalizer-basic|"


def test_scoring_link_sorts_by_score_and_passes_none_on(cycle, serve):
    site = serve({"/high": page("High", links("/next"))})
    cycle.configure({"plugin.includes": PLUGINS + "scoring-link"})
    cycle.inject(*(site.url(f"/{n}") for n in range(9)), f"{site.url('/high')}\tnutch.score=4")
    cycle.round(top_n=1)
    assert site.requested() == ["/high"]
    assert cycle[site.url("/next")].score == 0


@pytest.fixture
def site(cycle, serve):
    """Crawled in full. Only /hub's link to /dropped is then taken away."""
    site = serve(
        {
            "/": page("Home", links("/hub", "/kept", "/old"), headers={"ETag": "1"}),
            "/hub": page("Hub", links("/dropped", "/kept")),
            "/kept": page("Kept"),
            "/old": redirect(301, "/new"),
            "/new": page("New"),
            "/dropped": page("Dropped", links("#top")),
        }
    )
    cycle.configure({"plugin.includes": PLUGINS + "scoring-(opic|orphan)"})
    cycle.inject(site.url())
    for _ in range(3):
        cycle.round()
    site.routes["/hub"] = page("Hub")
    return site


def retired(cycle):
    ended = ("db_gone", "db_orphan")
    return {url.rpartition("/")[2]: s for url, s in cycle.statuses().items() if s in ended}


@pytest.mark.slow
def test_only_a_page_that_lost_its_links_is_retired(cycle, site):
    sync_index(cycle.ctx, cycle.folder.path)
    last = cycle.round(after_days=31)
    assert retired(cycle) == {"dropped": "db_gone"}
    assert cycle[site.url("/dropped")].reason_code == "orphaned"
    assert sync_index(cycle.ctx, cycle.folder.path)["deleted_gone_total"] == 1
    cycle.days_ahead += 10
    assert cycle.apply(last) == {"unlinked.db_orphan": 1}
    cycle.configure({"db.update.purge.orphans": True})
    site.routes["/dropped"] = page("Dropped", "changed", links("/other"))
    cycle.round(after_days=21, condition=f"url <> '{site.url('/dropped')}'")
    assert retired(cycle) == {}
    assert site.url("/dropped") not in cycle.records()


@pytest.mark.slow
def test_a_new_link_brings_it_back(cycle, site):
    cycle.round(after_days=31)
    site.routes["/hub"] = page("Hub", links("/dropped"))
    cycle.round(after_days=1, add_days=31, condition=f"url = '{site.url('/hub')}'")
    assert cycle.statuses()[site.url("/dropped")] == "db_unfetched"
    assert cycle[site.url("/dropped")].reason_code is None
    cycle.round()
    assert cycle[site.url("/dropped")].segment
    assert retired(cycle) == {}


@pytest.mark.slow
def test_deleted_segments_do_not_orphan_what_their_pages_link_to(cycle, site):
    shutil.rmtree(cycle.folder.segments)
    cycle.round(after_days=31, condition=f"url = '{site.url('/hub')}'")
    assert retired(cycle) == {"dropped": "db_gone"}
