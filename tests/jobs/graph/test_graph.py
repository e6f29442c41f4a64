import random
from collections import defaultdict
from urllib.parse import urlsplit

import pytest

from nutchpy.errors import InputError
from nutchpy.jobs.graph.linkrank import linkrank
from nutchpy.jobs.graph.nodedumper import Listing, nodedumper
from nutchpy.jobs.graph.scoreupdater import scoreupdater
from nutchpy.jobs.graph.webgraph import webgraph
from nutchpy.storage.sql import open_sql
from nutchpy.storage.webgraph import read_graph
from tests.support.killing import assert_reruns_agree
from tests.support.web import Reply, links, page

ONE_SITE = {
    "link.ignore.internal.host": False,
    "link.ignore.internal.domain": False,
    "link.ignore.limit.domain": False,
}


@pytest.fixture
def graph(tmp_path):
    return tmp_path / "graph"


def nodes(graph, column):
    with open_sql(256) as sql:
        return dict(sql.all(f"SELECT url, {column} FROM {read_graph(graph).nodes()}"))


def expected_ranks(web, by_domain):
    """LinkRank by its definition, one link at a time."""

    def site(url):
        return urlsplit(url).hostname if by_domain else url

    kept = defaultdict(dict)
    for source, targets in web.items():
        for target in targets:
            if site(target) != site(source):
                kept[source].setdefault(site(target), target)
    voters = defaultdict(dict)
    for source in sorted(kept):
        for target in kept[source].values():
            voters[target].setdefault(site(source), source)
    ranks = dict.fromkeys({*kept, *voters}, 1.0)
    for _ in range(10):
        received = {
            url: sum(ranks[q] / len(kept[q]) for q in voters[url].values()) for url in ranks
        }
        ranks = {url: 0.15 + 0.85 * (1 / len(ranks) + received[url]) for url in ranks}
    return ranks


@pytest.mark.slow
@pytest.mark.parametrize("by_domain", [True, False])
def test_ranks_agree_with_the_definition(cycle, serve, graph, by_domain):
    chance, sites = random.Random(7), [serve() for _ in range(5)]
    urls = [site.url(f"/{n}") for site in sites for n in range(12)]
    web = {url: chance.choices(urls, k=chance.randrange(9)) for url in urls}
    for site in sites:
        site.routes |= {f"/{n}": page("P", links(*web[site.url(f"/{n}")])) for n in range(12)}
    cycle.configure({"storage.part.rows": 10} | ({} if by_domain else ONE_SITE))
    cycle.inject(*urls)
    for _ in range(2):
        webgraph(cycle.ctx, graph, [cycle.round(top_n=30)])
    linkrank(cycle.ctx, graph)
    assert nodes(graph, "score") == pytest.approx(expected_ranks(web, by_domain), rel=1e-6)


def test_the_four_commands(nutchpy, cycle, two_sites):
    one, two = two_sites
    graph = ("-webgraphdb", "graph")
    built = nutchpy("webgraph", *graph, "-segment", *nutchpy.segments()).stdout
    assert "5  dropped.link.ignore.internal.host" in built
    update = ("scoreupdater", "-crawldb", "crawl/crawldb", *graph)
    assert "run `nutchpy linkrank`" in nutchpy(*update, status=255).stderr
    nutchpy("linkrank", *graph)
    nutchpy(*update)
    floor = 0.15 + 0.85 / 3
    ranks = {one.url("/a"): floor * 2.5725, two.url("/b"): floor * 1.85, one.url(): floor}
    scores = {url: datum.score for url, datum in cycle.records().items()}
    assert scores == pytest.approx(dict.fromkeys(scores, 0) | ranks)

    nutchpy("nodedumper", *graph, "-scores", "-topn", 2, "-output", "best")
    best = [line.split("\t") for line in nutchpy.read("best/part-00000").splitlines()]
    assert [url for url, _ in best] == list(ranks)[:2]
    nutchpy("nodedumper", *graph, "-inlinks", "-group", "host", "sum", "-asEff", "-output", "hosts")
    assert nutchpy.read("hosts/part-00000") == "127.0.3.1=1.0\n127.0.3.2=1.0\n"


