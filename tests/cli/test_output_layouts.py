import csv
import hashlib
import re
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutchpy.model.javatext import java_float
from tests.support.web import page, redirect

DATE = re.compile(r"\w{3} \w{3} \d\d \d\d:\d\d:\d\d UTC 2\d{3}")
EPOCH = "Thu Jan 01 00:00:00 UTC 1970"


@pytest.fixture
def site(serve, cycle):
    home = page("Café \x1b[2J", '<a href="/next">Next page</a>')
    site = serve({"/": home, "/old": redirect(301, "/next")})
    cycle.inject(f'{site.url()}\t=note="a,b"\tteam=docs', f"{site.url('/old')}\tnutch.score=0.0005")
    cycle.round()
    return site


def undated(text):
    return DATE.sub("DATE", text)


@pytest.mark.slow
def test_readdb_text_and_statistics(nutchpy, site):
    signature = hashlib.md5(site.routes["/"].body.encode()).hexdigest()
    out = nutchpy("readdb", "crawl/crawldb", "-url", site.url("/next"), "-url", "x").stdout
    assert undated(out) == (
        f"URL: {site.url('/next')}\nVersion: 7\nStatus: 1 (db_unfetched)\nFetch time: DATE\n"
        f"Modified time: {EPOCH}\nRetries since fetch: 0\n"
        "Retry interval: 2592000 seconds (30 days)\nScore: 1.0\nSignature: null\n"
        f"Metadata: _pst_: moved(12), lastModified=0: {site.url('/next')}"
        f"_repr_: {site.url('/next')}\n\nURL: x\nnot found\n"
    )
    nutchpy("readdb", "crawl/crawldb", "-dump", "out", "-status", "DB_FETCHED")
    dumped = undated(nutchpy.read("out/part-00000"))
    assert dumped.startswith(f"{site.url()}\tVersion: 7\nStatus: 2 (db_fetched)\n")
    assert f"Signature: {signature}\nMetadata: _pst_: success(1), lastModified=0" in dumped
    assert dumped.endswith("team: docs\n\n")
    host = f"   {site.host} :\t1\n"
    assert nutchpy("readdb", "crawl/crawldb", "-stats", "-sort").stdout == (
        "CrawlDb statistics start: crawl/crawldb\nStatistics for CrawlDb: crawl/crawldb\n"
        "TOTAL urls:\t3\nretry 0:\t3\nmin score:\t0.0\navg score:\t0.6666667\nmax score:\t1.0\n"
        f"status 1 (db_unfetched):\t1\n{host}status 2 (db_fetched):\t1\n{host}"
        f"status 5 (db_redir_perm):\t1\n{host}CrawlDb statistics: done\n"
    )


def test_readdb_other_formats(nutchpy, cycle, site):
    cycle.inject(f'{site.url("/odd")}\t@cmd="a,b"\tnutch.score=0')
    nutchpy("readdb", "crawl/crawldb", "-dump", "csv", "-format", "csv", "-regex", ".*/odd")
    (row,) = csv.DictReader(nutchpy.read("csv/part-00000").splitlines())
    assert (row["Retry interval seconds"], row["Retry interval days"]) == ("2592000.0", "30.0")
    assert row["Metadata"] == '\'@cmd:"a,b"|||'
    nutchpy(
        "readdb",
        "crawl/crawldb",
        "-topN",
        9,
        "top",
        "0.0001",
        "-dump",
        "copy",
        "-format",
        "crawldb",
    )
    lines = [f"1.0\t{site.url()}", f"1.0\t{site.url('/next')}", f"5.0E-4\t{site.url('/old')}"]
    assert nutchpy.read("top/part-00000").splitlines() == lines
    assert nutchpy.crawldb("copy") == nutchpy.crawldb()


def test_readseg(nutchpy, site):
    (segment,) = nutchpy.segments()
    out = nutchpy("readseg", "-get", segment, site.url()).stdout
    headings = [line for line in out.splitlines() if line.endswith("::")]
    assert headings == [
        "Content::",
        "Crawl Generate::",
        "Crawl Fetch::",
        "Crawl Parse::",
        "ParseData::",
        "ParseText::",
    ]
    assert f"Outlinks: 1\n  outlink: toUrl: {site.url('/next')} anchor: Next page\n" in out
    assert re.search(r"Metadata: _ngt_: \d{13}_pst_: success\(1\)", out)
    assert "<title>Café" in out
    assert "\x1b" not in out

    nutchpy("readseg", "-dump", segment, "out", "-nocontent", "-nogenerate")
    dump = nutchpy.read("out/dump")
    entries = re.findall(r"\nRecno:: (\d)\nURL:: (\S+)\n\nCrawlDatum::\n", dump)
    assert entries == [(str(n), site.url(path)) for n, path in enumerate(("/", "/next", "/old"))]
    assert (dump.count("Status: 67 (linked)"), dump.count("Content::")) == (2, 0)

    nutchpy("generate", "crawl/crawldb", "crawl/segments")
    _, fetched, waiting = nutchpy("readseg", "-list", "-dir", "crawl/segments").stdout.splitlines()
    assert re.fullmatch(r"\d{14}\t2\t\t[-\dT:]{19}\t[-\dT:]{19}\t3\t1", fetched)
    assert re.fullmatch(r"\d{14}\t1\t\t\?\t\t\?\t\?\t\?", waiting)


def test_readlinkdb(nutchpy, site):
    nutchpy("invertlinks", "crawl/linkdb", "-dir", "crawl/segments")
    inlink = f"fromUrl: {site.url()} anchor: Next page\n"
    assert nutchpy("readlinkdb", "crawl/linkdb", "-url", site.url("/next")).stdout == inlink
    assert nutchpy("readlinkdb", "crawl/linkdb", "-url", "x").stdout == " - no link information.\n"
    nutchpy("readlinkdb", "crawl/linkdb", "-dump", "all")
    assert nutchpy.read("all/part-00000") == f"{site.url('/next')}\tInlinks:\n {inlink}\n"
    nutchpy("readlinkdb", "crawl/linkdb", "-dump", "none", "-regex", "next")
    assert nutchpy.read("none/part-00000") == ""


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        (0, "0.0"),
        (1 / 14, "0.071428575"),
        (0.001, "0.001"),
        (1e-4, "1.0E-4"),
        (9999999, "9999999.0"),
        (31536000, "3.1536E7"),
        (-2.5, "-2.5"),
    ],
)
def test_floats_print_as_java_s_do(value, printed):
    assert java_float(value) == printed


@given(st.floats(width=32, allow_nan=False, allow_infinity=False))
def test_a_printed_float_reads_back_the_same(value):
    assert struct.unpack("f", struct.pack("f", float(java_float(value))))[0] == value
