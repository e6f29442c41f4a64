"""indexer-solr and the solr commands, against a stand-in."""

from base64 import b64encode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutchpy.errors import NutchError
from nutchpy.jobs.index.solr import solrdedup
from nutchpy.plugins.writers.server import Item, ServerError, send_all
from tests.plugins.writers.support import (
    CSV,
    SOLR,
    configure,
    entry,
    index_all,
    recrawl,
    switched_on,
    sync,
)

QUICK = {"exponential.backoff.millis": 1}


def use(cycle, url, mapping="", **parameters):
    configure(cycle, "indexer-solr", entry(SOLR, {"url": url} | QUICK | parameters, mapping))


def test_pages_go_in_batches_with_their_fields_mapped(cycle, site, solr):
    mapping = """<remove><field source="segment"/><field source="host"/></remove>
        <rename><field source="content" dest="body"/></rename>
        <copy><field source="title" dest="title, search"/>
        <field source="host" dest="search"/></copy>"""
    use(cycle, solr.url, mapping, commitSize=2, **{"weight.field": "weight"})
    assert sync(cycle) == {"indexed_total": 5}
    assert solr.batches() == [2, 2, 1]
    document = solr.documents[site.url("/c")]
    assert document["title"] == "さくらんぼ"
    assert document["search"] == ["さくらんぼ", site.host]
    assert document["body"].endswith("Cherries 🍒")
    assert float(document["weight"]) == float(document["boost"])
    assert not {"segment", "host", "content"} & set(document)


def test_a_later_run_sends_only_changes(cycle, site, solr):
    use(cycle, solr.url)
    sync(cycle)
    site.routes["/a"] = site.routes.pop("/d")
    recrawl(cycle)
    assert sync(cycle) == {"indexed_total": 1, "deleted_gone_total": 1}
    assert solr.documents[site.url("/a")]["title"] == "Dates"
    assert site.url("/d") not in solr.documents


@pytest.mark.parametrize("params", [{}, {"processor": "tolerant"}])
def test_a_refused_document_costs_only_itself_and_is_offered_again(cycle, site, solr, params):
    use(cycle, solr.url)
    solr.invalid = lambda document: document["title"] == "Dates"
    assert index_all(cycle, params=params) == {"indexed_total": 4, "errors_total": 1}
    assert len(solr.documents) == 4
    assert (solr.batches() == [5]) == bool(params)
    solr.invalid = lambda document: False
    assert sync(cycle) == {"indexed_total": 1}


@given(st.lists(st.tuples(st.integers(1, 30), st.booleans())), st.integers(1, 60))
def test_halving_finds_just_the_bad_items_within_the_size_limit(shapes, most):
    items = [Item(str(n), (b"!" if bad else b".") * size) for n, (size, bad) in enumerate(shapes)]
    taken = []

    def send(batch):
        assert len(batch) == 1 or sum(len(item.data) for item in batch) <= most
        if any(b"!" in item.data for item in batch):
            raise ServerError("url", "bad", 400)
        taken.extend(batch)
        return []

    refused = [refusal.id for refusal in send_all(items, send, most)]
    assert refused == [item.id for item in items if b"!" in item.data]
    assert taken == [item for item in items if b"." in item.data]


def test_a_busy_or_restarting_server_is_tried_again(cycle, site, solr):
    use(cycle, solr.url)
    solr.faults = [(503, b""), None, (429, b"{}")]
    assert sync(cycle) == {"indexed_total": 5}
    assert solr.batches() == [5] * 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ((503, b""), "HTTP 503"),
        ((500, {"error": {"msg": "disk full"}}), "HTTP 500: disk full"),
        ((404, b"<html>"), "check the address"),
        ((302, b""), "HTTP 302"),
        ((200, b"<html>Welcome</html>"), "not JSON"),
        ((200, {"hello": "world"}), "not Solr's"),
    ],
)
def test_nothing_counts_as_sent_to_a_server_that_fails(cycle, site, solr, fault, said):
    use(cycle, solr.url)
    solr.faults = [fault] * 11
    with pytest.raises(NutchError, match=said):
        sync(cycle)
    solr.faults = []
    assert sync(cycle) == {"indexed_total": 5}


def test_a_cloud_goes_on_with_its_next_node(cycle, site, solr, dead_port):
    nodes = f"http://127.0.0.1:{dead_port}/solr, {solr.url.removesuffix('/nutch')}"
    use(cycle, nodes, type="cloud", collection="nutch")
    sync(cycle)
    assert len(solr.documents) == 5


def test_a_dead_server_does_not_starve_other_writers(cycle, site, solr, dead_port):
    use(cycle, f"http://127.0.0.1:{dead_port}/solr/nutch,{solr.url}")
    with pytest.raises(NutchError, match=r"indexer-solr: .*refused; the other indexes are written"):
        sync(cycle)
    assert len(solr.documents) == 5


def test_no_commit_leaves_the_commit_to_the_server(cycle, site, solr):
    use(cycle, solr.url)
    index_all(cycle, commit=False)
    assert (len(solr.pending), solr.documents) == (5, {})


