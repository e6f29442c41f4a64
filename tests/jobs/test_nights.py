"""Neither an unfinished run nor a wrong clock costs a later night its recrawl."""

import shutil

import pytest

from nutchpy.config.options.plugins import PLUGIN_INCLUDES
from nutchpy.errors import NutchError
from nutchpy.jobs.crawl import Plan, crawl
from nutchpy.jobs.index.step import IndexOptions, index
from nutchpy.jobs.invertlinks import invertlinks
from nutchpy.jobs.maintenance.mergedb import mergedb
from nutchpy.jobs.maintenance.mergesegs import mergesegs
from nutchpy.jobs.maintenance.prune import prune
from nutchpy.jobs.reports.changes import changes
from nutchpy.model.parsed import ParseText
from nutchpy.storage.records import read_records
from nutchpy.storage.segment import TEXT, Segment
from tests.support.api import stored_records
from tests.support.web import Reply, links, page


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


@pytest.mark.slow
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
    assert reported(cycle)[1] == [site.url("/a"), site.url("/b")]


@pytest.mark.slow
def test_a_refetch_that_stopped_among_its_rounds_goes_on_the_same_night(cycle, run, site):
    run(site.url())
    site.hits.clear()
    killed_after("updatedb", cycle, refetch=True, top_n=2)
    run(refetch=True, top_n=2)
    assert sorted(site.requested()) == sorted(site.routes)


@pytest.mark.slow
@pytest.mark.parametrize(("days", "requested"), [(0, 1), (1, 4)])
def test_a_plain_crawl_that_stopped_in_indexing_gets_new_rounds_on_a_later_night(
    cycle, run, found, site, days, requested
):
    killed_after("dedup", cycle, site.url(), depth=1)
    run(depth=1, after_days=days)
    assert len(site.requested()) == len(found(f"site:{site.host}")) == requested


@pytest.mark.slow
def test_an_index_that_fails_every_night_stops_no_fetching(cycle, run, site):
    run(site.url(), index=False)
    cycle.folder.index.write_text("in the way")
    for _ in range(3):
        site.hits.clear()
        with pytest.raises(NutchError, match="not a nutchpy index"):
            run(refetch=True)
        assert sorted(site.requested()) == sorted(site.routes)


@pytest.fixture
def misdated(request, cycle, run, site):
    """The last night had the clock days ahead. Since then /a has changed and /b has gone."""
    run(site.url())
    site.routes["/a"] = page("/a", "acorn " + links("/b"), headers={"ETag": '"2"'})
    site.routes["/b"] = page("/b", "pecan pie")
    run(refetch=True, after_days=getattr(request, "param", 365))
    cycle.days_ahead = 0
    site.routes |= {"/a": page("/a", "cashew " + links("/c")), "/b": Reply(404)}
    site.hits.clear()
    return site


def reported(cycle):
    with changes(cycle.ctx, cycle.folder.path, diff=True) as found:
        diffs = [" ".join(diff.lines or ()) for diff in found.diffs]
        return list(found.added), list(found.changed), list(found.gone), diffs


def all_segments(cycle):
    return sorted(cycle.folder.segments.glob("2*"))


@pytest.mark.slow
@pytest.mark.parametrize(("misdated", "refetch"), [(365, True), (1, False)], indirect=["misdated"])
def test_edits_arrive_after_a_night_with_the_clock_ahead(
    cycle, run, found, misdated, caplog, refetch
):
    site = misdated
    run(refetch=refetch)
    assert sorted(site.requested()) == sorted(site.routes)
    assert "clock" in caplog.text
    added, changed, gone, (diff,) = reported(cycle)
    assert (added, changed, gone) == ([], [site.url("/a")], [site.url("/b")])
    assert "acorn" in diff
    assert "cashew" in diff
    invertlinks(cycle.ctx, cycle.folder.linkdb, all_segments(cycle))
    assert [url for url, _ in cycle.inlinks(site.url("/b"))] == [site.url()]
    prune(cycle.ctx, cycle.folder.path)
    assert [found(word) for word in ("cashew", "acorn", "pecan")] == [["/a"], [], []]
    caplog.clear()
    run(refetch=True)
    assert "clock" not in caplog.text
    assert reported(cycle) == ([], [], [], [])


@pytest.mark.slow
@pytest.mark.parametrize("applied", [True, False], ids=["after updatedb", "before updatedb"])
def test_single_steps_replace_what_a_wrong_clock_indexed(cycle, found, misdated, applied):
    segment = cycle.round() if applied else cycle.fetched()
    index(cycle.ctx, cycle.folder.crawldb, [segment], options=IndexOptions(delete_gone=True))
    assert [found(word) for word in ("cashew", "acorn", "pecan")] == [["/a"], [], []]


@pytest.mark.slow
def test_merging_prefers_a_true_time_to_one_in_the_future(cycle, run, misdated, tmp_path):
    url = misdated.url("/a")
    wrong = shutil.copytree(cycle.folder.crawldb, tmp_path / "wrong")
    run()
    mergedb(cycle.ctx, tmp_path / "db", [wrong, cycle.folder.crawldb])
    assert stored_records(tmp_path / "db")[url].signature == cycle[url].signature
    (merged,) = mergesegs(cycle.ctx, tmp_path / "merged", all_segments(cycle)).segments
    rows = (row for path in Segment(merged).files(TEXT) for row in read_records(path, ParseText))
    assert "cashew" in next(row.text for row in rows if row.url == url)


def test_changes_include_a_pending_segment_that_the_run_applied(cycle, run, site):
    run(site.url(), index=False)
    site.routes["/a"] = page("A", "cashew")
    cycle.fetched(add_days=40)
    run(index=False)
    assert reported(cycle)[1] == [site.url("/a")]


def test_what_was_found_with_the_clock_ahead_is_due_and_reported(cycle, run, site):
    run(site.url(), depth=1, index=False, after_days=20)
    run(index=False, after_days=-20)
    assert reported(cycle)[0] == sorted(map(site.url, site.routes))


BROKEN_WRITER = """
class Plugin:
    batch_size = 1

    def __init__(self, settings): ...
    def open(self, params): raise ConnectionRefusedError
    def write(self, documents): ...
    def delete(self, ids): ...
    def commit(self): ...
    def close(self): ...
"""
FULL_DISK_PARSER = """
import errno

class Plugin:
    media_types = ("text/html",)

    def __init__(self, settings): ...
    def parse(self, content): raise OSError(errno.ENOSPC, "full")
"""


def switch_on(cycle, folder, name, source):
    (folder / f"{name}.py").write_text(source)
    includes = f"{PLUGIN_INCLUDES.default}|{name}"
    cycle.configure({"plugin.folders": str(folder), "plugin.includes": includes})


def test_a_writer_that_raises_anything_stops_no_fetching(cycle, run, site, tmp_path):
    switch_on(cycle, tmp_path, "indexer-broken", BROKEN_WRITER)
    for _ in range(2):
        site.hits.clear()
        with pytest.raises(ConnectionRefusedError):
            run(site.url("/c"), refetch=True)
        assert site.requested() == ["/c"]


def test_a_full_disk_while_parsing_is_not_charged_to_the_page(cycle, run, found, site, tmp_path):
    run(site.url("/c"))
    switch_on(cycle, tmp_path, "parse-full", FULL_DISK_PARSER)
    with pytest.raises(NutchError, match="free some disk space"):
        run(refetch=True)
    assert (found("almond"), cycle[site.url("/c")].parse_error) == (["/c"], None)
