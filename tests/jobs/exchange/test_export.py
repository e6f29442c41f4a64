import csv
import json

import pyarrow.parquet as pq
import pytest

from nutchpy.jobs.exchange.export.markdown import file_name
from tests.plugins.parsers.builders import pdf
from tests.support.shell import Shell
from tests.support.web import Reply, Site, links, page

TEA = "<nav>Menu</nav><main><h1>Tea</h1><p class=price>-9\u2028EUR</p></main>"
ODD = "/..%2F..%2Fout%00side"


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """A crawl after a recrawl in which one page changed, one went and one was not modified."""
    routes = {
        "/tea": page("=1+1", "old"),
        "/gone": page("Gone"),
        "/same": page("Größe", "kept", "<meta name=author content=Office>", {"ETag": '"1"'}),
        "/hidden": page("Hidden", head="<meta name=robots content=noindex>"),
        "/twin": page("Twin"),
        "/twin-copy": page("Twin"),
        "/memo": Reply(200, pdf("Harbour <b>timetable"), {"Content-Type": "application/pdf"}),
        "/blob": Reply(200, b"\0\1", {"Content-Type": "application/octet-stream"}),
    }
    site = Site("127.0.3.1", routes | {"/": page("Home", links(*routes))})
    shell = Shell(tmp_path_factory.mktemp("export"))
    shell.configure({"parser.fields.css.price": ".price"})
    shell.seed(site.url() + "\tteam=docs")
    try:
        shell.crawl("-depth", 2, "-noIndex")
        site.routes |= {"/tea": page("=1+1", TEA), "/gone": Reply(404)}
        shell.crawl("-depth", 2, "-noIndex", "-refetch")
        shell("dedup", "crawl/crawldb")
    finally:
        site.close()
    return shell, site


def by_path(rows, site):
    rows = list(rows)
    found = {row["url"].removeprefix(site.url("")): row for row in rows}
    assert sorted(found) == ["/", "/memo", "/same", "/tea", "/twin"] and len(rows) == 5
    return found


def test_jsonl_holds_the_current_version_of_each_live_page(crawled):
    shell, site = crawled
    shell.write("out/pages", "an earlier export")
    said = shell("export", "-dir", "crawl", "out/pages").stdout
    rows = by_path(map(json.loads, shell.read("out/pages").splitlines()), site)
    assert (rows["/tea"]["title"], rows["/tea"]["fields"]) == ("=1+1", {"price": ["-9 EUR"]})
    assert "old" not in rows["/tea"]["text"]
    assert (rows["/same"]["text"], rows["/same"]["author"]) == ("Größe\nkept", "Office")
    assert rows["/"]["metadata"]["team"] == ["docs"]
    assert said.startswith("Exported 5 pages to out/pages\n")
    assert all(f"1  skipped_{why}" in said for why in ("duplicate", "noindex", "unparsed"))


def test_csv_cells_stay_text(crawled):
    shell, site = crawled
    shell("export", "pages.csv")
    with (shell.folder / "pages.csv").open(encoding="utf-8", newline="") as file:
        rows = by_path(csv.DictReader(file), site)
    assert (rows["/tea"]["title"], rows["/tea"]["field.price"]) == ("'=1+1", "'-9 EUR")
    assert (rows["/same"]["text"], rows["/same"]["field.price"]) == ("Größe\nkept", "")


def test_parquet(crawled):
    shell, site = crawled
    shell("export", "-format", "parquet", "table")
    rows = by_path(pq.read_table(shell.folder / "table").to_pylist(), site)
    assert rows["/tea"]["fields"] == [("price", ["-9 EUR"])]
    assert rows["/memo"]["content_type"] == "application/pdf"


def test_markdown_replaces_only_its_own_files(crawled):
    shell, site = crawled
    shell.write(f"md/{file_name(site.url('/gone'))}", "---\nurl: from an earlier export")
    shell.write("md/notes.md", "---\nurl: mine")
    shell("export", "-format", "markdown", "md")
    live = {file_name(site.url(path)) for path in ("/", "/memo", "/same", "/tea", "/twin")}
    assert {path.name for path in (shell.folder / "md").iterdir()} == live | {"notes.md"}
    tea = shell.read(f"md/{file_name(site.url('/tea'))}")
    assert tea.startswith(f'---\nurl: "{site.url("/tea")}"\ntitle: "=1+1"\n')
    assert tea.endswith("---\n\n# Tea\n\n\\-9\u2028EUR\n")
    memo = shell.read(f"md/{file_name(site.url('/memo'))}")
    assert memo.endswith("# Größe\n\nHarbour \\<b>timetable\n")


def test_no_url_can_name_another_file():
    paths = [ODD, "/a", "/A", "/a/", "/a?", "/" + "長" * 500, "/\\..\\x", "/CON"]
    names = [file_name(f"http://example.org{path}") for path in paths] + [file_name("file:///")]
    assert len({name.lower() for name in names}) == len(names)
    for name in names:
        assert name.removesuffix(".md").replace("-", "").isalnum() and len(name.encode()) < 150


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["-dir", "nowhere", "x.csv"], "no such crawldb"),
        (["urls"], "urls: expected a file"),
        (["-format", "markdown", "urls/seed.txt"], "expected a folder"),
        (["crawl/crawldb/manifest.json"], "belongs to the crawl"),
    ],
)
def test_bad_arguments_change_nothing(crawled, args, message):
    shell, _ = crawled
    assert message in shell("export", *args, status=255).stderr
    assert not (shell.folder / "x.csv").exists()
