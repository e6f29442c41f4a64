import shutil
from dataclasses import replace

import pytest

from nutchpy.jobs.fetch import fetch
from nutchpy.model.datum import FetchRecord
from nutchpy.model.status import Status
from nutchpy.storage.chunks import write_chunk
from nutchpy.storage.records import read_records
from nutchpy.storage.segment import FETCH, PARSE, Segment
from tests.support.web import Reply, links, page, redirect, text

DAY_SECONDS = 86_400


@pytest.fixture
def site(serve, cycle):
    site = serve({"/": page("Home", links("/a"))})
    cycle.inject(site.url())
    return site


def test_applying_a_segment_twice_changes_nothing(cycle, site):
    segment = cycle.round()
    before = cycle.records()
    assert cycle.apply(segment) == {}
    assert cycle.records() == before


def test_an_old_segment_does_not_overwrite_newer_state(cycle, site):
    old = cycle.fetched()
    site.routes["/"] = Reply(404)
    cycle.apply(cycle.fetched(force=True))
    assert cycle.apply(old)["older_than_crawldb"] == 1
    assert cycle.statuses()[site.url()] == "db_gone"


def test_segments_applied_together_keep_the_copy_and_count_failures_once(cycle, site):
    segments = [cycle.fetched()]
    site.routes["/"] = Reply(500)
    segments += [cycle.fetched(force=True), cycle.fetched(force=True)]
    cycle.apply(*reversed(segments))
    home = cycle[site.url()]
    assert (home.status, home.retries, home.segment) == (2, 1, segments[0].name)


@pytest.mark.parametrize(("status", "score"), [(Status.FETCH_GONE, 0), (Status.FETCH_SKIPPED, 9)])
def test_of_two_attempts_in_one_segment_the_listed_request_counts(cycle, site, status, score):
    segment = Segment(cycle.fetched())
    (listed,) = read_records(segment.files(FETCH)[0], FetchRecord)
    later = replace(listed, status=status, score=score, fetch_time=listed.fetch_time + 1)
    with segment.editing() as state:
        state.chunks.append(write_chunk(segment.path, "more.parquet", {FETCH: [later], PARSE: []}))
    assert cycle.apply(segment.path) == {"db_fetched": 1, "new_urls": 1}
    assert cycle[site.url()].last_fetch_time == listed.fetch_time


def test_an_unparsed_segment_is_parsed_first(cycle, site):
    (segment,) = cycle.generate().segments
    fetch(cycle.ctx, segment)
    cycle.apply(segment)
    assert site.url("/a") in cycle.records()


@pytest.mark.slow
def test_a_fetched_page_outlasts_errors_until_its_retries_run_out(cycle, site):
    cycle.round()
    site.routes["/"] = Reply(503)
    seen = []
    for _ in range(3):
        cycle.round(after_days=31)
        seen.append((cycle.statuses()[site.url()], cycle[site.url()].retries))
    assert seen == [("db_fetched", 1), ("db_fetched", 2), ("db_gone", 3)]


def test_only_new_content_passes_on_score(cycle, site):
    cycle.round()
    cycle.round(after_days=31)
    assert (cycle.statuses()[site.url()], cycle[site.url("/a")].score) == ("db_notmodified", 1)
    site.routes["/"] = page("Home, changed", links("/a"))
    cycle.round(after_days=31)
    assert (cycle.statuses()[site.url()], cycle[site.url("/a")].score) == ("db_fetched", 2)


@pytest.mark.slow
def test_a_dead_url_backs_off_but_never_past_the_maximum(cycle, serve):
    cycle.configure(
        {"db.fetch.interval.default": DAY_SECONDS, "db.fetch.interval.max": 2 * DAY_SECONDS}
    )
    dead = serve().url("/dead")
    cycle.inject(dead)
    intervals = []
    for _ in range(4):
        cycle.round(add_days=10)
        intervals.append(cycle[dead].interval / DAY_SECONDS)
        assert cycle.statuses()[dead] == "db_gone"
        assert cycle.generate().segments == []
    assert intervals == [1.5, 1.8, 1.8, 1.8]


def adapt(cycle, **settings):
    prefixed = {f"db.fetch.schedule.adaptive.{name}": value for name, value in settings.items()}
    cycle.configure(
        {"db.fetch.schedule.class": "org.apache.nutch.crawl.AdaptiveFetchSchedule"} | prefixed
    )


def three_fetches(cycle, site, options):
    """New, the same, changed."""
    cycle.inject(f"{site.url()}\t{options}")
    for title in ("One", "One", "Two"):
        site.routes["/"] = page(
            title,
            headers={"Last-Modified": f"Mon, 0{len(set(title + 'ne'))} Mar 2020 10:00:00 GMT"},
        )
        cycle.round(add_days=5)
        yield cycle[site.url()]


