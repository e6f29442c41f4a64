"""`prune` frees what has been replaced, and loses nothing that is live."""

import json
import random
import shutil

import pytest

from nutchpy.errors import LockedError, StorageError
from nutchpy.jobs.exchange.export.run import export
from nutchpy.jobs.maintenance.check import check
from nutchpy.jobs.maintenance.prune import prune
from nutchpy.jobs.maintenance.prunesurvey import SMALL_BYTES
from nutchpy.jobs.reports import readseg
from nutchpy.jobs.reports.status import status
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.pages import find_page
from nutchpy.storage.run import crawl_lock
from nutchpy.storage.segment import DATA, list_segments
from nutchpy.storage.sql import open_sql
from tests.support.killing import each_kill, was_killed
from tests.support.reports import changes_in
from tests.support.state import crawl_state, files_of
from tests.support.web import Reply, links, page


def edition(number, night, words=40):
    """A page that compresses as prose does, and whose marker word tells its version."""
    chosen = random.Random(f"{number} {night}").choices(range(20_000), k=words)
    body = f"common p{number}n{night} " + " ".join(f"w{word:x}" for word in chosen) + links("/0")
    return page(f"Page {number}", body, headers={"ETag": f'"{night}"'} if number % 4 else None)


def size_of(folder):
    files = [path.lstat() for path in folder.rglob("*") if not path.is_dir()]
    return sum({file.st_ino: file.st_size for file in files}.values())


def stored_bodies(folder, urls):
    """By way of the crawldb, as the cached-copy page finds them."""
    db = CrawlDb(folder / "crawldb")
    with open_sql(256) as sql:
        pages = (find_page(sql, folder / "segments", db.get(sql, url), True) for url in urls)
        return [page.content.body.decode() for page in pages]


@pytest.fixture
def recrawled(run, serve):
    """Crawled twice; in between, /1 changed and /2 went."""
    site = serve({f"/{n}": edition(n, 0) for n in range(5)})
    run(*map(site.url, site.routes))
    site.routes["/1"] = edition(1, 1)
    del site.routes["/2"]
    run(refetch=True)
    return site


@pytest.mark.slow
@pytest.mark.parametrize("last_night", [3, 30])
def test_nightly_recrawls_stay_under_twice_the_first(
    cycle, run, found, serve, tmp_path, last_night
):
    folder, chance, nights = cycle.folder.path, random.Random(1), dict.fromkeys(range(40), 0)
    site = serve({f"/{n}": edition(n, 0, 400) for n in nights})
    urls = list(map(site.url, site.routes))
    run(*urls)
    first = size_of(folder)
    for night in range(1, last_night + 1):
        for number in chance.sample(range(5, 40), 3):
            nights[number], site.routes[f"/{number}"] = night, edition(number, night, 400)
        counts = run(after_days=1, refetch=True, depth=1)
        assert counts["parse"]["parsed"] == counts["index"]["indexed_total"] == 3
        prune(cycle.ctx, folder)
        assert size_of(folder) < 2 * first, night

    markers = [f"p{number}n{night}" for number, night in nights.items()]
    assert [found(marker) for marker in markers] == [[path] for path in site.routes]
    assert stored_bodies(folder, urls) == [reply.body for reply in site.routes.values()]
    export(cycle.ctx, folder, tmp_path / "pages.jsonl")
    rows = map(json.loads, (tmp_path / "pages.jsonl").read_text().splitlines())
    assert sorted(row["text"].split()[3] for row in rows) == sorted(markers)
    assert "p1n0" in readseg.get(cycle.ctx, cycle.folder.segments / cycle[urls[1]].segment, urls[1])
    assert len(cycle.inlinks(urls[0])) == 39
    assert check(cycle.ctx, folder).damage == []
    assert len(status(cycle.ctx, folder).rounds) == min(last_night + 1, 10)


@pytest.mark.slow
def test_bodies_that_came_again_unchanged_are_freed(cycle, run, serve):
    """Only the news is in use in each night's segment, and that is never replaced."""
    blob = Reply(200, random.Random(1).randbytes(SMALL_BYTES), {"Content-Type": "video/mp4"})
    site = serve({"/blob": blob, "/0": edition(0, 0), "/1": edition(1, 0)})
    cycle.configure({"fetcher.threads.fetch": 1})
    cycle.inject(site.url("/0"), site.url("/1"), site.url("/blob") + "\tnutch.score=0.1")
    run(index=False)
    for number in range(2):
        site.routes[f"/{number}"] = edition(number, 1)
        run(refetch=True, index=False)
        prune(cycle.ctx, cycle.folder.path)
        assert size_of(cycle.folder.path) < 1.1 * SMALL_BYTES


