"""Search by meaning, with the real model."""

import fcntl
import json
import shutil
import socket
import time
from pathlib import Path

import pytest

from nutchpy.config.options.semantic import MODEL
from nutchpy.config.settings import Settings
from nutchpy.content.passages import passages
from nutchpy.search.searcher import Searcher
from nutchpy.search.semantic import open_meaning, vectors_stamp
from tests.support.shell import Shell
from tests.support.web import Reply, Site, page

hub = pytest.importorskip("huggingface_hub")

HOLIDAYS = "how many holidays do I get"
PAGES = {
    "/leave": (
        "Annual leave policy",
        {
            "Sickness": "Tell your manager before ten. A note is needed from the fourth day.",
            "Entitlement": "Every employee has 28 days of paid annual leave a year.",
        },
    ),
    "/mfa": ("Credentials and MFA", {"Reset": "Locked out? Get a new login at the portal."}),
    "/office": ("Office guide", {"Parking": "Forty spaces, booked by the day."}),
}


def article(title, sections):
    parts = (f'<h2 id="{name}">{name}</h2><p>{text}</p>' for name, text in sections.items())
    return page(title, f"<main>{''.join(parts)}</main>")


def handbook():
    return {path: article(*content) for path, content in PAGES.items()}


def nearest(shell, text, index="crawl/index"):
    found = open_meaning(shell.folder / index, Settings({})).nearest(text, 1000)
    return ["/" + near.url.split("/", 3)[3] for near in found]


def warnings(result):
    return [line for line in result.stderr.splitlines() if line.startswith("warning")]


def index_again(shell, *flags):
    return shell("index", "crawl/crawldb", "-dir", "crawl/segments", *flags)


def parts(shell):
    return sorted((shell.folder / "crawl/index/vectors").glob("*.arrow"))


@pytest.fixture(scope="module")
def first_crawl(tmp_path_factory):
    shell, site = Shell(tmp_path_factory.mktemp("meaning")), Site("127.0.3.200", handbook())
    shell.seed(*map(site.url, PAGES))
    assert "passages_embedded 4" in shell.crawl("-depth", 1, "-semantic").stdout
    yield shell.folder / "crawl", site
    site.close()


@pytest.fixture
def site(first_crawl, nutchpy):
    """The handbook, of which `nutchpy` has a crawl with vectors."""
    crawl, served = first_crawl
    shutil.copytree(crawl, nutchpy.folder / "crawl", symlinks=True)
    served.routes |= handbook()
    return served


@pytest.fixture
def model_folder(nutchpy):
    folder = nutchpy.folder / "model"
    folder.mkdir()
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        shutil.copyfile(hub.hf_hub_download(MODEL.default, name), folder / Path(name).name)
    return folder


def test_the_nearest_passage_of_each_page_is_named(nutchpy, site):
    best, *others = open_meaning(nutchpy.folder / "crawl/index", Settings({})).nearest(HOLIDAYS, 5)
    main = Searcher(nutchpy.folder / "crawl").document(site.url("/leave")).main
    assert list(passages(main))[best.passage].anchor == "Entitlement"
    assert best.url == site.url("/leave")
    assert best.url not in [near.url for near in others]


def test_a_page_about_the_subject_is_nearer_than_one_that_only_touches_on_it(nutchpy, site):
    leave = {"Entitlement": PAGES["/leave"][1]["Entitlement"]}
    others = {"Parking": "Forty spaces.", "Printers": "Toner is in the cupboard."}
    site.routes["/leave"] = article("Staff", leave | {"Booking": "Ask for days off in advance."})
    site.routes["/office"] = article("Staff", leave | others)
    nutchpy("crawl", "-dir", "crawl", "-depth", 1, "-refetch")
    first, second = open_meaning(nutchpy.folder / "crawl/index", Settings({})).nearest(HOLIDAYS, 2)
    assert (first.url, second.url) == (site.url("/leave"), site.url("/office"))
    assert first.similarity > second.similarity + 0.03