def basic(credentials):
    return f"Basic {b64encode(credentials.encode()).decode()}"


@pytest.mark.parametrize(
    ("parameters", "settings", "header"),
    [
        ({"auth": "false"}, {}, None),
        ({"auth": "true"}, {}, basic("ann:pässword")),
        ({"auth": "false"}, {"solr.auth.password": "other"}, basic("ann:other")),
        ({"password": "${env.SOLR_SECRET}"}, {}, basic("ann:from-env")),
        ({"auth.header.name": "Authorization", "auth.header.value": "Bearer t"}, {}, "Bearer t"),
    ],
)
def test_credentials(cycle, site, solr, monkeypatch, parameters, settings, header):
    monkeypatch.setenv("SOLR_SECRET", "from-env")
    use(cycle, solr.url, **{"username": "ann", "password": "pässword"} | parameters)
    cycle.configure(settings)
    solr.authorization = header
    assert sync(cycle) == {"indexed_total": 5}


def test_a_password_is_never_shown_or_stored(nutchpy, site, solr):
    url, header = solr.url.replace("//", "//ann:hunter%402@"), basic("ann:hunter@2")
    send = ("crawl/crawldb", "-dir", "crawl/segments", "-report", "report.json")
    runs = [nutchpy("solrindex", url, *send, status=255)]
    assert "HTTP 401" in runs[0].stderr
    runs.append(nutchpy("solrindex", url.replace("%40", "/"), *send, status=255))
    solr.authorization, solr.invalid = header, lambda document: document["title"] == "Dates"
    runs.append(nutchpy("solrindex", url, *send, status=255))
    assert f"cannot index {site.url('/d')}" in runs[2].stderr
    written = [(run.stdout + run.stderr).encode() for run in runs]
    written += [path.read_bytes() for path in nutchpy.folder.rglob("*") if path.is_file()]
    assert not [text for text in written if b"hunter" in text or header[6:].encode() in text]


def test_the_solr_commands_write_to_solr_alone(nutchpy, cycle, site, solr):
    nutchpy.configure(switched_on("indexer-csv") | {"indexer.local": True})
    nutchpy("invertlinks", "crawl/linkdb", "-dir", "crawl/segments")
    admin_page = solr.url.replace("/nutch", "/#/nutch/query")
    nutchpy("solrindex", admin_page, "crawl/crawldb", "crawl/linkdb", *nutchpy.segments())
    assert len(solr.documents) == 5
    del site.routes["/d"]
    recrawl(cycle)
    assert "deleted a total of 1 " in nutchpy("solrclean", "crawl/crawldb", solr.url).stdout
    solr.documents["copy"] = solr.documents[site.url("/a")] | {"id": "copy", "boost": 9}
    assert "deleted 1 duplicates" in nutchpy("solrdedup", solr.url).stdout
    assert len(solr.documents) == 3
    assert not [*nutchpy.folder.glob("crawl/index"), *nutchpy.folder.glob("csvindexwriter")]


def test_crawl_with_solr_keeps_no_local_index(nutchpy, site, solr):
    nutchpy.seed(site.url("/a"))
    refusal = nutchpy("crawl", "urls", "-dir", "new", "-solr", "solr/nutch", status=255)
    assert "expected a Solr URL" in refusal.stderr
    assert not (nutchpy.folder / "new").exists()
    nutchpy("crawl", "urls", "-dir", "new", "-depth", 1, "-solr", solr.url)
    assert list(solr.documents) == [site.url("/a")]
    assert not (nutchpy.folder / "new/index").exists()


def test_solrdedup_keeps_the_highest_boost_then_the_latest(cycle, solr):
    documents = [
        {"id": "low", "digest": "x", "boost": 9.5, "tstamp": "2026-01-01T00:00:00Z"},
        {"id": "high", "digest": ["x"], "boost": [10.0], "tstamp": ["2020-01-01T00:00:00Z"]},
        {"id": "old", "digest": "y", "boost": 0.0, "tstamp": "2026-01-01T00:00:00Z"},
        {"id": "newer", "digest": "y", "boost": 0.0, "tstamp": "2026-01-01T00:00:00.5Z"},
        {"id": "bare", "digest": "y"},
        *({"id": f"foreign {n}"} for n in range(5001)),
    ]
    solr.documents = {document["id"]: document for document in documents}
    solr.pending = dict(solr.documents)
    counts = solrdedup(cycle.ctx, solr.url)
    assert {key for key in solr.documents if "foreign" not in key} == {"high", "newer"}
    assert counts == {
        "documents_total": 5006,
        "skipped_no_digest_total": 5001,
        "deleted_duplicates_total": 3,
    }


def test_each_writer_has_counts_of_its_own(cycle, site, solr, tmp_path):
    tables = [entry(CSV, {"outpath": tmp_path / name}) for name in "ab"]
    configure(cycle, "indexer-(solr|csv)", entry(SOLR, {"url": solr.url}), *tables)
    cycle.configure({"indexer.local": True})
    prefixes = ("", "indexer-solr.", "indexer-csv.", "indexer-csv-2.")
    assert sync(cycle) == {f"{prefix}indexed_total": 5 for prefix in prefixes}