@pytest.fixture
def assert_rerun_loses_nothing(cycle, recrawled):
    """To call after a kill. What users see must be the same both before and after the rerun."""
    folder, urls = cycle.folder.path, list(map(recrawled.url, recrawled.routes))

    def everything():
        diffs = changes_in(cycle.ctx, folder)
        return crawl_state(folder), stored_bodies(folder, urls), diffs, status(cycle.ctx, folder)

    before = everything()

    def verify():
        assert everything() == before
        prune(cycle.ctx, folder)
        assert everything() == before
        assert check(cycle.ctx, folder).damage == []
        assert sum(s.state().count(DATA) for s in list_segments(folder / "segments")) == len(urls)

    return verify


@pytest.mark.slow
def test_killed_as_it_saves_the_history(nutchpy, assert_rerun_loses_nothing):
    assert was_killed(nutchpy, "*/crawldb/manifest.previous.json", "prune", "-dir", "crawl")
    assert_rerun_loses_nothing()


@pytest.mark.slow
def test_a_rerun_still_gathers_when_the_dead_segments_have_gone(nutchpy, cycle, run, serve):
    """The recrawl got only 304s, so its segment is all that has been replaced."""
    pages = {"/": links("/a"), "/a": "leaf"}
    site = serve({path: page(path, body, headers={"ETag": "e"}) for path, body in pages.items()})
    run(site.url(), index=False)
    run(refetch=True, index=False)
    assert was_killed(nutchpy, "*/crawl/segments/2*", "prune", "-dir", "crawl")
    assert len(prune(cycle.ctx, cycle.folder.path).gathered) == 2
    assert not list(cycle.folder.path.glob(".pruning"))


@pytest.mark.slow
def test_killed_at_every_commit(cycle, nutchpy, assert_rerun_loses_nothing):
    for moment in each_kill(nutchpy, cycle.folder.path, "prune", "-dir", "crawl"):
        print("killed at rename", moment)
        assert_rerun_loses_nothing()
    assert moment > 5


@pytest.mark.slow
def test_a_dry_run_says_the_same_and_changes_nothing(cycle, recrawled, nutchpy):
    before = files_of(cycle.folder.path)
    planned = nutchpy("prune", "-dir", "crawl", "-dry-run").stdout
    assert files_of(cycle.folder.path) == before
    size = size_of(cycle.folder.segments)
    done = nutchpy("prune", "-report", "report.json").stdout
    assert planned.replace("would gather", "gathered").splitlines()[:-1] == done.splitlines()[:-1]
    freed = json.loads(nutchpy.read("report.json"))["bytes_freed"]
    assert freed == pytest.approx(size - size_of(cycle.folder.segments), rel=0.1)
    assert nutchpy("prune").stdout == "Nothing to free.\n"


@pytest.mark.slow
def test_a_pending_segment_stays_and_its_304s_still_have_their_copies(cycle, run, found, recrawled):
    cycle.days_ahead = 31
    pending = cycle.fetched()
    assert prune(cycle.ctx, cycle.folder.path).gathered
    assert pending.exists()
    run()
    shutil.rmtree(cycle.folder.index)
    run()
    assert found("common") == sorted(recrawled.routes)


@pytest.mark.slow
def test_pruning_before_invertlinks_and_index(cycle, run, found, recrawled):
    del recrawled.routes["/3"]
    recrawled.routes["/4"] = edition(4, 2)
    cycle.round(after_days=31)
    prune(cycle.ctx, cycle.folder.path)
    run()
    assert (found("common"), found("p4n2")) == (["/0", "/1", "/4"], ["/4"])
    sources = [source for source, _ in cycle.inlinks(recrawled.url("/0"))]
    assert sources == [recrawled.url("/1"), recrawled.url("/4")]


@pytest.mark.slow
def test_damage_is_not_copied_under_a_new_checksum(cycle, recrawled):
    path = min(cycle.folder.segments.glob("*/content/*"))
    path.write_bytes(b"PAR0" + path.read_bytes()[4:])
    with pytest.raises(StorageError, match="wrong checksum"):
        prune(cycle.ctx, cycle.folder.path)
    assert path.exists()
    with crawl_lock(cycle.folder.path), pytest.raises(LockedError):
        prune(cycle.ctx, cycle.folder.path)