def test_a_later_crawl_embeds_only_what_changed_and_drops_what_has_gone(nutchpy, site):
    title, sections = PAGES["/leave"]
    site.routes["/leave"] = article(title, {"Babies": "Parents stay home a year.", **sections})
    site.routes["/office"] = Reply(410)
    before = vectors_stamp(nutchpy.folder / "crawl/index")
    nutchpy("crawl", "-dir", "crawl", "-depth", 1, "-refetch", "-report", "report.json")
    assert '"passages_embedded": 1,' in nutchpy.read("report.json")
    assert vectors_stamp(nutchpy.folder / "crawl/index") != before
    assert nearest(nutchpy, "maternity")[0] == "/leave"
    assert "/office" not in nearest(nutchpy, "office parking")
    assert len(parts(nutchpy)) == 1
    nutchpy("check", "-dir", "crawl")


def test_clean_drops_vectors(nutchpy, site):
    site.routes["/office"] = Reply(410)
    nutchpy.round("-adddays", 40)
    assert "/office" in nearest(nutchpy, "office parking")
    nutchpy("clean", "crawl/crawldb")
    assert "/office" not in nearest(nutchpy, "office parking")


def test_the_setting_turns_it_off_and_on(nutchpy, site):
    index_again(nutchpy, "-Dindexer.semantic=false")
    assert open_meaning(nutchpy.folder / "crawl/index", Settings({})) is None
    assert "Embedder" not in index_again(nutchpy).stdout
    assert "4  passages_embedded" in index_again(nutchpy, "-Dindexer.semantic=true").stdout


def test_merge_takes_the_vectors_of_shards(nutchpy, site):
    tables = ["crawl/crawldb", "crawl/linkdb", *nutchpy.segments()]
    nutchpy("index", "-Dindexer.semantic=true", "indexes", *tables)
    merged = nutchpy("merge", "whole", "indexes").stdout
    assert "4  passages_reused" in merged
    assert "passages_embedded" not in merged
    assert nearest(nutchpy, HOLIDAYS, "whole")[0] == "/leave"


def test_a_model_in_a_folder_is_remembered_and_may_go_missing(nutchpy, site, model_folder):
    assert "embedded" not in index_again(nutchpy, "-Dindexer.semantic.model=model").stdout
    shutil.rmtree(model_folder)
    search = nutchpy("search", "-dir", "crawl", "parking", process=True)
    assert site.url("/office") in search.stdout
    (line,) = search.stderr.splitlines()
    assert f"keywords alone: cannot load the model {model_folder}" in line


def test_another_model_makes_every_vector_again(nutchpy, site, model_folder):
    with (model_folder / "tokenizer.json").open("a") as file:
        file.write("\n")
    other = f"-Dindexer.semantic.model={model_folder}"
    (line,) = warnings(nutchpy("search", "-dir", "crawl", other, HOLIDAYS))
    assert "is not the model that made the vectors" in line
    assert "4  passages_embedded" in index_again(nutchpy, other).stdout
    assert nearest(nutchpy, HOLIDAYS)[0] == "/leave"


def test_a_wrong_model_gives_one_line_and_loses_nothing(nutchpy, site):
    (line,) = warnings(index_again(nutchpy, "-Dindexer.semantic.model=./none"))
    assert "cannot load the model ./none (indexer.semantic.model)" in line
    assert nearest(nutchpy, HOLIDAYS)[0] == "/leave"


@pytest.mark.slow
def test_a_hub_that_is_down_gives_one_line_and_the_next_run_tries_again(nutchpy, serve):
    nutchpy.seed(serve(handbook()).url("/leave"))
    usual = nutchpy.env
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{dead.getsockname()[1]}"
        nutchpy.env = usual | {"HF_ENDPOINT": endpoint, "HF_HUB_CACHE": str(nutchpy.folder / "hf")}
        crawled = nutchpy.crawl("-semantic", process=True)
    (line,) = [line for line in crawled.stderr.splitlines() if MODEL.default in line]
    assert "keyword search works: cannot load the model" in line
    assert nutchpy.hits("sickness")
    nutchpy.env = usual
    assert "passages_embedded 2" in nutchpy.crawl().stdout


