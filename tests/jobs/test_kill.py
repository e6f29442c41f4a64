"""SIGKILL, then the same command: the result is that of an undisturbed run."""

import itertools
import json
import random
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from tests.support.state import crawl_state
from tests.support.web import Reply, links, page, redirect

DYING = Path(__file__).parents[1] / "support/dying.py"
CRAWL = ("crawl", "urls", "-dir", "crawl", "-depth", "2", "-topN", "6")
SHARES = 4


@pytest.fixture
def site(serve, nutchpy):
    twin = page("Twin", links("/"))
    routes = {"/a": twin, "/bb": twin, "/moved": redirect(301, "/far"), "/error": Reply(500)}
    routes |= {"/c": page("C", links("/a", "/far", "/d")), "/d": page("Beyond topN")}
    site = serve(routes | {"/": page("Home", links(*routes, "/lost", *list(routes)[:5], "/lost"))})
    nutchpy.seed(site.url())
    return site


def killed_at(nutchpy, point, *args):
    command = [sys.executable, "-P", DYING, str(point), *args]
    done = subprocess.run(command, cwd=nutchpy.folder, env=nutchpy.env, capture_output=True)
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    return done.returncode != 0


def undisturbed(nutchpy, *args):
    nutchpy(*args)
    state = crawl_state(nutchpy.folder / "crawl")
    shutil.rmtree(nutchpy.folder / "crawl")
    return state


@pytest.mark.slow
@pytest.mark.parametrize("point", [5, 15])
def test_crawl_killed_at_a_commit(nutchpy, site, point):
    expected = undisturbed(nutchpy, *CRAWL)
    assert killed_at(nutchpy, point, *CRAWL)
    assert undisturbed(nutchpy, *CRAWL) == expected


@pytest.mark.slow
@pytest.mark.parametrize("share", range(SHARES))
def test_crawl_killed_at_every_commit(nutchpy, site, share):
    expected = undisturbed(nutchpy, *CRAWL)
    assert len(expected["index"]) == 3
    for point in itertools.count(1 + share, SHARES):
        if not killed_at(nutchpy, point, *CRAWL):
            break
        assert undisturbed(nutchpy, *CRAWL) == expected, f"killed at rename {point}"
    assert point > 20


@pytest.mark.slow
def test_crawl_killed_again_and_again_between_commits(nutchpy, site):
    """Each kill follows a progress line, so it falls in the work and not in the start-up."""
    expected = undisturbed(nutchpy, *CRAWL)
    crawl, rng, kills = nutchpy.folder / "crawl", random.Random(7), 0
    for _ in range(20):
        for _ in range(3):
            with nutchpy.start(*CRAWL) as process:
                for _ in range(rng.randint(1, 6)):
                    process.stderr.readline()
                time.sleep(rng.uniform(0, 0.05))
                process.kill()
                status = process.wait()
            assert status in (0, -signal.SIGKILL)
            if json.loads(nutchpy.read("crawl/run.json"))["finished"]:
                break  # too late; the same command would rightly crawl further
            kills += status == -signal.SIGKILL
        else:
            nutchpy(*CRAWL)
        assert crawl_state(crawl) == expected
        shutil.rmtree(crawl)
        if kills >= 6:
            return
    pytest.fail(f"only {kills} kills fell within a run")


@pytest.mark.slow
@pytest.mark.parametrize(
    "step",
    [
        ("updatedb", "crawl/crawldb", "-dir", "crawl/segments"),
        ("invertlinks", "crawl/linkdb", "-dir", "crawl/segments"),
        (
            "index",
            "crawl/crawldb",
            "-linkdb",
            "crawl/linkdb",
            "-dir",
            "crawl/segments",
            "-deleteGone",
        ),
    ],
    ids=lambda step: step[0],
)
def test_a_step_of_a_recrawl_killed_at_every_commit(nutchpy, site, step):
    crawl, before = nutchpy.folder / "crawl", nutchpy.folder / "before"
    nutchpy(*CRAWL)
    old = crawl_state(crawl)
    site.routes |= {"/c": page("C, changed", links("/e")), "/a": Reply(410)}
    nutchpy("generate", "crawl/crawldb", "crawl/segments", "-adddays", 31)
    nutchpy("fetch", nutchpy.segments()[-1])
    if step[0] == "index":
        nutchpy("updatedb", "crawl/crawldb", nutchpy.segments()[-1])
    shutil.copytree(crawl, before, symlinks=True)
    expected = undisturbed(nutchpy, *step)
    assert expected != old
    for point in itertools.count(1):
        shutil.copytree(before, crawl, symlinks=True)
        if not killed_at(nutchpy, point, *step):
            break
        assert undisturbed(nutchpy, *step) == expected, f"killed at rename {point}"
    assert point > 1


@pytest.fixture
def slow_site(serve, nutchpy):
    site = serve({f"/{n}": page(f"Page {n}") for n in range(60)})
    nutchpy.configure({"fetcher.server.delay": 0.1})
    nutchpy.seed(*map(site.url, site.routes))
    return site


def wait_for_requests(site, count, process):
    while len(site.requested()) < count:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sent", "most_repeated"), [(signal.SIGKILL, 15), (signal.SIGTERM, 1), (signal.SIGINT, 1)]
)
def test_a_stopped_fetch_keeps_what_it_had(nutchpy, slow_site, sent, most_repeated):
    with nutchpy.start(*CRAWL[:4], "-report", "report.json") as process:
        wait_for_requests(slow_site, 40, process)
        process.send_signal(sent)
        _, errors = process.communicate()
    assert process.returncode in (-sent, 128 + sent)
    assert "Traceback" not in errors
    if sent != signal.SIGKILL:
        assert json.loads(nutchpy.read("report.json"))["exit_status"] == 128 + sent
    assert len(slow_site.requested()) < 60
    nutchpy(*CRAWL[:4])
    requests = Counter(slow_site.requested())
    assert len(requests) == 60
    assert requests.total() - 60 <= most_repeated
    assert Counter(nutchpy.statuses().values()) == {"db_fetched": 60}
    assert len(list((nutchpy.folder / nutchpy.segments()[0]).glob("content/*"))) <= 10


def test_a_second_crawl_is_refused_while_readers_are_not(nutchpy, slow_site):
    nutchpy.configure({"fetcher.server.delay": 5})
    with nutchpy.start(*CRAWL) as first:
        wait_for_requests(slow_site, 1, first)
        try:
            assert f"in use by process {first.pid}" in nutchpy(*CRAWL, status=255).stderr
            assert "TOTAL urls:\t60" in nutchpy("readdb", "crawl/crawldb", "-stats").stdout
            assert "\t6\t" in nutchpy("readseg", "-list", "-dir", "crawl/segments").stdout
        finally:
            first.kill()
