"""A shortage on this machine stops the fetch, and is never recorded against a URL."""

import errno
import resource
import subprocess
import sys
import tempfile
import threading

import pytest

from nutchpy.config.settings import Settings
from nutchpy.errors import ConfigError
from nutchpy.fetching.fetcher import Fetcher
from nutchpy.fetching.resources import LocalResourceError
from nutchpy.jobs.context import wall_clock
from nutchpy.model.content import FetchError, Response
from nutchpy.model.datum import CrawlDatum
from nutchpy.model.status import Status
from tests.support.fetching import anywhere
from tests.support.web import Reply, page, text

LARGE = Reply(200, b"<title>Large</title>" + b"word " * 200_000, {"Content-Type": "text/html"})


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["protocol-curl", "protocol-http"])
def test_a_full_tmpdir_stops_the_crawl_and_the_next_run_goes_on(nutchpy, serve, tmp_path, protocol):
    site = serve({"/small": page("Small"), "/large": LARGE})
    nutchpy.seed(site.url("/small") + "\tnutch.score=9", site.url("/large"))
    nutchpy.configure({"plugin.includes": f"{protocol}|parse-html|urlfilter-regex"})
    (folder := tmp_path / "scratch").mkdir()
    nutchpy.env["TMPDIR"] = str(folder)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    arguments = ("crawl", "urls", "-dir", "crawl", "-noIndex")
    process = nutchpy.start(*arguments, preexec_fn=limit_file_size)
    _, errors = process.communicate()
    assert process.returncode == 255, errors
    assert errors.splitlines()[-1].startswith(f"nutchpy: {folder}: ")
    assert "Traceback" not in errors
    nutchpy(*arguments)
    assert site.requested() == ["/small", "/large", "/large"]
    found = {(row["statusName"], row["retriesSinceFetch"]) for row in nutchpy.crawldb().values()}
    assert found == {("db_fetched", 0)}


@pytest.mark.parametrize("path", ["/", "/robots.txt"])
@pytest.mark.parametrize("limit", [-1, (512 << 10) + 1])
def test_a_tmpdir_that_has_gone_is_named(client, serve, tmp_path, monkeypatch, path, limit):
    site, harness = serve({"/": page("Home"), path: LARGE}), client({"http.content.limit": limit})
    with monkeypatch.context() as patched:
        patched.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
        with pytest.raises(LocalResourceError, match="gone: cannot write"):
            harness.get(site.url(), obey_robots=True)
    assert harness.get(site.url(), obey_robots=True).record.status == Status.FETCH_SUCCESS


SHORT_OF_FILES = """
import contextlib, os, resource, sys
from pathlib import Path
from nutchpy.fetching.resources import LocalResourceError
from tests.support.fetching import Harness

protocol, *urls = sys.argv[1:]
resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))
for spare in [100, *range(12)]:
    for url in urls:
        harness, held = Harness({"plugin.includes": protocol}, Path("none")), []
        with contextlib.suppress(OSError):
            while True:
                held.append(os.open(os.devnull, os.O_RDONLY))
        for _ in range(spare):
            os.close(held.pop())
        try:
            (fetched,) = harness.fetch(url)
            print(fetched.record.protocol_message or "fetched")
        except LocalResourceError as error:
            print("no files" if "Too many open files" in str(error) else error)
        harness.fetcher.close()
        for descriptor in held:
            os.close(descriptor)
"""


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["protocol-curl", "protocol-http", "protocol-file"])
def test_running_out_of_files_at_any_point_fails_no_url(pytestconfig, serve, protocol):
    site = serve({"/": LARGE, "/robots.txt": text("")}, "127.0.0.1")
    urls = [site.url(), f"http://localhost:{site.port}/"]
    if protocol == "protocol-file":
        urls = [(pytestconfig.rootpath / "README.md").as_uri()]
    command = [sys.executable, "-c", SHORT_OF_FILES, protocol, *urls]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert set(done.stdout.splitlines()) == {"fetched", "no files"}


class ShortProtocol:
    """Runs short on one URL, and reports an OSError as the URL's failure, as a plugin might."""

    schemes = ("test",)

    def __init__(self, error):
        self.error = error

    def fetch(self, request):
        if request.url.endswith("good"):
            return Response(200)
        try:
            raise self.error
        except OSError as error:
            raise FetchError(str(error)) from None


@pytest.mark.parametrize(
    ("error", "cause"),
    [(MemoryError(), "out of memory"), (OSError(errno.ENOSPC, "", "/spool"), "/spool: No")],
)
def test_a_shortage_in_a_plugin_stops_after_what_has_finished(error, cause):
    finished = []
    settings = Settings.of({"fetcher.server.delay": 0}, [])
    fetcher = Fetcher(settings, [ShortProtocol(error)], wall_clock)
    entries = [CrawlDatum(f"test://host/{name}") for name in ("good", "bad", "later-good")]
    with pytest.raises(LocalResourceError, match=cause):
        for batch in fetcher.run(entries, anywhere, threading.Event()):
            finished += batch
    assert [fetched.record.url for fetched in finished] == ["test://host/good"]


@pytest.mark.parametrize("content", [None, "not a certificate"])
def test_unusable_authorities_are_not_the_sites_fault(client, wire, tmp_path, monkeypatch, content):
    bundle = tmp_path / "bundle.pem"
    if content:
        bundle.write_text(content)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(bundle))
    with pytest.raises(ConfigError, match=r"bundle\.pem.*REQUESTS_CA_BUNDLE"):
        client().fetch(wire(b"").url().replace("http:", "https:"))


def test_a_thread_that_cannot_start_is_named(fetcher, serve):
    site, harness = serve(), fetcher()
    usual = threading.stack_size(1 << 60)
    try:
        with pytest.raises(LocalResourceError, match="cannot start a thread"):
            harness.fetch(site.url())
    finally:
        threading.stack_size(usual)


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["protocol-curl", "protocol-http"])
def test_plain_http_needs_no_certificate_authorities(nutchpy, serve, protocol):
    site = serve({"/": page("Home")})
    nutchpy.seed(site.url())
    nutchpy.env["SSL_CERT_FILE"] = "missing.pem"
    nutchpy.crawl("-noIndex", f"-Dplugin.includes={protocol}|parse-html|urlfilter-regex")
    assert site.requested() == ["/"]
