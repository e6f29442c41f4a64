import hashlib
import socket

import pytest

from tests.support.web import links, page, redirect, text

HANGS = """
import time

class Plugin:
    media_types = ("text/plain",)

    def __init__(self, settings):
        pass

    def parse(self, content):
        time.sleep(600)
"""


def test_the_layout(nutchpy, serve):
    home = page("Tea", links("a?q#f") + " <a rel=nofollow href=/no>no</a>")
    site = serve({"/": home, "/robots.txt": text("User-agent: *\nDisallow: /\n")})
    result = nutchpy("parsechecker", "-dumpText", site.url())
    lines = result.stdout.splitlines()
    assert lines[:6] == [
        site.url(),
        "Version: 5",
        "Status: success(1,0)",
        "Title: Tea",
        "Outlinks: 1",
        f"  outlink: toUrl: {site.url('/a?q#f')} anchor: a?q#f",
    ]
    assert lines[6].startswith("Content Metadata: Content-Type=text/html")
    assert lines[7].startswith("Parse Metadata: CharEncodingForConversion=utf-8")
    assert lines[8:] == ["", "Tea", "a?q#f no"]
    assert f"signature: {hashlib.md5(home.body.encode()).hexdigest()}" in result.stderr
    assert f"not followed: {site.url('/no')}: nofollow (rel)" in result.stderr
    denied = nutchpy("parsechecker", "-checkRobotsTxt", site.url(), status=255)
    assert "robots_denied(18)" in denied.stderr


def test_redirects_and_forced_types(nutchpy, serve):
    site = serve({"/old": redirect(301, "/new"), "/new": text("<title>New</title><a href=#f>x")})
    assert "moved(12)" in nutchpy("parsechecker", site.url("/old"), status=255).stderr
    flags = ("-followRedirects", "-normalize", "-forceAs", "text/html")
    shown = nutchpy("parsechecker", *flags, site.url("/old")).stdout
    assert shown.startswith(site.url("/new")) and "Title: New\n" in shown
    assert f"toUrl: {site.url('/new')} anchor" in shown


def test_one_bad_page_stops_no_other(nutchpy, serve):
    site = serve({"/": page("Tea"), "/hangs": text("x")})
    nutchpy.write("plugins/parse-hangs.py", HANGS)
    nutchpy.configure(
        {
            "plugin.folders": "plugins",
            "plugin.includes": "protocol-http|parse-(html|hangs)",
            "parser.timeout": 1,
        }
    )
    urls = ["nonsense", *map(site.url, ("/missing", "/hangs", "/"))]
    shown = nutchpy("parsechecker", "-stdin", stdin="\n".join(urls)).stdout
    for expected in ("expected a URL", "notfound(14)", "the parser ran out of time", "Title: Tea"):
        assert expected in shown


@pytest.mark.slow
def test_listen(nutchpy, serve):
    site = serve({"/": page("Tea")})
    with nutchpy.start("parsechecker", "-listen", 0) as process:
        try:
            port = int(process.stderr.readline().rpartition(":")[2])
            with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
                connection.sendall(f"{site.url()}\n".encode())
                assert "Title: Tea\n" in connection.makefile().read()
        finally:
            process.terminate()


def test_a_selector_that_matches_nothing_is_reported(nutchpy, serve):
    site = serve({"/": page("Tea", "<p id=tea>Steep it.")})
    for selector, missed in (("#tea", False), ("#coffee", True)):
        setting = f"parser.content.selector={selector}"
        result = nutchpy("parsechecker", "-dumpMain", "-D", setting, site.url())
        assert (f"'{selector}' matches nothing" in result.stderr) == missed


def test_what_is_kept_and_what_is_left_out(nutchpy, serve):
    def tea(name):
        return page(
            name,
            f"<nav>{links('a', 'b')}</nav><main><h1 id=top>{name}</h1><p>Steep {name}."
            f"<p data-nosnippet>Sip {name}.<p class=ad>Buy now<p>Fair trade.</main>"
            f"<aside>Ask about {name}</aside>",
        )

    site = serve({"/": tea("Assam"), "/a": tea("Sencha"), "/b": tea("Oolong")})
    nutchpy.configure({"parser.content.exclude": ".ad", "parser.content.template.min.pages": 3})
    plain = nutchpy("parsechecker", site.url()).stdout
    alone = nutchpy("parsechecker", "-dumpMain", site.url()).stdout
    assert "Kept" not in plain and "  Fair trade.\nAside" in alone

    nutchpy("crawl", site.url(), "-dir", "crawl", "-scope", "host", "-noIndex")
    shown = nutchpy("parsechecker", "-dumpMain", "-dir", "crawl", site.url()).stdout
    assert shown.partition("\n\n")[2].splitlines() == [
        *("Kept: Assam #top", "  Steep Assam.", "  (nosnippet) Sip Assam."),
        *("Aside (matches at a low weight):", "  Ask about Assam"),
        *("Left out (menu):", "  a b"),
        *("Left out (parser.content.exclude):", "  Buy now"),
        *("Left out (template):", "  Fair trade."),
    ]
    assert (
        "nowhere"
        in nutchpy("parsechecker", "-dumpMain", "-dir", "nowhere", site.url(), status=255).stderr
    )
