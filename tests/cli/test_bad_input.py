"""Bad input gets one line that names the cause, and changes nothing."""

import pytest

from tests.support.state import files_of

SITE = "conf/nutch-site.xml"
CRAWL = "crawl urls -dir new/crawl"


def prop(name, value):
    entry = f"<property><name>{name}</name><value>{value}</value></property>"
    return f"<configuration>\n{entry}\n</configuration>"


@pytest.mark.parametrize(
    ("command", "files", "named"),
    [
        ("crawl nowhere -dir new/crawl", {}, "nowhere"),
        (f"{CRAWL} -depht 3", {}, "did you mean -depth?"),
        (f"{CRAWL} -depth three", {}, "three"),
        (f"{CRAWL} -topN", {}, "-topN needs a value"),
        (f"{CRAWL} -D http.timeout", {}, "expected NAME=VALUE"),
        (f"{CRAWL} -Dhttp.timeout=soon", {}, "http.timeout is 'soon'"),
        (f"{CRAWL} -Ddb.signature.class=Nope", {}, "MD5Signature"),
        (f"{CRAWL} -Dplugin.includes=(", {}, "plugin.includes"),
        (f"{CRAWL} -conf absent.xml", {}, "absent.xml"),
        (CRAWL, {SITE: "<configuration>\n<property>\n</configuration>"}, "nutch-site.xml:3"),
        (CRAWL, {SITE: prop("fetcher.server.delay", "2,500")}, "nutch-site.xml:2"),
        (CRAWL, {SITE: prop("http.agent.name", "")}, "http.agent.name"),
        (CRAWL, {"conf/regex-urlfilter.txt": "# rules\n+^http://127(\n"}, "regex-urlfilter.txt:2"),
        ("crawl urls -dir urls/seed.txt", {}, "not a folder"),
        ("genrate", {}, "did you mean generate?"),
        ("generate urls segments", {}, "urls: not a crawldb"),
        ("generate crawl segments", {}, "did you mean crawl/crawldb?"),
        ("generate crawl/crawldb segments -adddays nan", {}, "nan is not a number"),
        ("readdb crawl/crawldb -dump out -sample nan", {}, "nan is not a number"),
        ("readdb crawl/crawldb -topN 1 out nan", {}, "nan is not a number"),
        (f"{CRAWL} -report urls", {}, "-report needs a file"),
        (f"{CRAWL} -report nowhere/report.json", {}, "nowhere: no such folder"),
        ("fetch crawl/crawldb", {}, "this is a crawldb, not a segment"),
        ("parse nowhere", {}, "nowhere: no such segment"),
        ("updatedb crawl/crawldb", {}, "name a segment"),
        ("invertlinks crawl/linkdb -dir nowhere", {}, "nowhere"),
        ("dedup urls", {}, "not a crawldb"),
        ("readdb urls -stats", {}, "not a crawldb"),
        ("readdb crawl/crawldb -dump urls", {}, "already exists"),
        ("readdb crawl/crawldb -dump out -regex (", {}, "-regex"),
        ("readlinkdb crawl/crawldb -url x", {}, "not a linkdb"),
        ("readseg -dump nowhere out", {}, "no such segment"),
        ("readdb crawl/crawldb -stats", {"crawl/crawldb/manifest.json": "{"}, "damaged"),
    ],
)
def test_one_line_and_no_change(nutchpy, one_url_injected, command, files, named):
    nutchpy.seed("http://127.0.0.1:1/")
    for name, content in files.items():
        nutchpy.write(name, content)
    before = files_of(nutchpy.folder), sorted(nutchpy.folder.iterdir())
    done = nutchpy(*command.split(), status=255)
    (line,) = (done.stdout + done.stderr).splitlines()
    assert named in line
    assert (files_of(nutchpy.folder), sorted(nutchpy.folder.iterdir())) == before
