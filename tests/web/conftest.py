from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from tests.support.shell import Shell
from tests.support.web import Reply, Site, links, page, text
from tests.web.serving import running

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>\"'&"
ESCAPED = MARKUP.replace("&", "&amp;").replace("<", "&lt;")


def _busy_page(elsewhere):
    """Tries every way to run or load something."""
    url = elsewhere.url("/loaded")
    head = f"""<base href="{elsewhere.url("/base/")}"><link rel="stylesheet" href="{url}">
        <link rel="prefetch" href="{url}"><style>@import "{url}"; p {{ display: none }}</style>"""
    body = f"""<p onclick="document.title='ran'" style="background: url({url})">Weasel words</p>
        <p>{ESCAPED} weasel {"wide" * 100}</p><script>document.title = "ran"</script>
        <script src="{url}"></script><img src="{url}" onerror="document.title='ran'">
        <iframe src="{url}"></iframe><object data="{url}"></object><video poster="{url}"></video>
        <svg onload="document.title='ran'"><image href="{url}"/></svg>
        <table background="{url}"><tr><td>cell</td></tr></table>
        <form action="{url}"><input type="password" autofocus></form>
        <a href="javascript:document.title='ran'">trap</a> <a href="next" ping="{url}">onward</a>"""
    return page(f"Weasel {ESCAPED}", body, head)


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    """A finished crawl of a big site and a small one. Nothing may ever ask `elsewhere`."""
    with ExitStack() as stack:
        big, small, elsewhere = (
            stack.enter_context(closing(Site(f"127.0.3.{n}", {}))) for n in (101, 102, 103)
        )
        for n in range(1, 25):
            modified = {"Last-Modified": f"{n} Mar 2024 10:00:00 GMT"}
            big.routes[f"/{n}"] = page(f"Otter {n}", "An otter swims. " * n, headers=modified)
        big.routes["/"] = page("River", links(*big.routes, "/lost", "ftp://127.0.3.101/"))
        german = "<html lang=de><title>Fischotter</title>Der Otter grüßt".encode("cp1252")
        small.routes |= {
            "/de": Reply(200, german, {"Content-Type": "text/html; charset=windows-1252"}),
            "/notes.txt": text("otter notes <b>as typed</b>"),
            "/private": page("Stoat", "stoat secret", '<meta name="robots" content="noarchive">'),
            "/header": page("Stoat", "stoat other", headers={"X-Robots-Tag": "noarchive"}),
            "/homes": page("Homes", f"<h2 id=holt>{ESCAPED}</h2><p>A holt is dug into the bank."),
            "/busy": _busy_page(elsewhere),
        }
        small.routes["/"] = page("Pond", links(*small.routes) + f'<a href="/busy">{ESCAPED}</a>')
        shell = Shell(tmp_path_factory.mktemp("world"))
        shell.write("conf/regex-urlfilter.txt", "+^http://127\\.0\\.3\\.10[12]:\n-.\n")
        shell.seed(big.url(), small.url())
        shell.crawl("-depth", 2)
        yield SimpleNamespace(shell=shell, big=big, small=small, elsewhere=elsewhere)


@pytest.fixture(scope="session")
def front(world):
    with running(world.shell, "serve", "-port", 0, "-status", "-submit") as served:
        yield served


@pytest.fixture
def start(nutchpy):
    """Starts `serve` or `server` in the test's own folder."""
    with ExitStack() as stack:
        yield lambda *words: stack.enter_context(running(nutchpy, *words))
