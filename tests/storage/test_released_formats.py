"""Crawls of the sample site, as each release stored them, open whole. Never remake one.

`format-1` is a finished crawl with a Whoosh index. `format-1-pending` has a Tantivy index and two
segments of a recrawl: one fetched after green.html gained a word, and one only generated.
"""

import itertools
import json
import shutil
import signal
import subprocess
import sys
import tarfile
from collections import Counter
from pathlib import Path

import pytest

from nutchpy.config.options.plugins import PLUGIN_INCLUDES
from nutchpy.storage.files import FORMAT
from tests.support.state import crawl_state, files_of
from tests.support.web import HTML, Reply

SITE = "http://127.0.0.1:8000"
TESTS = Path(__file__).parents[1]
SAMPLE_SITE = TESTS.parent / "scripts/sample-site"
BACKENDS = {"format-1": "whoosh", "format-1-pending": "tantivy"}


@pytest.fixture
def site(serve):
    """The sample site, as a proxy, since the stored URLs name a fixed port."""
    files = {p.relative_to(SAMPLE_SITE).as_posix(): p.read_text() for p in SAMPLE_SITE.rglob("*.*")}
    files[""] = files["index.html"]
    files["guides/green.html"] = files["guides/green.html"].replace(
        "</h1>", "</h1><p>Genmaicha is toasty.</p>"
    )
    headers = {"Content-Type": HTML.partition(";")[0]}
    return serve({f"{SITE}/{path}": Reply(200, body, headers) for path, body in files.items()})


def unpack(nutchpy, site, name):
    shutil.rmtree(nutchpy.folder / "crawl", ignore_errors=True)
    with tarfile.open(TESTS / f"storage/data/{name}.tar.gz") as archive:
        archive.extractall(nutchpy.folder, filter="data")
    nutchpy.configure(
        {
            "http.proxy.host": site.host,
            "http.proxy.port": site.port,
            "plugin.includes": PLUGIN_INCLUDES.default.replace("whoosh", BACKENDS[name]),
            # The stored pages are never too old to keep, whenever this runs.
            "crawl.gen.delay": 10**15,
        }
    )
    return nutchpy.folder / "crawl"


def pages_asked_for(site):
    return [path for path in site.requested() if not path.endswith("/robots.txt")]


@pytest.mark.slow
@pytest.mark.parametrize("name", BACKENDS)
def test_a_stored_crawl_opens_whole_and_reading_changes_nothing(nutchpy, site, name):
    before = files_of(crawl := unpack(nutchpy, site, name))
    nutchpy("check")
    assert Counter(nutchpy.statuses().values()) == {"db_fetched": 5, "db_gone": 2}
    assert nutchpy.hits("brewing green tea")[0] == f"{SITE}/guides/green.html"
    inlinks = nutchpy("readlinkdb", "crawl/linkdb", "-url", f"{SITE}/guides/matcha.html").stdout
    assert f"fromUrl: {SITE}/guides/green.html anchor: matcha" in inlinks
    nutchpy("export", "-format", "jsonl", "pages.jsonl")
    pages = map(json.loads, nutchpy.read("pages.jsonl").splitlines())
    assert sum(bool(page["text"]) for page in pages) == 5
    assert "Disallow: /stockroom.html" in nutchpy("why", f"{SITE}/stockroom.html").stdout
    (crawl / "exported/pages.parquet").unlink()  # the export's own record, for `-since`
    assert files_of(crawl) == before
    due = nutchpy("generate", "crawl/crawldb", "crawl/segments", "-adddays", 100, "-force")
    assert "     7  selected_total" in due.stdout


@pytest.mark.slow
@pytest.mark.parametrize("name", BACKENDS)
def test_a_recrawl_leaves_the_old_segments_as_they_were(nutchpy, site, name):
    crawl = unpack(nutchpy, site, name)
    finished = sorted((crawl / "segments").iterdir())[:3]
    before = [files_of(segment) for segment in finished]
    nutchpy("crawl", "-dir", "crawl", "-refetch")
    assert nutchpy.hits("genmaicha") == [f"{SITE}/guides/green.html"]
    assert len(nutchpy.hits("site:127.0.0.1")) == 5
    assert [files_of(segment) for segment in finished] == before
    assert json.loads(nutchpy.read("crawl/crawldb/manifest.json"))["format"] == FORMAT
    nutchpy("prune")
    nutchpy("check")


@pytest.mark.slow
def test_pending_segments_are_finished_and_nothing_is_fetched_twice(nutchpy, site):
    unpack(nutchpy, site, "format-1-pending")
    assert nutchpy.hits("genmaicha") == []
    nutchpy("crawl", "-dir", "crawl", "-depth", 0)
    assert nutchpy.hits("genmaicha") == [f"{SITE}/guides/green.html"]
    assert 0 < len(pages_asked_for(site)) <= 3
    assert f"{SITE}/guides/green.html" not in pages_asked_for(site)
    assert Counter(nutchpy.statuses().values()) == {
        "db_fetched": 1,
        "db_notmodified": 4,
        "db_gone": 2,
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "flags"),
    [("format-1", ["-refetch", "-depth", "1"]), ("format-1-pending", ["-depth", "0"])],
)
def test_a_kill_at_any_commit_of_the_first_new_run_loses_nothing(nutchpy, site, name, flags):
    command = ["crawl", "-dir", "crawl", *flags]
    crawl = unpack(nutchpy, site, name)
    # Once the killed run has done its rounds, `-refetch` asks for a second recrawl.
    expected = []
    for _ in range(2):
        nutchpy(*command)
        expected.append(crawl_state(crawl))
    for moment in itertools.count(1):
        unpack(nutchpy, site, name)
        dying = [sys.executable, TESTS / "support/dying.py", str(moment), *command]
        ended = subprocess.run(dying, cwd=nutchpy.folder, env=nutchpy.env, capture_output=True)
        if ended.returncode == 0:
            break
        assert ended.returncode == -signal.SIGKILL, ended.stderr
        assert len(nutchpy.hits("site:127.0.0.1")) == 5
        nutchpy(*command)
        assert crawl_state(crawl) in expected, moment
    assert moment > 8
