"""Questions, sections and words as people type them. Every test runs on both back ends."""

import random
import textwrap

import pytest

from nutchpy.errors import InputError
from nutchpy.model.maincontent import Block, MainContent, Section
from nutchpy.search.query.plan import Statistics
from nutchpy.search.query.syntax import literal_search
from tests.search.test_searching import random_pages, scores

FILLER = "Nothing of note is said here. " * 40
OFFICE = {
    "/leave": "Every employee gets 28 days of paid leave. Unused days carry over.",
    "/sick": "Tell your manager when you are sick. Sick days are paid.",
    "/parking": "Parking spaces are booked by the day.",
    "http://other.test/leave": "Leave the building by the stairs.",
}


def article(title, sections, aside=()):
    made = [
        Section([title, name], name.lower().replace(" ", "-"), [Block(text)])
        for name, text in sections.items()
    ]
    main = MainContent(made, list(aside))
    return {"title": title, "content": f"{title} Home Warranty {main.text}", "main": main}


def best(library, query, **options):
    return library.searcher.search(query, match="best", **options)


def test_a_question_needs_only_the_words_that_matter(library):
    question = "how many days of paid leave do I get per annum"
    assert library.put(OFFICE).found(question) == []
    first, second, *_ = best(library, question).hits
    assert (first.url, second.url) == ("http://site.test/leave", "http://site.test/sick")
    assert first.missing_words == ["many", "per", "annum"]
    assert second.missing_words == ["many", "leave", "get", "per", "annum"]


def test_a_short_query_gets_other_pages_only_when_few_have_every_word(library):
    pages = {"/both": f"walnut {FILLER} pecan", "/one": {"title": "Walnut", "content": "walnut"}}
    assert library.put(pages).ranked("walnut pecan", match="best") == ["/both", "/one"]
    library.put({f"/{n}": "pecan or walnut" for n in range(4)})
    assert library.found("walnut pecan", match="best") == library.found("walnut pecan")


def test_quotes_signs_and_filters_stay_strict(library):
    library.put(OFFICE)
    answers = {
        '"paid leave"': ["/leave"],
        '"leave paid"': [],
        "+manager": ["/sick"],
        "+unheard": [],
        "-days": ["http://other.test/leave"],
        "site:other.test": ["http://other.test/leave"],
        "url:parking": ["/parking"],
    }
    question = "how many days of leave do I get"
    assert {s: library.found(f"{question} {s}", match="best") for s in answers} == answers
    assert library.found("leave AND sick", match="best") == []
    assert library.found("xqzjv kwpfh", match="best") == []
    with pytest.raises(InputError, match="best or all"):
        library.found("leave", match="any")


def test_words_in_one_passage_beat_words_all_over_a_manual(library):
    words = ["rotate", "signing", "keys", "yearly"]
    manual = {f"Part {n}": f"{words[n % 4]}. {FILLER}" for n in range(12)}
    answer = {"Care": f"Keys for signing: we rotate them yearly. {FILLER}", "Other": FILLER}
    library.put({"/manual": article("Manual", manual), "/answer": article("Notes", answer)})
    assert library.ranked("how do I rotate my signing keys yearly", match="best")[0] == "/answer"


def test_a_hit_links_to_its_sections_and_quotes_whole_sentences(library):
    sections = {
        "Install": "VPN setup. We use WireGuard. Import the profile.",
        "No handshake": f"{FILLER}If the handshake fails, a port is blocked. Use your phone.",
    }
    library.put({"/vpn": article("VPN setup", sections)})
    summary = "If the handshake fails, a port is blocked. Use your phone."
    (hit,) = best(library, "blocked handshake").to_json()["hits"]
    assert (hit["url"], hit["summary"]) == ("http://site.test/vpn", summary)
    assert hit["sections"] == [
        {"title": "No handshake", "url": "http://site.test/vpn#no-handshake", "summary": summary}
    ]
    assert best(library, "vpn").hits[0].summary() == "We use WireGuard. Import the profile."


def test_menus_do_not_match_and_other_own_words_count_for_little(library):
    library.put(
        {
            "/aside": article("Kettles", {"Use": "Boil."}, ["Descale with vinegar"]),
            "/main": article("Pots", {"Use": f"{FILLER}Descale with vinegar."}),
        }
    )
    assert library.found("warranty") == []
    assert library.ranked("vinegar") == ["/main", "/aside"]


