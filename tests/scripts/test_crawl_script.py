"""scripts/crawl, which takes the options of Nutch's bin/crawl."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.support.web import Reply, links, page, text

SCRIPT = Path(__file__).parents[2] / "scripts/crawl"


@contextmanager
def started(shell, line):
    env = shell.env | {"PATH": f"{Path(sys.executable).parent}:{shell.env['PATH']}"}
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(
        [SCRIPT, *line.split()], cwd=shell.folder, env=env, start_new_session=True, **output
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def run(shell, line, status=0):
    with started(shell, line) as process:
        said, _ = process.communicate(timeout=600)
    assert process.returncode == status, said
    return said


def commands(said):
    return [line.split()[1] for line in said.splitlines() if line.startswith("nutchpy ")]


def sitemap(url):
    space = "http://www.sitemaps.org/schemas/sitemap/0.9"
    return Reply(200, f'<urlset xmlns="{space}"><url><loc>{url}</loc></url></urlset>')


@pytest.fixture
def site(serve, nutchpy):
    site = serve({"/": page("Home", links("/a")), "/a": page("A", "apples")})
    nutchpy.write("conf/regex-urlfilter.txt", f"+^{site.url()}\n-.\n")
    nutchpy.seed(site.url())
    return site


@pytest.mark.slow
def test_every_option(nutchpy, site):
    site.routes |= {
        "/robots.txt": text(f"Sitemap: {site.url('/named.xml')}"),
        "/named.xml": sitemap(site.url("/twin")),
        "/given.xml": sitemap(site.url("/a")),
        "/twin": site.routes["/a"],
    }
    nutchpy.write("maps/list.txt", site.url("/given.xml"))
    said = run(
        nutchpy,
        "-i -s urls -sm maps -D http.agent.name=scripted --size-fetchlist 2 --num-fetchers 2 "
        "--time-limit-fetch 5 --num-threads 3 --num-tasks 2 --hostdbupdate --hostdbgenerate "
        "--sitemaps-from-hostdb once --dedup-group host crawl -1",
    )
    assert " ".join(commands(said)) == (
        "inject sitemap updatehostdb sitemap "
        "generate fetch parse updatedb updatehostdb invertlinks dedup index generate"
    )
    assert "-topN 4 -numFetchers 2 -noFilter -hostdb crawl/hostdb\n" in said
    assert "-threads 3\n" in said and "-group host\n" in said
    assert "Finished loop with 1 iterations" in said
    assert all(hit.headers["user-agent"].startswith("scripted") for hit in site.hits)
    assert {"/", "/a", "/twin"} <= set(site.requested())
    assert nutchpy.hits("apples") == [site.url("/a")]


@pytest.mark.slow
def test_it_waits_until_a_stop_file_appears(nutchpy, site):
    nutchpy.configure({"generate.min.score": 5})
    with started(nutchpy, "-s urls --wait 1h crawl -1") as process:
        assert any("waiting for 3600 s" in line for line in process.stdout)
        nutchpy.write(".STOP", "")
        assert "found the file .STOP" in process.stdout.read()
        assert process.wait() == 0
    assert commands(run(nutchpy, "crawl 1")) == []
    (nutchpy.folder / ".STOP").unlink()
    assert commands(run(nutchpy, "-w 1 crawl 2")) == ["generate", "generate"]
    assert site.hits == []


@pytest.mark.slow
def test_a_killed_round_is_finished_by_the_next_run(nutchpy, site):
    asked, killed, home = threading.Event(), threading.Event(), site.routes["/"]

    def stalled(hit):
        asked.set()
        killed.wait(300)
        return home

    site.routes["/"] = stalled
    with started(nutchpy, "-s urls crawl 1"):
        assert asked.wait(300)
    killed.set()
    assert "finishing the round" in run(nutchpy, "crawl 1")
    assert nutchpy.statuses() == {site.url(): "db_fetched", site.url("/a"): "db_fetched"}
    assert not (nutchpy.folder / "crawl/.round").exists()


def test_a_failing_step_ends_it_with_that_status(nutchpy):
    assert "generate failed with exit status 255" in run(nutchpy, "nowhere 1", status=255)
    assert not (nutchpy.folder / "nowhere").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("crawl", "Usage:"),
        ("crawl many", "ROUNDS is 'many'"),
        ("--wait 5x crawl 1", "--wait is '5x'"),
        ("--size-fetchlist 0 crawl 1", "--size-fetchlist is '0'"),
        ("--dedup-group site crawl 1", "none, host or domain"),
        ("--fast crawl 1", "unknown option --fast"),
        ("-s", "-s needs a value"),
    ],
)
def test_usage_errors(nutchpy, line, message):
    assert message in run(nutchpy, line, status=1)
