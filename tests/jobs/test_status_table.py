"""A small web that visits the whole state machine. The scores are worked out by hand."""

import hashlib

import pytest

from nutchpy.jobs.dedup import dedup
from nutchpy.jobs.invertlinks import invertlinks
from nutchpy.model.datum import DAY
from nutchpy.model.layouts import shown_metadata
from tests.support.web import Reply, links, page, redirect, text

MONTH = 2_592_000


@pytest.fixture
def town(serve):
    library, museum = serve(), serve()
    twin = page("Map", "The same map twice.")
    library.routes |= {
        "/robots.txt": text("User-agent: *\nDisallow: /staff"),
        "/": page(
            "Library",
            links("/hours", "/hours#sunday", "#top", "/staff", "/lost", "/broken", "/old")
            + f'<a href="{museum.url()}">The <b>museum</b></a>'
            + links("/", "mailto:desk@library.invalid")
            + '<a rel="nofollow" href="/advert">Advert</a>',
        ),
        "/hours": page("Hours", links("/")),
        "/broken": Reply(500),
        "/old": redirect(301, "/new"),
        "/new": page("New", links("/map", "/map-copy")),
        "/map": twin,
        "/map-copy": twin,
    }
    museum.routes |= {
        "/": page("Museum", links("/tour", "/wait")),
        "/tour": redirect(302, "/tour/today"),
        "/tour/today": page("Tour"),
        "/wait": page("Wait", head='<meta http-equiv="refresh" content="0; url=/enter">'),
        "/enter": page("Enter"),
    }
    return library, museum


@pytest.mark.slow
def test_each_round_makes_nutch_s_decisions(cycle, town):
    library, museum = town
    lib, mus = library.url, museum.url
    cycle.inject(lib(), f"{mus()}\tnutch.score=4\tnutch.fetchInterval=3600\twing=east")

    segments = [cycle.round()]
    scores = {url: datum.score for url, datum in cycle.records().items()}
    assert scores == {
        lib(): 1 + 1 / 8,  # `#top` is a link to the page; a plain link to itself is not
        lib("/hours"): 2 / 8,
        **dict.fromkeys(map(lib, ["/staff", "/lost", "/broken", "/old"]), 1 / 8),
        mus(): 4 + 1 / 8,
        mus("/tour"): 2,
        mus("/wait"): 2,
    }
    assert cycle[lib()].signature == hashlib.md5(library.routes["/"].body.encode()).hexdigest()
    assert (cycle[mus()].interval, cycle[mus("/tour")].interval) == (3600, MONTH)

    segments.append(cycle.round())
    records = cycle.records()
    assert {url: status for url, status in cycle.statuses().items() if status != "db_fetched"} == {
        lib("/staff"): "db_gone",
        lib("/lost"): "db_gone",
        lib("/broken"): "db_unfetched",
        lib("/old"): "db_redir_perm",
        lib("/new"): "db_unfetched",
        mus("/tour"): "db_redir_temp",
        mus("/tour/today"): "db_unfetched",
        mus("/enter"): "db_unfetched",
    }
    broken = records[lib("/broken")]
    assert (broken.retries, broken.fetch_time - broken.last_fetch_time) == (1, DAY)
    assert records[lib("/lost")].interval == 1.5 * MONTH
    assert (records[lib()].score, records[lib("/new")].score) == (1 + 1 / 8 + 2 / 8, 0)
    assert shown_metadata(records[lib("/new")]) == {
        "_pst_": f"moved(12), lastModified=0: {lib('/new')}",
        "_repr_": lib("/new"),
    }
    assert records[mus("/tour/today")].repr_url == mus("/tour")
    assert shown_metadata(records[mus("/enter")]) == {"_repr_": mus("/wait")}
    assert "/staff" not in library.requested()

    segments += [cycle.round(), cycle.round()]
    assert cycle.generate().segments == []
    assert [cycle[lib(path)].distance for path in ("/", "/old", "/new", "/map")] == [0, 1, 2, 3]
    assert cycle[lib("/map")].parent == lib("/new")

    invertlinks(cycle.ctx, cycle.folder.linkdb, segments)
    assert cycle.inlinks(lib("/hours")) == [(lib(), "/hours"), (lib(), "/hours#sunday")]
    assert cycle.inlinks(mus()) == [(lib(), "The museum")]
    assert cycle.inlinks(lib("/new")) == []
    assert dedup(cycle.ctx, cycle.folder.crawldb)["marked"] == 1
    assert cycle[lib("/map-copy")].duplicate_of == lib("/map")


def test_redirects_followed_at_once_are_recorded_under_their_own_urls(cycle, town):
    library, _ = town
    cycle.configure({"http.redirect.max": 2})
    cycle.inject(library.url("/old"))
    cycle.round()
    assert cycle.statuses() == {
        library.url("/old"): "db_redir_perm",
        library.url("/new"): "db_fetched",
        library.url("/map"): "db_unfetched",
        library.url("/map-copy"): "db_unfetched",
    }
    assert cycle[library.url("/map")].distance == 2


def test_only_the_first_outlinks_share_the_score(cycle, serve):
    site = serve({"/": page("Many", links(*(f"/{n}" for n in range(10))))})
    cycle.configure({"db.max.outlinks.per.page": 4})
    cycle.inject(site.url())
    cycle.round()
    scores = {url: datum.score for url, datum in cycle.records().items() if url != site.url()}
    assert scores == {site.url(f"/{n}"): 0.25 for n in range(4)}


def test_link_weights_and_the_inlink_cap(cycle, serve):
    other = serve()
    site = serve({"/": page("", links("/a", "/a", "/a", other.url()))})
    cycle.configure({"db.score.link.external": 4, "db.update.max.inlinks": 2})
    cycle.inject(site.url())
    cycle.round()
    assert (cycle[site.url("/a")].score, cycle[other.url()].score) == (0.5, 1)


def test_depth_scoring_stops_at_each_seed_s_depth(cycle, serve):
    chain = {f"/{n}": page(f"Step {n}", links(f"/{n + 1}")) for n in range(1, 9)}
    near, far = serve(chain), serve(chain)
    includes = "protocol-curl|urlfilter-regex|parse-html|scoring-(opic|depth)|urlnormalizer-basic"
    cycle.configure({"plugin.includes": includes, "scoring.depth.max": 2})
    cycle.inject(near.url("/1"), f"{far.url('/1')}\t_maxdepth_=3")
    for _ in range(3):
        cycle.round()
    depths = {url: datum.depth for url, datum in cycle.records().items()}
    assert depths == {near.url(f"/{n}"): n for n in (1, 2)} | {
        far.url(f"/{n}"): n for n in (1, 2, 3)
    }


@pytest.mark.slow
def test_a_public_page_cannot_lead_to_a_private_address_but_a_private_one_can(cycle, serve):
    inside = serve(
        {"/secret": page("Secret"), "/": page("Intranet", links("/secret"))}, "127.0.9.1"
    )
    public = serve({"/": page("Public", links(inside.url("/secret")))})
    cycle.configure({"http.private.networks": "127.0.9.0/24"})
    cycle.inject(public.url())
    cycle.round()
    cycle.round()
    assert inside.hits == []
    assert cycle.statuses()[inside.url("/secret")] == "db_gone"
    cycle.inject(inside.url())
    cycle.round()
    cycle.round()
    assert cycle.statuses()[inside.url("/secret")] == "db_fetched"
