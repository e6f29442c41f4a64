"""Nutch 2.x's cycle, and the table `webpage` after each step."""

import json
import re
from contextlib import closing
from types import SimpleNamespace

import pytest

from nutchpy.app import open_context
from nutchpy.errors import InputError
from nutchpy.jobs.generate import Selection
from nutchpy.jobs.nutch2 import steps
from nutchpy.jobs.reports.sql.query import query, whole_webpage
from tests.support.shell import Shell
from tests.support.web import Reply, Site, links, page, redirect

HOME = page("Home", f"Welcome {links('/a', '/gone', '/moved', '/soon', '/busy')}")
SEEDED = {"_injmrk_": "y", "dist": "0"}
STEPS = {
    "inject": ["urls"],
    "generate": ["-topN", 10, "-batchId", "b-1"],
    "fetch": ["b-1", "-threads", 2, "-resume"],
    "parse": ["-all"],
    "updatedb": ["b-1"],
    "index": ["-all"],
}


def webpage(ctx, crawl):
    with query(ctx, crawl, "FROM webpage") as result:
        rows = [dict(zip(result.columns, row, strict=True)) for row in result.rows]
    by_url = {row["baseUrl"]: row for row in rows}
    assert len(by_url) == len(rows)
    return by_url


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """One round from the command line, with each step's output and the rows after it."""
    shell = Shell(tmp_path_factory.mktemp("batches"))
    said, rows = {}, {}
    with closing(Site("127.0.3.1", {"/": HOME})) as site, open_context({}, conf_dirs=[]) as ctx:
        shell.seed(site.url(), "ftp://127.0.3.1/filtered")
        for step, args in STEPS.items():
            said[step] = shell(step, *args, "-crawlId", "shop").stdout.splitlines()
            rows[step] = webpage(ctx, shell.folder / "shop")
    home = {step: found[site.url()] for step, found in rows.items()}
    return SimpleNamespace(shell=shell, site=site, said=said, rows=rows, home=home)


@pytest.fixture
def site(serve, cycle):
    site = serve(
        {
            "/": HOME,
            "/a": page("A", links("/deep"), headers={"ETag": '"a"'}),
            "/moved": redirect(301, "/a"),
            "/soon": redirect(302, "/a"),
            "/busy": Reply(503),
        }
    )
    cycle.inject(site.url())
    return site


def generated(cycle, name=None, **selection):
    return steps.generate_batch(cycle.ctx, cycle.folder, Selection(**selection), name)[0]


def one_round(cycle):
    batch = generated(cycle)
    steps.fetch_batch(cycle.ctx, cycle.folder, batch, None)
    steps.update_batch(cycle.ctx, cycle.folder, batch)
    return batch


def column(cycle, name):
    rows = webpage(cycle.ctx, cycle.folder.path)
    return {f"/{url.split('/', 3)[3]}": row[name] for url, row in rows.items()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("step", "line"),
    [
        ("inject", "InjectorJob: total number of urls rejected by filters: 1"),
        (
            "inject",
            "InjectorJob: total number of urls injected after normalization and filtering: 1",
        ),
        ("inject", "InjectorJob:      1  urls_filtered"),
        ("inject", "InjectorJob:      1  urls_injected"),
        ("generate", "GeneratorJob: generated batch id: b-1 containing 1 URLs"),
        ("fetch", "FetcherJob: batchId: b-1"),
        ("fetch", "FetcherJob:      1  success"),
        ("parse", "ParserJob: success"),
        ("updatedb", "DbUpdaterJob:      5  new_urls"),
        ("index", "IndexingJob: 1 documents indexed"),
    ],
)
def test_counter_lines(shop, step, line):
    assert line in shop.said[step]


def test_markers_after_each_step(shop):
    def marked(*names):
        return SEEDED | dict.fromkeys(names, "b-1")

    assert {step: row["markers"] for step, row in shop.home.items()} == {
        "inject": SEEDED,
        "generate": marked("_gnmrk_"),
        "fetch": marked("_gnmrk_", "_ftcmrk_"),
        "parse": marked("_gnmrk_", "_ftcmrk_", "__prsmrk__"),
        "updatedb": marked("_updmrk_"),
        "index": marked("_updmrk_", "_idxmrk_"),
    }


def test_each_step_fills_its_columns(shop):
    names = ("batchId", "status", "content", "title")
    body = HOME.body.encode()
    assert {step: tuple(row[name] for name in names) for step, row in shop.home.items()} == {
        "inject": (None, None, None, None),
        "generate": ("b-1", None, None, None),
        "fetch": ("b-1", 2, body, None),
        "parse": ("b-1", 2, body, "Home"),
        "updatedb": ("b-1", 2, body, "Home"),
        "index": ("b-1", 2, body, "Home"),
    }
    fetched, home = shop.home["fetch"], shop.home["updatedb"]
    assert home["id"] == f"1.3.0.127:http:{shop.site.port}/"
    assert home["prevFetchTime"] == fetched["fetchTime"]
    assert home["fetchTime"] == fetched["fetchTime"] + 1000 * home["fetchInterval"]
    assert (home["typ"], home["protocolStatus"]) == ("text/html", "SUCCESS")
    assert home["headers"]["Content-Type"] == "text/html; charset=utf-8"
    assert home["outlinks"][shop.site.url("/a")] == "/a"
    assert "Welcome" in home["text"] and len(home["signature"]) == 32


def test_links_become_rows_at_updatedb(shop):
    assert len(shop.rows["parse"]) == 1
    found = shop.rows["updatedb"][shop.site.url("/a")]
    assert (found["status"], found["markers"]) == (1, {"dist": "1"})
    assert found["inlinks"] == {shop.site.url(): "/a"}


