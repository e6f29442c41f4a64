"""Matching, ranking and summaries. Every test runs on both back ends."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nutchpy.errors import InputError, StorageError
from nutchpy.search.folder import IndexDamageError, backend
from nutchpy.search.query.plan import Statistics
from nutchpy.search.searcher import Searcher
from tests.search.conftest import document

FILLER = "lorem ipsum dolor sit amet " * 40
PAGES = {
    "/fox": {"title": "Red fox", "content": "The quick red fox is running", "type": "text/html"},
    "/dog": {"content": "A red dog and a brown fox", "date": "2024-03-05T10:00:00Z"},
    "/part": {"content": "Part AB-1234 isn't in docs/setup", "date": "2023-12-31T10:00:00Z"},
    "/j": {"content": "東京の図書館は月曜日に休みます", "lang": "ja"},
    "/k": {"content": "로그파일을 읽는다", "lang": "ko"},
    "/f": {"content": "Crème brûlée et chevaux", "lang": "fr"},
    "/g": {"content": "Fahr\xadplan\xadwechsel Häuser run", "lang": "de"},
    "http://www.other.test/report.pdf": {
        "content": "mod_rewrite in C++",
        "type": ["application/pdf", "application", "pdf"],
        "anchor": ["yearly figures", "sheet"],
        "price": "42 Euro",
    },
}
PDF = "http://www.other.test/report.pdf"
ANSWERS = {
    "red fox": "/dog /fox",
    '"red fox"': "/fox",
    '"fox red"': "",
    "the dog": "/dog",
    "fox -dog": "/fox",
    'fox -"red dog"': "/fox",
    "-dog": "",
    "dog OR quick": "/dog /fox",
    "brown dog OR quick": "/dog",
    "dog OR 図書館 OR unheard": "/dog /j",
    "runs": "/fox /g",
    "running": "/fox",
    "title:fox": "/fox",
    "url:report": PDF,
    "site:other.test": PDF,
    "site:http://www.other.test:80/ rewrite": PDF,
    "fox -site:site.test": "",
    "type:PDF": PDF,
    "fox type:text/html": "/fox",
    "lang:fr-CA": "/f",
    "date:20240101-20241231": "/dog",
    "date:2023": "/part",
    "date:2023-2024": "/dog /part",
    "date:2024-03-05": "/dog",
    "date:20240101-": "/dog",
    "date:soon": "",
    "price:42": PDF,
    "price:43": "",
    "yearly": PDF,
    '"figures sheet"': "",
    "mod_rewrite c++": PDF,
    "AB-1234": "/part",
    "isn’t": "/part",
    "docs/setup": "/part",
    '"part': "/part",
    "*": "",
    "": "",
    "図書館": "/j",
    "東京": "/j",
    '"京東"': "",
    "로그파일": "/k",
    "ＦＯＸ": "/dog /fox",
    "creme brulee": "/f",
    "CRÈME": "/f",
    "cheval": "/f",
    "das Haus": "/g",
    "Fahrplanwechsel": "/g",
}


def test_what_each_query_finds(library):
    library.put(PAGES)
    assert {query: " ".join(library.found(query)) for query in ANSWERS} == ANSWERS


@pytest.mark.slow
def test_no_input_is_an_error(library):
    library.put(PAGES)
    pieces = [
        "OR",
        '"',
        "-",
        "+",
        " ",
        "site:",
        "date:",
        "title:",
        "price:",
        "fox",
        "東",
        "\0",
        ".",
    ]

    @settings(max_examples=150, suppress_health_check=list(HealthCheck))
    @given(st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=8).map("".join))
    def check(query):
        for match in ("all", "best"):
            results = library.searcher.search(
                query, match=match, explain_hits=True, hits_per_site=9
            )
            assert len(results.hits) == results.total

    check()


def test_undecodable_bytes_find_nothing(library):
    searcher, bad = library.put(PAGES).searcher, "\udcff"
    assert (searcher.document(bad), searcher.explain("fox", bad)) == (None, None)
    for name in ("site", "type", "lang", "date"):
        assert library.found("fox", filters={name: bad}) == []


def test_a_text_field_can_be_a_filter_and_a_negative_site_limit_is_none(library):
    every = library.put(PAGES).found("fox")
    assert every
    assert library.found("fox", hits_per_site=-1) == every
    assert set(library.found("fox", filters={"content": "fox"})) <= set(every)


@pytest.mark.parametrize("options", [{"filters": {"colour": "*"}}, {"start": -1}, {"rows": -2}])
def test_options_that_make_no_sense_are_refused(library, options):
    with pytest.raises(InputError):
        library.put(PAGES).searcher.search("fox", **options)


def test_ranking(library):
    library.put(
        {
            "/apart": f"harbour {FILLER} timetable",
            "/close": f"{FILLER} harbour timetable",
            "/titled": {"title": "2.1. Harbour timetable | Port", "content": FILLER},
            "/": {"content": f"harbour timetable {FILLER} {FILLER}", "link_score": 1.5},
            "/plain": {"content": "walnut", "link_score": 0.1},
            "/linked": {"content": "walnut", "link_score": 2.0},
        }
    )
    ranked = library.ranked("harbour timetable")
    assert (ranked[0], ranked[-1]) == ("/titled", "/apart")
    assert library.ranked("walnut") == ["/linked", "/plain"]


def test_an_explanation_adds_up_to_the_score(library):
    hit = library.put(PAGES).searcher.search("red fox", explain_hits=True).hits[0]
    text, link = hit.explanation.parts
    assert text.score * link.score == pytest.approx(hit.score, rel=1e-4)
    assert sum(part.score for part in text.parts) == pytest.approx(text.score, rel=1e-4)
    assert any("title:fox" in line for line in hit.explanation.lines())
    assert library.searcher.explain("dog", hit.url) is None


@pytest.mark.parametrize(
    ("content", "query", "marked"),
    [
        (f"{FILLER} many Queries here {FILLER}", "query", "many [Queries] here"),
        (f"{FILLER[:400]} une CRÈME, svp {FILLER[:400]}", "creme", "une [CRÈME], svp"),
        (f"{'あ' * 300}地図と図書館は{'あ' * 300}", "図書館", "地図と[図書館]は"),
        (f"list {FILLER} a list comprehension {FILLER}", "list comprehension", "[list] [compr"),
        (f"listen {FILLER} <b>list</b> {FILLER}", "list", "<b>[list]</b>"),
    ],
    ids=["stem", "accent", "unspaced", "together", "prefix"],
)
def test_summaries_stand_round_the_matches(library, content, query, marked):
    summary = library.put({"/": content}).searcher.search(query).hits[0].summary("[", "]")
    assert marked in summary
    assert summary.startswith("...") and summary.endswith("...") and len(summary) < 350


def test_distant_words_each_get_an_excerpt(library):
    library.put({"/": {"content": f"start {FILLER} pecan {FILLER} almond", "title": "Nuts"}})
    fragments = library.searcher.search("almond pecan").hits[0].fragments
    assert [text for text, is_match in fragments if is_match] == ["pecan", "almond"]
    assert library.searcher.search("nuts").hits[0].summary().startswith("start lorem")


@pytest.mark.parametrize(
    ("typed", "suggested"),
    [
        ("list comprehensoin", "list comprehension"),
        ("title:x OR omprehension", "title:x OR comprehension"),
        ("libarries", "libraries"),
        ("zzzzqq", None),
        ("list walnut", None),
    ],
)
def test_suggestions(library, typed, suggested):
    library.put({"/a": "A list comprehension for libraries", "/b": "walnut"})
    assert library.searcher.search(typed).suggestion == suggested


def test_paging_and_hits_per_site(library):
    pages = {f"http://big.test/{n}": "nut " * 5 + "x " * n for n in range(60)}
    pages |= {f"http://small{n}.test/": f"nut {FILLER}" for n in range(3)}
    library.put(pages)
    every = library.ranked("nut")
    assert library.ranked("nut", start=10, rows=5) == every[10:15]
    results = library.searcher.search("nut", rows=4, hits_per_site=2)
    assert [hit.url for hit in results.hits] == every[:2] + every[60:62]
    assert [hit.more_from_site for hit in results.hits] == [False, True, False, False]
    assert (results.total, results.has_more) == (63, True)
    last = library.searcher.search("nut", start=4, rows=4, hits_per_site=2)
    assert ([hit.url for hit in last.hits], last.has_more) == (every[62:], False)
    assert library.found("nut", filters={"site": "small1.test"}) == ["http://small1.test/"]


def random_pages(count):
    chance = random.Random(1)
    vocabulary = [f"w{n}" for n in range(40)]
    return {
        f"/{n}": " ".join(chance.choices(vocabulary, [1 / (r + 1) for r in range(40)], k=30))
        for n in range(count)
    }


def scores(searcher, query, **options):
    return {hit.url: hit.score for hit in searcher.search(query, rows=1000, **options).hits}


def test_shared_statistics_make_split_indexes_score_as_one(new_library):
    pages = list(random_pages(90).items())
    whole = new_library("whole").put(dict(pages)).searcher
    parts = [new_library(f"part{n}").put(dict(pages[n::3])).searcher for n in range(3)]
    sent = (json.dumps(asdict(part.statistics("w3 w20"))) for part in parts)
    shared = sum((Statistics(**json.loads(text)) for text in sent), Statistics())
    merged = {u: s for part in parts for u, s in scores(part, "w3 w20", statistics=shared).items()}
    assert len(merged) > 5
    assert merged == pytest.approx(scores(whole, "w3 w20"), rel=1e-3)


def test_the_back_ends_score_alike(new_library, kind):
    ours = new_library("ours").put(random_pages(60)).searcher
    whoosh = new_library("whoosh", "whoosh").put(random_pages(60)).searcher
    for query in ("w7", 'w1 -"w0 w2"', "w30 OR w31", "w0 w1"):
        assert scores(ours, query) == pytest.approx(scores(whoosh, query), rel=1e-4)


def test_readers_keep_their_commit_until_they_refresh(library):
    searcher = Searcher(library.put({"/a": "walnut", "/b": "walnut"}).folder.path)
    assert not searcher.refresh()
    library.put({"/a": "pecan"}, deleted=["/b"])
    assert searcher.search("walnut").total == 2
    assert searcher.refresh()
    assert (searcher.search("walnut").total, searcher.count) == (0, 1)
    assert searcher.document("http://site.test/a").first("content") == "pecan"


@pytest.mark.slow
def test_threads_share_a_searcher(library):
    searcher = library.put(random_pages(150)).searcher
    queries = [f"w{n} w{n + 1}" for n in range(32)]
    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(searcher.search, queries)) == list(map(searcher.search, queries))


def test_damage_is_named(library):
    library.put(random_pages(50))
    assert library.folder.damage() == []
    largest = max(library.folder.path.iterdir(), key=lambda path: path.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:-200])
    (fault,) = library.folder.damage()
    assert str(library.folder.path) in fault


@pytest.mark.slow
def test_a_search_that_meets_damage_names_it(library):
    library.put(PAGES)
    chance, named = random.Random(1), 0
    kinds = (".seg", ".idx", ".pos", ".store")
    files = [path for path in library.folder.path.iterdir() if path.suffix in kinds]
    path = max(files, key=lambda path: path.stat().st_size)
    sound = path.read_bytes()
    for start in range(0, len(sound), len(sound) // 20):
        with path.open("r+b") as file:
            file.write(sound[:start] + chance.randbytes(40)[: len(sound) - start])
        try:
            searcher = Searcher(library.folder.path)
            for query in ANSWERS:
                searcher.search(query)
        except IndexDamageError as error:
            assert str(library.folder.path) in str(error)
            named += 1
        assert library.folder.damage()
        with path.open("r+b") as file:
            file.write(sound)
    assert named


def test_a_bug_in_searching_is_not_called_damage(library):
    # Wrong types stand in for a bug. The libraries raise the same errors for damage.
    with pytest.raises(TypeError):
        library.put(PAGES).searcher.search("fox", statistics=Statistics(documents="many"))


def test_a_newer_format_is_refused_by_name(library):
    marker = library.put(PAGES).folder.path / "index.json"
    marker.write_text(json.dumps(json.loads(marker.read_text()) | {"layout": 7}))
    for attempt in (lambda: Searcher(library.folder.path), lambda: library.put({})):
        with pytest.raises(StorageError, match="format 7"):
            attempt()


def test_whoosh_itself_can_search_the_index(new_library):
    from whoosh.index import open_dir
    from whoosh.qparser import QueryParser

    index = open_dir(new_library("native", "whoosh").put(PAGES).folder.path)
    with index.searcher() as searcher:
        hits = searcher.search(QueryParser("content", index.schema).parse('"fox is running"'))
        assert [(hit["url"], hit["title"]) for hit in hits] == [("http://site.test/fox", "Red fox")]


def test_whoosh_reads_back_every_posting(new_library):
    from whoosh.index import open_dir

    pages = random_pages(300)
    index = open_dir(new_library("native", "whoosh").put(pages).folder.path)
    with index.reader() as reader:
        for word in ("w0", "w39"):
            places = [[i for i, w in enumerate(t.split()) if w == word] for t in pages.values()]
            matcher, found = reader.postings("content", word), {}
            while matcher.is_active():
                found[matcher.id()] = (matcher.weight(), matcher.value_as("positions"))
                matcher.next()
            assert found == {n: (len(at), at) for n, at in enumerate(places) if at}
            assert reader.frequency("content", word) == sum(map(len, places))
    writer = index.writer()
    writer.commit(optimize=True)
    assert index.doc_count() == 300


@pytest.mark.parametrize(
    ("options", "order"),
    [
        ({"sort": "contentLength"}, "bcad"),
        ({"sort": "contentLength", "reverse": True}, "acbd"),
        ({"sort": "contentLength", "start": 1, "rows": 2}, "ca"),
        ({"sort": "title"}, "bacd"),
        ({"sort": "title", "reverse": True}, "dcba"),
        ({"sort": "unknown", "reverse": True}, "dcba"),
        ({"sort": "title", "hits_per_site": 2}, "ba"),
        ({"group_by": "type", "hits_per_site": 1}, "dcb"),
    ],
)
def test_sorting_and_grouping_by_a_stored_field(library, options, order):
    fields = {
        "/a": {"contentLength": "100", "title": "Ash", "type": "text/html"},
        "/b": {"contentLength": "9", "title": "Ash", "type": "text/html"},
        "/c": {"contentLength": "20", "title": "beech"},
        "/d": {"title": "Cedar"},
    }
    # The later, the better its score.
    library.put(
        {n: f | {"content": "tree", "link_score": ord(n[1]) - 96} for n, f in fields.items()}
    )
    assert library.ranked("tree", **options) == [f"/{name}" for name in order]


@pytest.mark.parametrize("kind", ["tantivy"])
def test_an_interrupted_tantivy_commit_loses_no_page_to_a_merge(library, tmp_path):
    tantivy = pytest.importorskip("tantivy")
    library.put({"/0": "tree"})
    path, index = library.folder.path, backend("tantivy")
    # As writers that are killed before they merge leave it.
    for n in range(1, 8):
        writer = tantivy.Index.open(str(path)).writer(15_000_000, 1)
        values = index._values(document(f"/{n}", "tree"))
        writer.add_document(tantivy.Document.from_dict(values, index._schema()))
        writer.commit()
        del writer

    def interrupted():
        yield from index.build(tmp_path, [document("/3", "tree again")])
        raise InterruptedError

    with pytest.raises(InterruptedError):
        index.commit(path, interrupted(), ())
    assert Searcher(path).search("tree").total == 8