@pytest.mark.slow
def test_a_missing_extra_gives_one_line(nutchpy, site):
    nutchpy.write("absent/sitecustomize.py", "import sys; sys.modules['onnxruntime'] = None")
    nutchpy.env["PYTHONPATH"] = str(nutchpy.folder / "absent")
    for command in (["clean", "crawl/crawldb"], ["search", "-dir", "crawl", "parking"]):
        result = nutchpy(*command, process=True)
        (line,) = warnings(result)
        assert "needs the 'semantic' extra" in line
    assert site.url("/office") in result.stdout


def test_damaged_vectors_are_made_again(nutchpy, site):
    parts(nutchpy)[0].write_bytes(b"ARROW1")
    search = nutchpy("search", "-dir", "crawl", "parking")
    assert site.url("/office") in search.stdout
    assert "damaged" in warnings(search)[0]
    assert "4  passages_embedded" in nutchpy("clean", "crawl/crawldb").stdout


def test_embedding_holds_up_no_writer_of_the_keyword_index(nutchpy, site):
    with (nutchpy.folder / "crawl/index/vectors/.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        result = index_again(nutchpy)
    assert "3 documents indexed" in result.stdout
    assert "in use by" in warnings(result)[-1]


def test_semantic_needs_the_local_index(nutchpy):
    refused = nutchpy("crawl", "-dir", "crawl", "-semantic", "-noIndex", status=255)
    assert "-semantic needs the local index" in refused.stderr


@pytest.mark.slow
def test_a_kill_within_a_long_page_loses_only_the_last_batches(nutchpy, serve):
    rules = {f"Rule {n}": f"Form {n} is signed by the head of the office. " * 8 for n in range(900)}
    nutchpy.seed(serve({"/": article("Rules", rules)}).url())
    manifest = nutchpy.folder / "crawl/index/vectors/manifest.json"

    def stored():
        files = json.loads(manifest.read_text())["parts"] if manifest.exists() else []
        return sum(file["rows"] for file in files)

    command = ("crawl", "urls", "-dir", "crawl", "-semantic", "-Dengine.workers=1")
    with nutchpy.start(*command) as process:
        while not stored():
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    assert 0 < (kept := stored()) < 900
    assert nutchpy.hits("signed")
    nutchpy("check", "-dir", "crawl")
    assert f"passages_embedded {900 - kept}" in nutchpy.crawl().stdout
    assert stored() == 900


def found(searcher, text, **options):
    hits = searcher.search(text, match="best", **options).hits
    return ["/" + hit.url.split("/", 3)[3] for hit in hits]


def test_best_matches_blend_in_meaning_and_stay_strict(nutchpy, site):
    searcher, question = Searcher(nutchpy.folder / "crawl"), "I forgot my password"
    assert searcher.search(question).total == 0
    assert found(searcher, question)[0] == "/mfa"
    assert searcher.search(HOLIDAYS, match="best").hits[0].sections[0].title == "Entitlement"
    assert found(searcher, f"{question} -portal") == []
    assert found(searcher, question, filters={"type": "pdf"}) == []
    assert found(searcher, f'{question} "forty spaces"') == ["/office"]
    assert found(searcher, f"{question} url:mfa") == ["/mfa"]


@pytest.mark.parametrize("text", ["", "xqzjv kwpfh", "asdfghjkl", "????", "\udcff", "8734 jkhsdf"])
def test_gibberish_finds_nothing_however_near_it_is(nutchpy, site, text):
    anything = Settings.of({"query.semantic.similarity.min": 0})
    searcher = Searcher(nutchpy.folder / "crawl", anything)
    assert found(searcher, "holidays")
    assert found(searcher, text) == []
