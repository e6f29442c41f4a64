"""No host waits for another, and the crawl is still the one that the rounds would make."""

import random
import threading
import time
from collections import Counter
from itertools import pairwise

import pytest

from nutchpy.jobs.crawl import Plan, crawl
from tests.support.api import stored_records
from tests.support.web import Reply, links, page, redirect

pytestmark = pytest.mark.slow


def waiting_for(event, reply, seconds=60):
    return lambda hit: reply if event.wait(seconds) else Reply(404)


def setting(event, reply):
    return lambda hit: event.set() or reply


def chain(length):
    names = ["/", *(f"/{n}" for n in range(1, length))]
    return {a: page(a, f"Text of {a} {links(b)}") for a, b in pairwise([*names, "/"])}


def outcome(folder):
    return {
        url: (d.status, d.distance, d.parent, round(d.score, 5), d.signature, d.verdict, d.retries)
        for url, d in stored_records(folder / "crawldb").items()
    }


def random_site(rng, site, others):
    """Pages, errors and redirects; copies that lead to more copies; and sort orders."""
    paths = [f"/p{n}" for n in range(25)]
    for path in ["/", *paths]:
        targets = [*rng.sample(paths, 3), *(o.url(rng.choice(paths)) for o in others)]
        targets += [f"{path}?sort={n}" for n in range(3)] + ["/copy/", "/private"]
        body = f"Text {rng.random()} " + links(*rng.sample(targets, 6), paths[0])
        reply = page(f"Page {path}", body)
        odd = [Reply(404), Reply(500), redirect(301, rng.choice(paths)), page("Not found", body)]
        site.routes[path] = rng.choice(odd) if path != "/" and rng.random() < 0.15 else reply
        site.routes |= {f"{path}?sort={n}": site.routes[path] for n in range(3)}
    site.routes |= {"/copy/" + "more/" * n: page("Copy", links("more/")) for n in range(5)}
    site.routes["/robots.txt"] = Reply(body="User-agent: *\nDisallow: /private")


@pytest.mark.parametrize(
    ("seed", "plan"),
    [(1, Plan(4)), (2, Plan(5, scope="host")), (3, Plan(None, scope="host"))],
)
def test_the_same_requests_give_the_same_crawl(seed, plan, serve, context, tmp_path):
    rng, sites, slow = random.Random(seed), [serve() for _ in range(3)], serve()
    for site in sites:
        random_site(rng, site, [other for other in sites if other is not site])
    late = page("Slow", links("/1", *(site.url("/p7") for site in sites)))
    slow.routes |= chain(3) | {"/": lambda hit: time.sleep(2) or late}
    slow.routes["/1"] = lambda hit: time.sleep(1.5) or page("One", links("/2"))
    requests = {}
    for ahead in (False, True):
        for site in (*sites, slow):
            site.hits.clear()
        ctx = context({"fetcher.ahead": ahead, "fetcher.server.delay": 0.01})
        seeds = [site.url() for site in (*sites, slow)]
        crawl(ctx, tmp_path / str(ahead), seeds, Plan(plan.depth, scope=plan.scope, index=False))
        requests[ahead] = Counter(site.url(path) for site in sites for path in site.requested())
        second_round = next(hit.time for hit in slow.hits if hit.path == "/1")
        early = [hit for site in sites for hit in site.hits if hit.time < second_round - 0.5]
        assert (len(early) > 3 * 2) == ahead
    assert outcome(tmp_path / "True") == outcome(tmp_path / "False")
    # A pattern's first URLs may be fetched before a round decides to take only a sample of it.
    passed_over = Counter(
        url
        for url, datum in stored_records(tmp_path / "False" / "crawldb").items()
        if datum.verdict in ("sampled", "deferred", "stopped") and datum.distance != plan.depth
    )
    assert requests[False] <= requests[True] <= requests[False] + passed_over
    for site in sites:
        times = [hit.time for hit in site.hits if hit.path != "/robots.txt"]
        assert min(b - a for a, b in pairwise(times)) >= 0.01
    assert not list(tmp_path.glob("True/.ahead*"))


def test_a_host_reaches_its_last_round_while_another_is_in_its_first(serve, cycle, run):
    reached = threading.Event()
    quick, slow = serve(chain(6)), serve({"/": waiting_for(reached, page("Slow"))})
    quick.routes["/3"] = setting(reached, quick.routes["/3"])
    cycle.configure({"http.timeout": 90_000})
    run(quick.url(), slow.url(), depth=4, index=False)
    assert quick.requested() == ["/", "/1", "/2", "/3"]
    assert cycle.statuses()[slow.url()] == "db_fetched"
    assert [cycle[quick.url(f"/{n}")].distance for n in range(1, 5)] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("plan", "settings"), [({"top_n": 5}, {}), ({}, {"generate.max.count": 5})]
)
def test_nothing_is_fetched_ahead_of_a_round_that_chooses_by_score(
    plan, settings, serve, cycle, run
):
    reached = threading.Event()
    quick, slow = serve(chain(2)), serve({"/": waiting_for(reached, page("Slow"), 2)})
    quick.routes["/1"] = setting(reached, quick.routes["/1"])
    cycle.configure(settings)
    run(quick.url(), slow.url(), index=False, **plan)
    assert cycle.statuses()[slow.url()] == "db_gone"


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_kill_loses_nothing_that_was_fetched_ahead(is_damaged, serve, nutchpy):
    reached, killed = threading.Event(), threading.Event()
    quick, slow = serve(chain(5)), serve({"/": waiting_for(killed, page("Slow"))})
    quick.routes["/4"] = lambda hit: reached.set() or (killed.wait(60) and page("Last"))
    nutchpy.seed(quick.url(), slow.url())
    with nutchpy.start("crawl", "urls", "-dir", "crawl", "-Dhttp.timeout=90000") as process:
        assert reached.wait(60)
        process.kill()
    killed.set()
    if is_damaged:
        for path in nutchpy.folder.glob("crawl/.ahead*"):
            path.write_text("not a database" * 100)
    quick.hits.clear()
    nutchpy.crawl("-Dhttp.timeout=90000", "-delay", "0.01")
    assert quick.requested() == ["/1", "/2", "/3", "/4"][0 if is_damaged else 3 :]
    assert set(nutchpy.statuses().values()) == {"db_fetched"}
    assert len(nutchpy.hits("text")) == 4