def test_the_folder_is_an_ordinary_crawl(shop):
    assert shop.shell.hits("welcome", "shop") == [shop.site.url()]


def test_readdb(shop):
    flags = ("-stats", "-sort", "-url", shop.site.url(), "-links", "-text", "-headers")
    shown = shop.shell("readdb", *flags, "-dump", "out", "-regex", ".*/a", "-crawlId", "shop")
    assert {
        "TOTAL urls:\t6",
        "status 1 (status_unfetched):\t5",
        "   127.0.3.1 :\t5",
        "status:\t2 (status_fetched)",
        "marker _idxmrk_ : \tb-1",
        f"outlink:\t{shop.site.url('/a')}\t/a",
        "header:\tContent-Type\ttext/html; charset=utf-8",
        "text:start:",
    } <= set(shown.stdout.splitlines())
    dumped = shop.shell.read("out/part-00000")
    assert re.findall("^baseUrl:\t(.*)", dumped, re.MULTILINE) == [shop.site.url("/a")]
    assert f"inlink:\t{shop.site.url()}\t/a\n" in dumped


def test_the_crawl_id_can_be_a_setting_and_a_step_a_java_class(shop):
    command = ("org.apache.nutch.crawl.GeneratorJob", "-Dstorage.crawl.id=shop")
    only_seeds = ("-D", "generate.max.distance=0", "-report", "report.json")
    said = shop.shell(*command, *only_seeds, status=1).stdout
    assert "containing 0 URLs" in said
    assert json.loads(shop.shell.read("report.json"))["distance_rejected_total"] == 5


def test_an_unknown_batch_names_the_latest(shop):
    failure = shop.shell("fetch", "b-2", "-crawlId", "shop", status=255).stderr
    assert "no batch of that id in shop (the latest is b-1)" in failure


def test_statuses_are_the_same_before_and_after_updatedb(cycle, site):
    one_round(cycle)
    steps.fetch_batch(cycle.ctx, cycle.folder, generated(cycle), None)
    expected = {"/": 2, "/a": 2, "/gone": 3, "/soon": 4, "/moved": 5}
    assert column(cycle, "status") == expected | {"/busy": 34}
    steps.update_batch(cycle.ctx, cycle.folder, None)
    # As in 2.x, updatedb makes a retry unfetched again.
    assert column(cycle, "status") == expected | {"/busy": 1, "/deep": 1}
    assert column(cycle, "retriesSinceFetch")["/busy"] == 1


@pytest.mark.slow
def test_a_recrawl_shows_what_changed_and_keeps_what_did_not(cycle, site):
    one_round(cycle)
    one_round(cycle)
    before = column(cycle, "signature")["/"]
    site.routes["/"] = page("New home")
    cycle.days_ahead = 31
    one_round(cycle)
    status, title = column(cycle, "status"), column(cycle, "title")
    assert (status["/"], title["/"], column(cycle, "prevSignature")["/"]) == (2, "New home", before)
    assert (status["/a"], title["/a"]) == (38, "A")


def test_the_table_read_in_slices_is_the_view(cycle, site):
    one_round(cycle)
    steps.fetch_batch(cycle.ctx, cycle.folder, generated(cycle), None)
    with whole_webpage(cycle.ctx, cycle.folder.path) as result:
        rows = [dict(zip(result.columns, row, strict=True)) for row in result.rows]
    assert len(rows) == 6
    assert {row["baseUrl"]: row for row in rows} == webpage(cycle.ctx, cycle.folder.path)


@pytest.mark.slow
def test_open_batches_share_no_url_and_advance_one_by_one(cycle, site):
    one_round(cycle)
    first, second = generated(cycle, top_n=2), generated(cycle, "rest")
    assert generated(cycle) is None
    batches = column(cycle, "batchId")
    del batches["/"]
    assert sorted(batches.values()) == [first] * 2 + ["rest"] * 3
    site.hits.clear()
    steps.fetch_batch(cycle.ctx, cycle.folder, second, None)
    assert {batches[path] for path in site.requested()} == {"rest"}
    steps.update_batch(cycle.ctx, cycle.folder, None)
    waiting = [
        marks["_gnmrk_"] for marks in column(cycle, "markers").values() if "_gnmrk_" in marks
    ]
    assert waiting == [first] * 2
    steps.fetch_batch(cycle.ctx, cycle.folder, None, None)
    assert sorted(site.requested()) == sorted(batches)


def test_index_waits_for_updatedb_and_repeats_only_on_request(cycle, site):
    def indexed(again=False):
        return steps.index_batch(cycle.ctx, cycle.folder, None, again)["indexed_total"]

    steps.fetch_batch(cycle.ctx, cycle.folder, generated(cycle), None)
    assert indexed() == 0
    steps.update_batch(cycle.ctx, cycle.folder, None)
    assert [indexed(), indexed(), indexed(again=True)] == [1, 0, 1]


@pytest.mark.parametrize("name", ["", "../x", "a b", "-all", "x" * 201])
def test_a_bad_batch_id_makes_no_segment(cycle, name):
    with pytest.raises(InputError, match="batch id"):
        generated(cycle, name)
    assert not cycle.folder.segments.exists()


def test_row_keys(cycle):
    keys = {
        "http://a.example.org:8080/p?q=1": "org.example.a:http:8080/p?q=1",
        "https://example.org/": "org.example:https/",
        "http://[::1]:81/x:1": "[::1]:http:81/x:1",
    }
    cycle.configure({"urlfilter.regex.rules": "+."})  # nothing is fetched
    cycle.inject(*keys)
    assert {url: row["id"] for url, row in webpage(cycle.ctx, cycle.folder.path).items()} == keys
