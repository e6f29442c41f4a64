"""The Dask engine, on a real scheduler and worker processes."""

import json
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from itertools import pairwise

import psutil
import pytest

from tests.support.state import crawl_state
from tests.support.web import links, page

pytest.importorskip("distributed")
pytestmark = pytest.mark.slow

DASK = (sys.executable, "-m", "dask")
FILTER = """
from nutchpy.model.plugins import Rejected

class Plugin:
    def __init__(self, settings):
        pass

    def check(self, url):
        return Rejected("plugin") if url.endswith("/by-plugin") else None
"""


class Cluster:
    """Its processes run in another folder, so they see neither conf/ nor plugins/."""

    def __init__(self, folder):
        self._folder = folder
        self.processes = []

    def start(self, workers):
        common = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        file = self._folder / "scheduler.json"
        self._run("scheduler", "--port", "0", "--scheduler-file", file, *common)
        while not (file.exists() and file.read_text().endswith("}")):
            assert self.processes[0].poll() is None
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        self.workers = [
            self._run("worker", address, "--nthreads", "1", "--no-nanny", *common)
            for _ in range(workers)
        ]
        from distributed import Client

        with Client(address) as client:
            client.wait_for_workers(workers, timeout=120)
        self.flags = ("-Dengine=dask", f"-Dengine.dask.scheduler={address}")

    def _run(self, *words):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.processes.append(subprocess.Popen([*DASK, *words], cwd=self._folder, **quiet))
        return self.processes[-1]


@pytest.fixture
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.start(workers=3)
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()


@pytest.fixture
def sites(serve, nutchpy):
    sites = [serve() for _ in range(6)]
    for site, neighbour in pairwise([*sites, sites[0]]):
        leaves = {
            f"/{n}": page(f"Leaf {n} of {site.host}", links(neighbour.url())) for n in range(12)
        }
        home = page(site.host, links(*leaves, "/twin", "/by-rule", "/by-plugin"))
        site.routes |= leaves | {"/": home, "/twin": page("Twin")}
    nutchpy.seed(*(site.url() for site in sites))
    nutchpy.write("conf/regex-urlfilter.txt", "-by-rule\n+^http://127\\.0\\.3\\.\n")
    nutchpy.write("plugins/urlfilter-own.py", FILTER)
    includes = "protocol-curl|urlfilter-(regex|own)|parse-html|index-(basic|anchor)|scoring-opic"
    nutchpy.configure(
        {"plugin.folders": "plugins", "plugin.includes": includes, "storage.part.rows": 15}
    )
    return sites


def local_state(nutchpy, sites):
    nutchpy("crawl", "urls", "-dir", "local", "-depth", 2)
    for site in sites:
        site.hits.clear()
    return crawl_state(nutchpy.folder / "local")


def test_a_cluster_gives_the_local_result(nutchpy, sites, cluster):
    expected = local_state(nutchpy, sites)
    assert len(expected["crawldb"]) == 6 * 14
    errors = nutchpy.crawl("-depth", 2, *cluster.flags).stderr
    assert crawl_state(nutchpy.folder / "crawl") == expected
    assert len(list((nutchpy.folder / nutchpy.segments()[1]).glob("crawl_generate/*"))) > 1
    assert f"fetching {sites[0].url('/3')}" in errors


def test_a_worker_killed_in_mid_fetch_costs_nothing(nutchpy, sites, cluster):
    expected = local_state(nutchpy, sites)
    delay = 0.3
    command = ("crawl", "urls", "-dir", "crawl", "-depth", 2, f"-Dfetcher.server.delay={delay}")
    with nutchpy.start(*command, *cluster.flags) as crawl:
        while max(len(site.requested()) for site in sites) < 7:
            assert crawl.poll() is None, crawl.stderr.read()
            time.sleep(0.02)
        next(worker for worker in cluster.workers if is_fetching(worker, sites)).send_signal(
            signal.SIGKILL
        )
        _, errors = crawl.communicate()
    assert crawl.returncode == 0, errors
    assert crawl_state(nutchpy.folder / "crawl") == expected
    for site in sites:
        assert Counter(site.requested()).total() <= 14 + 4
        times = [hit.time for hit in site.hits if hit.path != "/robots.txt"]
        assert min(later - earlier for earlier, later in pairwise(times)) >= delay


def is_fetching(worker, sites):
    children = psutil.Process(worker.pid).children()
    ports = {
        link.raddr.port for child in children for link in child.net_connections() if link.raddr
    }
    return any(site.port in ports for site in sites)


def test_an_unreachable_scheduler_is_one_clear_line(nutchpy):
    nutchpy.seed("http://127.0.0.1:1/")
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{dead.getsockname()[1]}"
        done = nutchpy.crawl(
            "-Dengine=dask", f"-Dengine.dask.scheduler={address}", status=255, process=True
        )
    (line,) = done.stderr.splitlines()
    assert f"cannot reach a Dask scheduler at {address}" in line
    assert not (nutchpy.folder / "crawl").exists()
