import shutil
from contextlib import closing

import pytest

from nutchpy.errors import InputError, StorageError
from nutchpy.jobs.exchange.export.run import export
from nutchpy.jobs.fetch import fetch
from nutchpy.jobs.index import index
from nutchpy.jobs.invertlinks import invertlinks
from nutchpy.jobs.maintenance.mergedb import mergedb
from nutchpy.jobs.maintenance.mergelinkdb import mergelinkdb
from nutchpy.jobs.maintenance.mergesegs import mergesegs
from nutchpy.jobs.readdb import lookup
from nutchpy.jobs.reports import readlinkdb, readseg
from nutchpy.model.datum import DAY, CrawlDatum
from nutchpy.model.status import Status
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.hostdelays import read_delays
from nutchpy.storage.linkdb import LinkDb
from nutchpy.storage.segment import FETCH, SCHEMAS, Segment, list_segments, scan_part
from nutchpy.storage.sql import open_sql
from tests.support.api import Crawl
from tests.support.killing import assert_reruns_agree, was_killed
from tests.support.web import Reply, links, page


@pytest.fixture
def other(tmp_path, shared_engine):
    (tmp_path / "other").mkdir()
    with closing(Crawl(tmp_path / "other", shared_engine)) as crawl:
        yield crawl


def segments(cycle):
    return sorted(cycle.folder.segments.iterdir())


def replace_segments(cycle, **options):
    merged = mergesegs(cycle.ctx, cycle.folder.path / "merged", segments(cycle), **options)
    shutil.rmtree(cycle.folder.segments)
    (cycle.folder.path / "merged").rename(cycle.folder.segments)
    return merged.counts


def test_mergedb_keeps_the_later_fetch_and_unites_metadata(nutchpy, cycle, other, serve):
    site = serve({"/": page("Home", links("/a")), "/a": page("A")})
    cycle.inject(f"{site.url()}\tteam=old\tkept=yes\tnutch.score=4")
    first = cycle.round()
    site.routes["/"] = page("Home", links("/b"))
    other.inject(f"{site.url()}\tteam=new", site.url("/a"))
    second = other.round()

    done = nutchpy("mergedb", "crawl/crawldb", "crawl/crawldb", "absent", "other/crawl/crawldb")
    assert "absent: no such crawldb" in done.stderr
    home = cycle[site.url()]
    assert (home.score, home.metadata) == (1.0, {"team": "new", "kept": "yes"})
    assert home.signature == other[site.url()].signature
    assert (cycle[site.url("/a")].status, cycle[site.url("/a")].distance) == (Status.DB_FETCHED, 0)
    before = cycle.records()
    assert len(before) == 3
    assert cycle.apply(first, second) == {}
    assert cycle.records() == before


def test_mergedb_judges_imported_records_by_their_schedule(cycle, make_crawldb, tmp_path):
    url = "http://127.0.0.1/"
    inputs = [
        make_crawldb("a", CrawlDatum(url, Status.DB_FETCHED, 50 * DAY, interval=45 * 86_400)),
        make_crawldb("b", CrawlDatum(f"{url}#top", Status.DB_GONE, 9 * DAY, interval=86_400)),
        make_crawldb("c", CrawlDatum(url, fetch_time=99 * DAY), CrawlDatum("http://example.org/")),
    ]
    counts = mergedb(cycle.ctx, tmp_path / "out", inputs, normalize=True, filter=True)
    assert (counts["records_read"], counts["normalized"], counts["urls"]) == (4, 1, 1)
    assert lookup(cycle.ctx, tmp_path / "out", url).status == Status.DB_GONE
    with pytest.raises(InputError, match="name it as an input too"):
        mergedb(cycle.ctx, tmp_path / "out", inputs)
    with pytest.raises(InputError, match="no such crawldb"):
        mergedb(cycle.ctx, tmp_path / "new", [tmp_path / "absent"])


def test_a_merged_crawldb_still_waits_for_pending_segments(cycle, other, tmp_path):
    for crawl, path in ((cycle, "/a"), (other, "/b")):
        crawl.inject(f"http://127.0.3.1:1{path}")
    other.generate()
    mergedb(cycle.ctx, cycle.folder.crawldb, [cycle.folder.crawldb, other.folder.crawldb])
    assert cycle.generate().counts == {"selected_total": 1, "wait_for_update_total": 1}


