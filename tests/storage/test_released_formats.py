"""A crawl of the sample site, as each released format stored it, opens whole. Never remake one."""

import json
import tarfile
from collections import Counter
from pathlib import Path

import pytest

SITE = "http://127.0.0.1:8000"


@pytest.mark.parametrize("number", [1])
def test_a_stored_crawl_opens_whole(nutchpy, number):
    with tarfile.open(Path(__file__).parent / f"data/format-{number}.tar.gz") as archive:
        archive.extractall(nutchpy.folder, filter="data")
    nutchpy("check")
    assert Counter(nutchpy.statuses().values()) == {"db_fetched": 5, "db_gone": 2}
    assert nutchpy.hits("brewing green tea")[0] == f"{SITE}/guides/green.html"
    inlinks = nutchpy("readlinkdb", "crawl/linkdb", "-url", f"{SITE}/guides/matcha.html").stdout
    assert f"fromUrl: {SITE}/guides/green.html anchor: matcha" in inlinks
    nutchpy("export", "-format", "jsonl", "pages.jsonl")
    pages = map(json.loads, nutchpy.read("pages.jsonl").splitlines())
    assert sum(bool(page["text"]) for page in pages) == 5
    due = nutchpy("generate", "crawl/crawldb", "crawl/segments", "-adddays", 100)
    assert "     7  selected_total" in due.stdout
