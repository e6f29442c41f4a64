"""A parser that hangs, crashes or eats memory fails one page. The plugin also shows that
`plugin.folders` reaches the worker processes."""

import pytest

from tests.support.web import Reply, page

PLUGIN = """
import os, re, signal, time
from nutchpy.model.content import Parse

class Plugin:
    media_types = ("application/x-moody",)

    def __init__(self, settings):
        pass

    def parse(self, content):
        if content.url.endswith("hang"):
            re.match(r"(a+)+b", "a" * 80)
        if content.url.endswith("crash"):
            os.kill(os.getpid(), signal.SIGSEGV)
        if content.url.endswith("raise"):
            raise KeyError("oops")
        hoard = []
        while content.url.endswith("hoard") and len(hoard) < 60:
            hoard.append(b"x" * 10_000_000)
            time.sleep(0.005)
        return Parse(title="Moody", text="cheerful")
"""


@pytest.mark.slow
def test_each_bad_page_fails_alone_and_says_why(nutchpy, serve):
    moody = {
        f"/{mood}": Reply(200, b"\x01\x02" + mood.encode(), {"Content-Type": "application/x-moody"})
        for mood in ("hang", "crash", "raise", "hoard", "fine")
    }
    site = serve(moody | {"/good": page("Good", "cheerful")})
    nutchpy.write("plugins/parse-moody.py", PLUGIN)
    nutchpy.configure(
        {
            "plugin.folders": "plugins",
            "plugin.includes": "protocol-http|urlfilter-regex|parse-(html|moody)|index-basic",
            "parser.timeout": 5,
            "parser.memory.mb": 250,
        }
    )
    nutchpy.seed(*map(site.url, site.routes))
    assert "failed 4" in nutchpy.crawl().stdout
    records = nutchpy.crawldb()
    errors = {path: records[site.url(path)]["metadata"].get("_parse_error_") for path in moody}
    assert "parser.timeout" in errors["/hang"]
    assert "crashed" in errors["/crash"]
    assert "oops" in errors["/raise"]
    assert "parser.memory.mb" in errors["/hoard"]
    assert sorted(nutchpy.hits("cheerful")) == [site.url("/fine"), site.url("/good")]
