import json
import os
import socket
import subprocess
import sys

import pytest

from tests.support.web import Reply, links, page, text

LOOP = r"""
set -e
common="-Dmapreduce.job.reduces=2 -D mapreduce.reduce.speculative=false"
nutch() { "$PYTHON" -m nutchpy "$@"; }
nutch inject $common crawl/crawldb urls
while true; do
  status=0
  nutch generate $common crawl/crawldb crawl/segments -topN 50 -numFetchers 1 -noFilter || status=$?
  [ $status = 1 ] && break
  [ $status = 0 ]
  segment=crawl/segments/$(ls crawl/segments | sort -n | tail -n 1)
  nutch fetch $common -D fetcher.timelimit.mins=180 $segment -threads 50
  nutch parse $common -D mapreduce.map.skip.maxrecords=1 $segment
  nutch updatedb $common crawl/crawldb $segment
  nutch invertlinks $common crawl/linkdb $segment -noNormalize -nofilter
  nutch dedup $common crawl/crawldb -group none
  nutch index $common crawl/crawldb -linkdb crawl/linkdb $segment -deleteGone
done
"""


@pytest.fixture
def chain(serve, nutchpy):
    site = serve({f"/{n}": page(f"Step {n}", f"lantern {links(f'/{n + 1}')}") for n in range(3)})
    site.routes["/2"] = page("End", "lantern")
    nutchpy.seed(site.url("/0"))
    return site


@pytest.mark.slow
def test_a_nutch_user_s_shell_loop_runs_without_noise(nutchpy, chain):
    env = nutchpy.env | {"PYTHON": sys.executable}
    done = subprocess.run(
        ["bash", "-c", LOOP], cwd=nutchpy.folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "warning" not in done.stderr
    assert "0 records selected for fetching" in done.stdout
    assert sorted(nutchpy.hits("lantern")) == [chain.url(f"/{n}") for n in range(3)]
    parts = {
        path.name for path in (nutchpy.folder / nutchpy.segments()[0]).iterdir() if path.is_dir()
    }
    assert parts == {
        "crawl_generate",
        "crawl_fetch",
        "content",
        "crawl_parse",
        "parse_data",
        "parse_text",
    }


@pytest.mark.slow
def test_crawl_continues_where_it_left_off_even_in_another_place(nutchpy, chain):
    lines = nutchpy.crawl("-depth", 2, "-topN", 10).stdout.splitlines()
    assert lines[:2] == ["crawl started in: crawl", "rootUrlDir = urls"]
    assert lines[-2:] == ["Next: nutchpy search -dir crawl WORDS", "crawl finished: crawl"]
    assert len(nutchpy.hits("lantern")) == 2
    (nutchpy.folder / "crawl").rename(nutchpy.folder / "my crawl")
    assert "Stopping at depth=1" in nutchpy("crawl", "--DIR=my crawl").stdout
    assert len(nutchpy.hits("lantern", "my crawl")) == 3
    assert chain.requested() == ["/0", "/1", "/2"]


def test_crawl_finishes_a_pending_segment_first(nutchpy, chain):
    nutchpy("inject", "crawl/crawldb", "urls")
    nutchpy("generate", "crawl/crawldb", "crawl/segments")
    nutchpy.crawl("-depth", 1, "-noIndex")
    assert chain.requested() == ["/0", "/1"]
    assert not (nutchpy.folder / "crawl/index").exists()


def test_a_scope_lifts_the_outlink_limit_and_is_remembered(nutchpy, serve):
    outside = serve()
    hub = page("Hub", links(*(f"/{n}" for n in range(120)), outside.url()))
    site = serve({"/": page("Home", links("/hub")), "/hub": hub})
    nutchpy("crawl", site.url(), "-dir", "crawl", "-scope", "host", "-depth", 1, "-noIndex")
    nutchpy.round()
    urls = nutchpy.crawldb()
    assert len(urls) == 122
    assert outside.url() not in urls


def test_the_outlink_limit_is_reported_when_it_bites(nutchpy, serve):
    nutchpy.seed(serve({"/": page("Hub", links(*(f"/{n}" for n in range(103))))}).url())
    errors = nutchpy.crawl("-depth", 1, "-noIndex").stderr
    assert "warning: 3 links were not followed" in errors


def test_sitemaps_add_pages_that_nothing_links_to(nutchpy, chain):
    chain.routes["/robots.txt"] = text(f"Sitemap: {chain.url('/map.txt')}")
    chain.routes |= {"/map.txt": text(chain.url("/alone")), "/alone": page("Alone", "hermit")}
    nutchpy.crawl("-depth", 1, "-sitemaps")
    assert nutchpy.hits("hermit") == [chain.url("/alone")]


@pytest.mark.slow
def test_cron_gets_silence_a_report_and_a_log(nutchpy, chain):
    done = nutchpy.crawl("-quiet", "-report", "report.json", process=True)
    assert done.stdout + done.stderr == ""
    report = json.loads(nutchpy.read("report.json"))
    assert (report["exit_status"], report["rounds"], report["fetch"]["success"]) == (0, 3, 3)
    assert f"fetching {chain.url('/2')}" in nutchpy.read("logs/hadoop.log")
    nutchpy.env |= {"NUTCH_LOG_DIR": "elsewhere", "NUTCH_LOGFILE": "night.log"}
    assert nutchpy.crawl("-quiet").stderr == ""
    assert "No URLs to fetch" in nutchpy.read("elsewhere/night.log")


def test_a_bad_setting_replaces_the_last_run_s_report(nutchpy, chain):
    nutchpy("inject", "crawl/crawldb", "urls", "-report", "report.json")
    nutchpy.crawl("-report", "report.json", "-Dhttp.timeout=soon", status=255)
    report = json.loads(nutchpy.read("report.json"))
    assert report["exit_status"] == 255 and "http.timeout" in report["error"]


@pytest.mark.slow
def test_a_run_in_which_every_fetch_failed_exits_non_zero(nutchpy, chain):
    nutchpy.crawl()
    chain.routes = dict.fromkeys(chain.routes, Reply(500))
    assert "every fetch failed" in nutchpy.crawl("-refetch", "-quiet", status=255).stderr
    assert len(nutchpy.hits("lantern")) == 3
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        nutchpy("crawl", f"http://127.0.0.1:{dead.getsockname()[1]}/", "-dir", "other", status=255)


def test_a_log_that_cannot_be_written_stops_nothing(nutchpy, chain):
    nutchpy.env["NUTCH_LOG_DIR"] = os.devnull
    assert nutchpy.crawl("-depth", 1, "-noIndex").stderr.count("no log is kept") == 1