@pytest.mark.slow
def test_the_newest_links_win_whatever_the_order(cycle, serve, graph):
    site = serve({"/": page("Home", links("/a?x=1", "/A?x=2", "/b")), "/b": page("B", links("/c"))})
    cycle.configure(ONE_SITE)
    cycle.inject(site.url(), site.url("/b"))
    old = cycle.round()
    assert webgraph(cycle.ctx, graph, [old])["dropped.link.ignore.limit.page"] == 1
    site.routes |= {"/": page("Home", links("/d", "/e")), "/b": Reply(404)}
    new = cycle.round(after_days=31)

    def targets():
        return {urlsplit(url).path for url, count in nodes(graph, "inlinks").items() if count}

    for segment in (new, old):
        webgraph(cycle.ctx, graph, [segment])
    assert targets() == {"/c", "/d", "/e"}
    cycle.configure({"link.delete.gone": True})
    webgraph(cycle.ctx, graph, [new])
    assert targets() == {"/d", "/e"}
    cycle.configure({"urlfilter.regex.rules": "-/e$\n+."})
    webgraph(cycle.ctx, graph, [old], filter=True)
    assert targets() == {"/d"}


def test_normalizing_joins_nodes_old_and_new(cycle, serve, graph):
    site = serve({"/1": page("1", links("/a-old", "/b-old")), "/2-old": page("2", links("/b"))})
    cycle.configure(ONE_SITE)
    cycle.inject(site.url("/1"))
    webgraph(cycle.ctx, graph, [cycle.round()])
    cycle.inject(site.url("/2-old"))
    segment = cycle.round()
    rule = "<regex><pattern>-old</pattern><substitution/></regex>"
    cycle.configure({"urlnormalizer.regex.rules": f"<regex-normalize>{rule}</regex-normalize>"})
    webgraph(cycle.ctx, graph, [segment], normalize=True)
    expected = {"/1": [0, 2], "/2": [0, 1], "/a": [1, 0], "/b": [2, 0]}
    assert nodes(graph, "[inlinks, outlinks]") == {site.url(p): n for p, n in expected.items()}
    for _ in range(3):
        linkrank(cycle.ctx, graph)
    assert len(list(graph.glob("*.parquet"))) == 4


def test_one_site_gives_an_empty_graph_and_a_hint(cycle, serve, graph, tmp_path, caplog):
    cycle.inject(serve({"/": page("Home", links("/a"))}).url())
    webgraph(cycle.ctx, graph, [cycle.round()])
    assert "link.ignore.internal.host" in caplog.text
    assert linkrank(cycle.ctx, graph) == {}
    assert nodedumper(cycle.ctx, graph, tmp_path / "out", Listing()) == 0
    cycle.configure({"link.score.updater.clear.score": 0.25})
    assert scoreupdater(cycle.ctx, cycle.folder.crawldb, graph) == {"not_in_graph": 2}
    assert {datum.score for datum in cycle.records().values()} == {0.25}
    with pytest.raises(InputError, match="not a web graph"):
        webgraph(cycle.ctx, cycle.folder.crawldb, list(cycle.folder.segments.iterdir()))


def test_sequence_file_layout(cycle, serve, graph, tmp_path):
    target = "http://127.0.3.9/" + "x" * 283
    cycle.inject(serve({"/": page("Home", links(target))}).url())
    webgraph(cycle.ctx, graph, [cycle.round()])
    nodedumper(cycle.ctx, graph, tmp_path / "out", Listing("inlinks", 1, sequence_file=True))
    written = (tmp_path / "out/part-00000").read_bytes()
    head = b"SEQ\x06\x19org.apache.hadoop.io.Text\x22org.apache.hadoop.io.FloatWritable" + bytes(6)
    assert written.startswith(head)
    lengths = bytes.fromhex("00000133 0000012f 8e012c")
    assert written[len(head) + 16 :] == lengths + target.encode() + bytes.fromhex("3f800000")


@pytest.mark.slow
@pytest.mark.parametrize("is_new", [True, False])
def test_webgraph_killed_at_every_commit(nutchpy, cycle, two_sites, is_new):
    graph = cycle.folder.path / "graph"
    if not is_new:
        webgraph(cycle.ctx, graph, [min(cycle.folder.segments.iterdir())])
    command = ("webgraph", "-webgraphdb", graph, "-segmentDir", "crawl/segments")
    columns = "[inlinks, outlinks, fetch_time]"
    assert_reruns_agree(nutchpy, cycle.folder.path, command, lambda: nodes(graph, columns))
