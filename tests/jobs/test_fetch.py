from nutchpy.jobs.fetch import fetch
from tests.support.web import Reply, page, redirect


def test_each_outcome_is_counted_and_the_segment_may_be_a_string(cycle, serve):
    site = serve({"/": page("Home"), "/away": redirect(301, "mailto:a@b.test")})
    deferring = serve({"/robots.txt": Reply(503)})
    cycle.inject(site.url(), site.url("/away"), deferring.url())
    (segment,) = cycle.generate().segments
    counts = fetch(cycle.ctx, str(segment)).fetch
    names = ("success", "moved", "redirects_not_followed_total", "left_for_later_total")
    assert [counts[name] for name in names] == [1, 1, 1, 1]


def test_urls_past_the_time_limit_are_counted_apart(cycle, serve):
    cycle.configure({"fetcher.timelimit.mins": 1e-12})
    cycle.inject(serve().url())
    (segment,) = cycle.generate().segments
    assert fetch(cycle.ctx, segment).fetch == {"hit_by_timelimit_total": 1}