def test_text_that_may_not_be_quoted_matches_but_is_not_shown(library):
    main = MainContent([Section(blocks=[Block("Salary bands.", quotable=False), Block("Hello.")])])
    (hit,) = best(library.put({"/": {"content": main.text, "main": main}}), "salary").hits
    assert hit.summary() == "Hello."


@pytest.mark.parametrize("phrase", ["list of lists", "out of memory", "str.format"])
def test_a_summary_shows_the_phrase(library, phrase):
    scattered = "Lists list memory, out with str or format. " * 3
    sections = {"One": scattered, "Two": f"{FILLER}Here is {phrase} at last.", "Three": scattered}
    library.put({"/": article("Page", sections)})
    for query in (f'"{phrase}"', phrase):
        assert phrase in best(library, query).hits[0].summary()


@pytest.mark.parametrize("written", ["MAX_SIZE", "$max_size", "db_max_size", "使用max_size参数"])
def test_a_summary_shows_a_name_with_its_underscores(library, written):
    near = "The max size is max_size_total. " * 3
    sections = {"One": near, "Two": f"{FILLER}Set {written} now.", "Three": near}
    library.put({"/": article("Page", sections)})
    for query in ("max_size", "how do I change max_size"):
        assert f"Set {written} now." in best(library, query).hits[0].summary()


@pytest.mark.parametrize(
    ("text", "summary"),
    [
        ("Green tea\nBlack tea\nWater", "Green tea · Black tea · Water"),
        ("green | Warm. Not hot.\nblack | Hot.", "green | Warm. Not hot. · black | Hot."),
        ("Green needs:\nleaves,\nwater\nBoil it.", "Green needs: leaves, water · Boil it."),
    ],
)
def test_a_summary_keeps_short_items_and_rows_apart(library, text, summary):
    assert best(library.put({"/": text}), "green").hits[0].summary() == summary


def test_prose_that_was_wrapped_by_hand_is_not_taken_for_a_list(library):
    chance, pages = random.Random(5), {}
    for n in range(20):
        words = chance.choices(["we", "Brühen", "tea,", "(in)", "2.1", "off. Then"], k=30)
        pages[f"/{n}"] = textwrap.fill(f"Needle{n} {' '.join(words)} ends.", chance.randint(60, 99))
    library.put(pages)
    for n in range(20):
        assert best(library, f"needle{n}").hits[0].summary() == pages[f"/{n}"].replace("\n", " ")


@pytest.mark.parametrize("is_sectioned", [True, False])
def test_a_summary_finds_a_word_among_many_passages_that_nearly_have_it(library, is_sectioned):
    sections = {f"Part {n}": f"They throw a narrow arrow. {FILLER}" for n in range(12)}
    page = article("Page", sections | {"Last": "Each row is tried. One café is shut."})
    library.put({"/": page if is_sectioned else page["content"]})
    for query, marked in {"rows": "[row]", "trying": "[tried]", "cafe": "[café]"}.items():
        assert marked in best(library, query).hits[0].summary("[", "]")


def test_words_that_no_page_has_do_not_crowd_out_the_rest_of_a_question(library):
    unknown = " ".join(f"zq{n}x" for n in range(60))
    assert library.put(OFFICE).found(f"{unknown} parking", match="best") == ["/parking"]


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("client.openSocketStream()", "socket"),
        ("client.openSocketStream()", "SocketStream"),
        ("client.openSocketStream()", "opensocketstream"),
        ("HTTPServer", "server"),
        ("sha256", "sha"),
        ("Wi-Fi", "wifi"),
        ("WiFi", "wi-fi"),
        ("Acme™", "acme"),
        ("Hawaiʻi", "hawai'i"),
        ("ज़मीन", "जमीन"),
        ("ёлка", "елка"),
        ("Straße", "strasse"),
        ("Łódź", "lodz"),
        ("כָּתוּב", "כתוב"),
        ("كتــاب", "کتاب"),
        ("٢٠٢٤", "2024"),
        ("ｻｰﾊﾞｰ", "サーバー"),
    ],
)
def test_a_word_is_found_as_people_type_it(library, written, typed):
    (hit,) = library.put({"/": f"See {written} here.", "/x": "x"}).searcher.search(typed).hits
    assert any(is_match for _, is_match in hit.fragments)