@pytest.mark.slow
def test_mergelinkdb_unites_and_later_fetches_replace(nutchpy, cycle, other, serve, tmp_path):
    site = serve({"/1": page("1", links("/t", "/u")), "/2": page("2", links("/t"))})
    for crawl, path in ((cycle, "/1"), (other, "/2")):
        crawl.inject(site.url(path))
        invertlinks(crawl.ctx, crawl.folder.linkdb, [crawl.round()])
    nutchpy("mergelinkdb", "out", "crawl/linkdb", "other/crawl/linkdb")
    out = tmp_path / "out"

    def sources(path, linkdb=out):
        return [url for url, _ in readlinkdb.inlinks(cycle.ctx, linkdb, site.url(path)) or ()]

    assert sources("/t") == [site.url("/1"), site.url("/2")]
    assert invertlinks(cycle.ctx, out, [*segments(cycle), *segments(other)], only_new=True) == {}

    other.configure({"urlfilter.regex.rules": "-/2$\n-/u$\n+."})
    assert mergelinkdb(other.ctx, tmp_path / "few", [out], filter=True)["links"] == 1
    assert sources("/t", tmp_path / "few") == [site.url("/1")]

    site.routes["/1"] = page("1", "no links")
    invertlinks(cycle.ctx, out, [cycle.round(after_days=31)])
    assert (sources("/t"), sources("/u")) == ([site.url("/2")], [])


@pytest.fixture
def recrawled(cycle, serve):
    """Three rounds. In the last, one page changes, one answers 304, one fails and one goes."""
    site = serve(
        {
            "/": page("Home", links("/same", "/flaky", "/doomed", "/news"), headers={"ETag": "h"}),
            "/same": page("Same", "walrus", headers={"ETag": "s"}),
            "/flaky": page("Flaky", "heron"),
            "/doomed": page("Doomed", "dodo"),
            "/news": page("News", "stale"),
        }
    )
    cycle.inject(site.url())
    cycle.round()
    cycle.round()
    site.routes |= {"/flaky": Reply(500), "/doomed": Reply(404), "/news": page("News", "fresh")}
    cycle.round(after_days=31)
    return site


@pytest.mark.slow
@pytest.mark.parametrize("slice_urls", [None, 2])
def test_a_merged_segment_replaces_its_originals(nutchpy, cycle, recrawled, tmp_path, slice_urls):
    before = cycle.records()
    export(cycle.ctx, cycle.folder.path, tmp_path / "before.jsonl")
    counts = replace_segments(cycle, slice_urls=slice_urls)
    assert (counts["urls"], counts["crawl_fetch"], counts["parse_text"]) == (5, 5, 4)
    assert [path.name[14:] for path in segments(cycle)] == (
        ["-0", "-1", "-2"] if slice_urls else [""]
    )
    assert not any(Segment(path).damage() for path in segments(cycle))

    assert cycle.apply(*segments(cycle)) == {}
    assert cycle.records() == before
    export(cycle.ctx, cycle.folder.path, tmp_path / "after.jsonl")
    assert sorted(nutchpy.read("after.jsonl").splitlines()) == sorted(
        nutchpy.read("before.jsonl").splitlines()
    )
    assert index(cycle.ctx, cycle.folder.crawldb, segments(cycle))["indexed_total"] == 4
    found = nutchpy.hits("walrus OR heron OR fresh OR dodo")
    assert set(found) == {recrawled.url(path) for path in ("/same", "/flaky", "/news")}


@pytest.mark.slow
def test_recrawls_stay_conditional_after_two_merges(cycle, recrawled, tmp_path):
    scores = {url: datum.score for url, datum in cycle.records().items()}
    for _ in range(2):
        replace_segments(cycle)
        cycle.days_ahead += 50
        generated = cycle.generate()
        assert "wait_for_update_total" not in generated.counts
        assert fetch(cycle.ctx, generated.segments[0], parse=True).fetch["notmodified"] == 2
        cycle.apply(*generated.segments)
    assert {url: datum.score for url, datum in cycle.records().items()} == scores
    assert export(cycle.ctx, cycle.folder.path, tmp_path / "out.jsonl")["exported"] == 3


def test_an_unparsed_input_is_parsed_and_applied_once(cycle, serve):
    site = serve({"/": page("Home", links("/a")), "/a": page("A", links("/b"))})
    cycle.inject(site.url())
    cycle.round()
    fetch(cycle.ctx, cycle.generate().segments[0])
    counts = replace_segments(cycle)
    assert [counts[part] for part in SCHEMAS] == [2] * 6
    for _ in range(2):
        cycle.apply(*segments(cycle))
    assert [cycle[site.url(path)].score for path in ("/a", "/b")] == [1.0, 1.0]


def test_lists_that_are_not_fetched_yet_can_be_after_the_merge(cycle, serve):
    site = serve({"/": page("Home", links("/a")), "/a": page("A")})
    cycle.inject(site.url())
    cycle.round()
    cycle.generate()
    replace_segments(cycle)
    fetch(cycle.ctx, *segments(cycle))
    cycle.apply(*segments(cycle))
    assert site.requested() == ["/", "/a"]
    assert set(cycle.statuses().values()) == {"db_fetched"}