def test_the_adaptive_schedule_follows_changes(cycle, serve):
    adapt(cycle, sync_delta=False)
    fetches = three_fetches(cycle, serve(), "nutch.fetchInterval=1000")
    assert [datum.interval for datum in fetches] == [1000, 1400, 1120]


def test_a_fixed_interval_does_not_adapt(cycle, serve):
    adapt(cycle)
    fetches = three_fetches(cycle, serve(), "nutch.fetchInterval.fixed=1000")
    assert [datum.interval for datum in fetches] == [1000] * 3


def test_a_long_unchanged_page_is_never_due_at_once(cycle, site):
    adapt(cycle, max_interval=1000)
    for days in (0, 2000, 2000):
        cycle.round(after_days=days)
        assert cycle[site.url()].fetch_time > cycle.now()


def test_adaptive_limits_by_host_and_rates_by_type(cycle, serve, tmp_path):
    capped, plain = serve({"/": page("Same")}), serve({"/": text("Same")})
    (tmp_path / "adaptive-host-specific-intervals.txt").write_text(f"{capped.host} default 1100\n")
    (tmp_path / "adaptive-mimetypes.txt").write_text("type\tinc\tdec\r\nText/Plain\t1,0\t0.5\r\n")
    cycle.configure(
        {"db.fetch.schedule.class": "MimeAdaptiveFetchSchedule", "db.fetch.interval.default": 1000}
    )
    cycle.inject(capped.url(), plain.url())
    cycle.round()
    cycle.round(add_days=1)
    assert (cycle[capped.url()].interval, cycle[plain.url()].interval) == (1100, 2000)


def test_no_additions(cycle, site):
    assert cycle.apply(cycle.fetched(), additions=False)["not_added"] == 1
    assert cycle.statuses() == {site.url(): "db_fetched"}


def test_filter_and_normalize_apply_to_old_records(cycle, site):
    site.routes["/"] = page("Home", links("/a", "/b", "/index.html"))
    segment = cycle.round()
    rule = "<regex><pattern>index\\.html</pattern><substitution/></regex>"
    rules = {"urlnormalizer.regex.rules": f"<regex-normalize>{rule}</regex-normalize>"}
    cycle.configure(rules | {"urlfilter.regex.rules": "-/b$\n+^http://127"})
    cycle.apply(segment, filter=True, normalize=True)
    assert cycle.statuses() == {site.url(): "db_fetched", site.url("/a"): "db_unfetched"}


@pytest.mark.slow
def test_a_purged_url_comes_back_as_a_seed_but_not_through_a_link(cycle, site):
    cycle.configure({"db.update.purge.404": True})
    cycle.round()
    cycle.round()
    assert cycle.statuses()[site.url("/a")] == "db_gone"
    for title in ("Second", "Third"):
        site.routes["/"] = page(title, links("/a"))
        cycle.round(after_days=31)
        assert list(cycle.records()) == [site.url()]
    cycle.inject(site.url("/a"))
    assert cycle.statuses()[site.url("/a")] == "db_unfetched"


def test_metadata_goes_from_pages_to_the_crawldb_and_down_links(cycle, serve):
    head = '<meta name="topic" content="tea">'
    site = serve({"/": page("Home", links("/a"), head), "/go": redirect(301, "/there")})
    cycle.configure({"db.parsemeta.to.crawldb": "topic", "urlmeta.tags": "team"})
    cycle.inject(f"{site.url()}\tteam=docs\tnote=x", f"{site.url('/go')}\tnote=y")
    cycle.round()
    assert cycle[site.url()].metadata == {"team": "docs", "note": "x", "topic": "tea"}
    assert cycle[site.url("/a")].metadata == {"team": "docs"}
    assert cycle[site.url("/there")].metadata == {"note": "y"}


@pytest.mark.slow
def test_a_page_is_fetched_in_full_when_its_copy_or_its_rules_are_gone(cycle, site):
    def was_conditional():
        cycle.round(after_days=31)
        return "if-none-match" in [hit for hit in site.hits if hit.path == "/"][-1].headers

    site.routes["/"] = page("Home", links("/a", "/b"), headers={"ETag": '"1"'})
    cycle.configure({"db.max.outlinks.per.page": 1})
    first = cycle.round()
    assert was_conditional()
    assert cycle[site.url()].segment == first.name
    shutil.rmtree(first)
    assert not was_conditional()
    assert was_conditional()
    cycle.configure({"db.max.outlinks.per.page": 2})
    assert not was_conditional()
    assert site.url("/b") in cycle.records()


def test_a_failing_robots_txt_defers_the_page_without_a_retry(cycle, site):
    site.routes["/robots.txt"] = Reply(503)
    cycle.round()
    assert (site.requested(), cycle[site.url()].retries) == ([], 0)
    assert cycle.generate().segments == []
    del site.routes["/robots.txt"]
    cycle.round(after_days=1)
    assert cycle.statuses()[site.url()] == "db_fetched"