def test_nothing_is_fetched_ahead_that_generate_would_filter(serve, cycle, run):
    reached = threading.Event()
    quick = serve(chain(3) | {"/": page("Home", links("/logout", "/1"))})
    slow = serve({"/": waiting_for(reached, page("Slow"), 20)})
    quick.routes["/2"] = setting(reached, quick.routes["/2"])
    cycle.configure({"parse.filter.urls": False, "urlfilter.regex.rules": "-logout\n+."})
    run(quick.url(), slow.url(), index=False)
    assert quick.requested() == ["/", "/1", "/2"]


def test_a_second_night_goes_ahead_to_new_pages_despite_a_dead_one(serve, cycle, run):
    reached = threading.Event()
    old = {f"/old{n}": page(f"Old {'x' * n}") for n in range(3)}
    quick, slow = serve(old | {"/": page("Home", links(*old))}), serve({"/": page("Slow")})
    run(quick.url(), slow.url(), index=False)
    quick.routes |= chain(3) | {"/old0": Reply(404)}
    quick.routes["/2"] = setting(reached, quick.routes["/2"])
    slow.routes["/"] = waiting_for(reached, page("Slow"), 8)
    run(refetch=True, index=False)
    assert cycle[slow.url()].http_code == 200


def test_the_links_of_a_site_that_will_be_held_are_not_fetched_ahead(serve, cycle, run):
    old = {f"/old{n}": page(f"Old {'x' * n}") for n in range(4)}
    quick, slow = serve(old | {"/": page("Home", links(*old))}), serve({"/": page("Slow")})
    run(quick.url(), slow.url(), index=False)
    quick.routes |= dict.fromkeys(quick.routes, page("Parked", "For sale " + links("/buy")))
    slow.routes["/"] = lambda hit: time.sleep(2) or page("Slow")
    assert run(refetch=True, index=False)["fetch"]["held_total"] == 5
    assert "/buy" not in quick.requested()


def test_the_hosts_that_go_ahead_share_the_threads_that_a_round_leaves(serve, run, cycle):
    sites, all_asked = [serve() for _ in range(3)], threading.Event()
    one_at_a_time, was_alone, in_first_round = threading.Lock(), [], []

    def leaf(hit):
        if is_alone := one_at_a_time.acquire(blocking=False):
            time.sleep(0.02)
            one_at_a_time.release()
        was_alone.append(is_alone)
        if all(len(site.requested()) > 1 for site in sites):
            in_first_round[:] = in_first_round or was_alone
            all_asked.set()
        return page("Leaf")

    leaves = {f"/{n}": leaf for n in range(6)}
    for site in sites:
        site.routes |= leaves | {"/": page("Home", links(*leaves))}
    slow = serve({"/": waiting_for(all_asked, page("Slow"))})
    cycle.configure({"fetcher.server.delay": 0.3, "http.timeout": 90_000})
    run(*(site.url() for site in (*sites, slow)), threads=2, depth=2, index=False)
    assert all(in_first_round) and 3 <= len(in_first_round) < 2 * len(leaves)


@pytest.mark.parametrize(
    ("later", "settings"),
    [(2, {}), (0, {"http.content.limit": 9999}), (0, {"fetcher.ahead": False})],
)
def test_answers_are_not_adopted_much_later_or_under_other_settings(
    later, settings, serve, cycle, run
):
    quick = serve(chain(3))
    slow = serve({"/": lambda hit: cycle.ctx.stop.wait(20) and page("Slow")})
    last = quick.routes["/2"]
    quick.routes["/2"] = setting(cycle.ctx.stop, last)
    with pytest.raises(KeyboardInterrupt):
        run(quick.url(), slow.url(), index=False)
    cycle.ctx.stop.clear()
    quick.routes |= {"/1": Reply(404), "/2": last}
    slow.routes["/"] = page("Slow")
    cycle.configure(settings)
    run(index=False, after_days=later)
    assert cycle.statuses()[quick.url("/1")] == "db_gone"


def test_a_round_that_was_stopped_goes_on_fetching_ahead(serve, cycle, run):
    reached, stopped = threading.Event(), threading.Event()
    quick, slow = serve(chain(5)), serve({"/": waiting_for(stopped, page("Slow"))})
    first = quick.routes["/1"]
    quick.routes["/1"] = lambda hit: cycle.ctx.stop.set() or (stopped.wait(60) and first)
    with pytest.raises(KeyboardInterrupt):
        run(quick.url(), slow.url(), depth=3, index=False)
    stopped.set()
    cycle.ctx.stop.clear()
    quick.routes |= {"/1": first, "/2": setting(reached, quick.routes["/2"])}
    slow.routes["/"] = waiting_for(reached, page("Slow"), 8)
    run(depth=3, index=False)
    assert cycle.statuses()[slow.url()] == "db_fetched"
    assert "/3" not in quick.requested()
