import csv
import json

import pyarrow.parquet as pq
import pytest

from nutchpy.jobs.exchange.export.markdown import file_name
from nutchpy.jobs.exchange.export.run import export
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


@pytest.mark.slow
def test_jsonl_holds_the_current_version_of_each_live_page(crawled):
    shell, site = crawled
    shell.write("out/pages", "an earlier export")
    said = shell("export", "-dir", "crawl", "out/pages").stdout
    rows = by_path(map(json.loads, shell.read("out/pages").splitlines()), site)
    assert (rows["/tea"]["title"], rows["/tea"]["fields"]) == ("=1+1", {"price": ["-9 EUR"]})
    assert "old" not in rows["/tea"]["text"] and "Menu" in rows["/tea"]["text"]
    assert rows["/tea"]["main_text"].split() == ["Tea", "-9", "EUR"]
    assert rows["/same"]["markdown"] == "# Größe\n\nkept"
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
    assert list(rows["/"])[11:] == ["metadata", "field.price", "main_text", "markdown"]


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
        (["crawl/exported/pages.parquet"], "belongs to the crawl"),
        (["-format", "markdown", "-chunks", "x.csv"], "choose -format jsonl"),
        (["-since", "lately", "x.csv"], "expected a time"),
        (["-chunkSize", "0", "x.csv"], "-chunkSize"),
        (["-Dparser.content.selector=[[", "x.csv"], "parser.content.selector"),
    ],
)
def test_bad_arguments_change_nothing(crawled, args, message):
    shell, _ = crawled
    assert message in shell("export", *args, status=255).stderr
    assert not (shell.folder / "x.csv").exists()


def test_a_markdown_file_is_rewritten_only_if_its_content_changes(cycle, serve, tmp_path):
    def stamps():
        export(cycle.ctx, cycle.folder.path, tmp_path / "md", "markdown")
        return [(tmp_path / "md" / file_name(site.url(path))).stat().st_ino for path in site.routes]

    site = serve({"/a": page("A", "<main>Tea</main><nav>Monday</nav>"), "/b": page("B", "Old")})
    cycle.inject(*map(site.url, site.routes))
    cycle.round()
    before = stamps()
    site.routes |= {"/a": page("A", "<main>Tea</main><nav>Friday</nav>"), "/b": page("B", "New")}
    cycle.round(after_days=40)
    assert [old == new for old, new in zip(before, stamps(), strict=True)] == [True, False]


def test_a_chunk_keeps_its_id_when_another_section_changes(cycle, serve, tmp_path):
    def chunks(first):
        body = f"<h1>Tea</h1>{first}<h2>Note</h2><p>Mind it.<h2 id='a b'>Pour</h2><p>Do <b>so</b>."
        site.routes["/"] = page("Guide", body)
        cycle.round(after_days=40)
        export(cycle.ctx, cycle.folder.path, tmp_path / "out", "parquet", chunk_size=60)
        return pq.read_table(tmp_path / "out").to_pylist()

    site = serve()
    cycle.inject(site.url())
    before = chunks("<h2>Note</h2><p>Boil.")
    after = chunks("<h2>New</h2><p>Buy.<h2>Note</h2><p>" + "Boil the water first. " * 9)
    assert before[-2:] == after[-2:]
    assert before[-1] | {"id": "", "hash": ""} == {
        "id": "",
        "page_url": site.url(),
        "url": site.url("/#a%20b"),
        "title": "Guide",
        "headings": ["Tea", "Pour"],
        "text": "Do **so**.",
        "hash": "",
    }
    assert before[0]["id"] == after[1]["id"] and before[0]["hash"] != after[1]["hash"]
    assert len({row["id"] for row in after}) == len(after)
    assert max(len(row["text"]) for row in after) <= 60


def test_no_chunk_only_repeats_what_another_carries(cycle, serve, tmp_path):
    body = "<main><h1>Tea</h1><h1>Green</h1><p>Cool it.</p><h1>Call 555</h1></main>"
    site = serve({"/": page("Tea", body), "/bare": page("Bare", "<h1>Bare</h1>")})
    cycle.inject(*map(site.url, site.routes))
    cycle.round()
    export(cycle.ctx, cycle.folder.path, tmp_path / "out", "parquet", chunk_size=60)
    texts = pq.read_table(tmp_path / "out")["text"].to_pylist()
    assert sorted(texts) == ["# Bare", "# Call 555", "Cool it."]