@pytest.mark.slow
def test_mergesegs_filters_and_normalizes(nutchpy, cycle, recrawled):
    nutchpy.write("conf/regex-urlfilter.txt", "-/news\n+.\n")
    rule = "<regex><pattern>/same</pattern><substitution>/renamed</substitution></regex>"
    nutchpy.write("conf/regex-normalize.xml", f"<regex-normalize>{rule}</regex-normalize>")
    done = nutchpy("mergesegs", "out", "-dir", "crawl/segments", "-filter", "-normalize")
    assert "1  removed.regex-urlfilter.txt:1" in done.stdout
    (merged,) = (nutchpy.folder / "out").iterdir()
    record = readseg.get(cycle.ctx, merged, recrawled.url("/renamed"))
    assert all(part in record for part in ("walrus", "Content::", "Crawl Generate::"))
    for path in ("/same", "/news"):
        assert "Crawl Fetch::" not in readseg.get(cycle.ctx, merged, recrawled.url(path))


def fetches_by_segment(folder):
    """Each segment's suffix and fetches."""
    with open_sql(256) as sql:
        return [
            (s.name[14:], sorted(sql.all(f"SELECT url, fetch_time FROM {scan_part(FETCH, [s])}")))
            for s in list_segments(folder)
        ]


@pytest.mark.slow
@pytest.mark.parametrize("out", ["crawl/merged", "crawl/segments"])
def test_a_rerun_adds_only_the_missing_slices(nutchpy, cycle, recrawled, tmp_path, out):
    originals = fetches_by_segment(cycle.folder.segments) if out == "crawl/segments" else []
    nutchpy("mergesegs", "undisturbed", "-dir", "crawl/segments", "-slice", 2)
    command = ("mergesegs", out, "-dir", "crawl/segments", "-slice", 2)
    assert was_killed(nutchpy, f"*/{out}/*-1", *command)
    for _ in range(2):
        assert nutchpy(*command).stdout.count("SegmentMerger: segment:") == 3
        expected = originals + fetches_by_segment(tmp_path / "undisturbed")
        assert fetches_by_segment(tmp_path / out) == expected
    assert len({path.name[:14] for path in (tmp_path / out).glob("*-?")}) == 1


@pytest.mark.slow
def test_only_the_same_merge_counts_as_done(cycle, recrawled, tmp_path):
    def merge(**options):
        return mergesegs(cycle.ctx, tmp_path / "out", segments(cycle), **options).segments[0]

    first = merge()
    assert merge() == first
    cycle.configure({"urlfilter.regex.rules": "-/news\n+."})
    assert len({first, merge(filter=True), merge(slice_urls=9)}) == 3


def test_a_damaged_earlier_merge_does_not_count_as_done(cycle, recrawled, tmp_path):
    (merged,) = mergesegs(cycle.ctx, tmp_path / "out", segments(cycle)).segments
    next(merged.glob("content/*")).write_text("cut")
    with pytest.raises(StorageError, match="merge again"):
        mergesegs(cycle.ctx, tmp_path / "out", segments(cycle))


def test_merged_fetch_lists_keep_their_hosts_delays(cycle):
    cycle.inject("http://127.0.3.1:1/")
    cycle.generate(host_delays={"127.0.3.1": 5.0})
    replace_segments(cycle)
    assert read_delays(Segment(*segments(cycle))) == {"127.0.3.1": 5.0}


def test_a_killed_mergedb_leaves_no_draft_after_its_rerun(nutchpy, cycle, tmp_path):
    cycle.inject("http://127.0.3.1:1/")
    command = ("mergedb", "both/crawldb", "crawl/crawldb")
    assert was_killed(nutchpy, "*/both/crawldb", *command)
    nutchpy(*command)
    assert [path.name for path in (tmp_path / "both").iterdir()] == ["crawldb"]


@pytest.mark.slow
@pytest.mark.parametrize(("out", "size"), [("merged", 0), ("merged", 3), ("segments", 3)])
def test_mergesegs_killed_at_every_commit(nutchpy, cycle, recrawled, out, size):
    folder = cycle.folder.path
    command = ("mergesegs", folder / out, "-dir", "crawl/segments", "-slice", size)
    assert_reruns_agree(nutchpy, folder, command, lambda: fetches_by_segment(folder / out))


@pytest.mark.slow
@pytest.mark.parametrize("in_place", [True, False])
@pytest.mark.parametrize(("tool", "table"), [("mergedb", "crawldb"), ("mergelinkdb", "linkdb")])
def test_table_merges_killed_at_every_commit(nutchpy, cycle, other, serve, tool, table, in_place):
    site = serve({"/1": page("1", links("/t", "/u")), "/2": page("2", links("/t"))})
    for crawl, path in ((cycle, "/1"), (other, "/2")):
        crawl.inject(site.url(path))
        invertlinks(crawl.ctx, crawl.folder.linkdb, [crawl.round()])
    folder = cycle.folder.path
    out = folder / (table if in_place else "out")
    tables = [CrawlDb(out)] if tool == "mergedb" else [LinkDb(out), LinkDb(out).sources]

    def result():
        snapshots = [db.snapshot() for db in tables]
        with open_sql(256) as sql:
            rows = [(s.meta, sql.all(f"FROM {s.scan()} ORDER BY ALL")) for s in snapshots]
        return rows, sorted(folder.iterdir())

    command = (tool, out, folder / table, other.folder.path / table)
    assert_reruns_agree(nutchpy, folder, command, result)