@pytest.mark.parametrize(
    ("query", "rival"),
    [("__name__", "name"), ("--verbose", "verbose"), ("for loop", "loop"), ('rm "-rf"', "rm rf")],
)
def test_the_very_text_comes_first(library, query, rival):
    very = FILLER + f"Type {query} now.".replace('"', "")
    library.put({"/very": very, "/rival": {"title": rival, "content": f"{rival}. " * 5}})
    assert library.ranked(query, match="best") == ["/very", "/rival"]


@pytest.mark.parametrize("written", ["使用--verbose参数", "--verboseを使う", "--verbose를"])
def test_a_name_may_touch_text_that_has_no_spaces(library, written):
    library.put({"/very": FILLER + written, "/rival": {"title": "verbose", "content": "verbose"}})
    assert library.ranked("--verbose", match="best") == ["/very", "/rival"]
    assert "[--verbose]" in best(library, "--verbose").hits[0].summary("[", "]")


def test_an_excluded_word_can_be_looked_for_instead():
    assert literal_search("python -m venv") == (["m"], 'python "-m" venv')
    assert literal_search('--verbose -site:a.test -"a b" x-y') is None


def test_neighbouring_characters_count_and_only_the_word_is_marked(library):
    pages = {
        "/sushi": "寿命と寿司の話。",
        "/other": "寿命と公司。",
        "/host": "ホストとバーチャルホストのバス。",
    }
    library.put({name: {"content": text, "lang": "ja"} for name, text in pages.items()})
    assert library.found("寿司") == ["/other", "/sushi"]
    for query in ("寿司", "バーチャルホスト"):
        (hit,) = best(library, query).hits
        assert [text for text, is_match in hit.fragments if is_match] == [query]


def test_hiragana_is_part_of_a_word_unless_it_is_a_particle(library):
    pages = {
        "/ask": "お問い合わせ",
        "/sum": "問題と合計",
        "/eat": "すしなら東京",
        "/go": "東京の電車",
    }
    library.put({name: {"content": text, "lang": "ja"} for name, text in pages.items()})
    assert library.found("お問い合わせ", match="best") == ["/ask"]
    assert library.found("+東京のすし", match="best") == ["/eat"]


def test_a_word_in_capitals_is_not_dropped(library):
    library.put({"/who": f"{FILLER}WHO malaria guidelines", "/other": "malaria guidelines " * 3})
    first, second = best(library, "WHO malaria guidelines").hits
    assert (first.url, second.missing_words) == ("http://site.test/who", ["WHO"])


@pytest.mark.parametrize("query", ["0 " * 100 + "hash", '"0" ' * 100, '"' + "0 " * 100 + '"'])
def test_a_word_said_a_hundred_times_is_answered(library, query):
    sections = {f"Part {n}": f"The hash is {'0' * 64}, or {'0 ' * 120}." for n in range(20)}
    (hit,) = best(library.put({"/": article("Hashes", sections)}), query).hits
    assert "[0" in hit.summary("[", "]")


@pytest.mark.parametrize("match", ["all", "best"])
def test_every_misspelt_word_is_corrected_to_a_whole_one(library, match):
    library.put({"/": "Keep the regular expressions separate. One expression is enough."})
    wanted = {"seperate": "separate", "teh": "the", "regualr expresion": "regular expression"}
    search = library.searcher.search
    assert {typed: search(typed, match=match).suggestion for typed in wanted} == wanted


def random_queries(count):
    chance = random.Random(2)
    words = [f"w{n}" for n in range(45)]
    return [" ".join(chance.sample(words, chance.randint(1, 7))) for _ in range(count)]


@pytest.mark.slow
def test_the_back_ends_and_split_whoosh_indexes_rank_alike(new_library):
    pages = [(url, text * (1 + len(text) % 9)) for url, text in random_pages(45).items()]
    whole = new_library("whole").put(dict(pages)).searcher
    parts = [new_library(f"part{n}", "whoosh").put(dict(pages[n::3])).searcher for n in range(3)]
    for query in random_queries(25):
        shared = sum((part.statistics(query, "best") for part in parts), Statistics())
        options = {"match": "best", "statistics": shared, "summaries": False, "suggest": False}
        merged = {u: s for part in parts for u, s in scores(part, query, **options).items()}
        assert merged == pytest.approx(scores(whole, query, match="best"), rel=1e-3), query
