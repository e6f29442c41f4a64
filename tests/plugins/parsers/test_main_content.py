import gc
import random
import re
import time

import pytest

from nutchpy.config.settings import Settings
from nutchpy.content.template import is_repeated, line_key, repeated_among
from nutchpy.errors import ConfigError
from nutchpy.model.content import Content
from nutchpy.plugins.parsers.html.maincontent import HtmlExtractor

PROSE = "Loose tea steeps best just off the boil, in a warm pot, for three minutes."
MENU = "<a href=/>Home</a> <a href=/shop>Shop</a>"
# The extractor leans on its model only where there is enough text.
ESSAY = "".join(f"<p>Rule {n} is simple. {PROSE} {PROSE}</p>" for n in range(8))
ANY_LENGTH = pytest.mark.parametrize("text", [f"<p>{PROSE}</p>", ESSAY], ids=["short", "long"])


def extract(markup, settings=None, template=(), host="example.org", headers=()):
    headers = [("Content-Type", "text/html; charset=utf-8"), *headers]
    content = Content(f"http://{host}/a/b", "text/html", headers, markup.encode())
    extractor = HtmlExtractor(Settings.of({"http.agent.name": "TestBot/1", **(settings or {})}))
    return extractor.extract(content, set(map(line_key, template)), markdown=True)


def left_out(main):
    return [(part.text, part.reason) for part in main.left_out]


def quotable(main):
    return [block.text for s in main.sections for block in s.blocks if block.quotable]


@pytest.mark.parametrize(
    "layout",
    [
        "<div>{menu}</div><main><nav>{menu}</nav>{content}</main><div>Legal</div>",
        "<div>{menu}</div><article><header>{heading}</header>{prose}</article>",
        "<header>{menu}</header>{content}<aside>Ad</aside><footer>Legal</footer>",
        "<div class=sidebar>{menu}</div><div>{content}</div><div id=footer>Legal</div>",
        "<div>{menu}</div><div>{content}</div>",
        "<div class=menu>{content}</div>",
        "<nav>{menu}{content}",
        "<table><td>{menu}<td>{content}</table>",
    ],
)
@ANY_LENGTH
def test_navigation_is_not_content(layout, text):
    parts = {"menu": MENU, "heading": "<h1>Tea</h1>", "prose": text}
    main = extract(layout.format(content=parts["heading"] + text, **parts))
    assert main.text.splitlines() == ["Tea", *re.findall("<p>(.*?)</p>", text)]


@pytest.mark.parametrize(
    "markup", ["Hi", "<p>Hi", "<h1>Hi", "<a href=/x>Hi</a>", "<footer>Hi", "<body hidden>Hi"]
)
def test_one_line_is_its_own_content(markup):
    assert extract(markup).text == "Hi"


@pytest.mark.parametrize("markup", ["", "<img src=x>", "<frameset><frame src=x>", "<script>go()"])
def test_a_page_may_have_no_content(markup):
    main = extract(markup)
    assert (main.sections, main.aside, main.left_out) == ([], [], [])


def test_own_words_outside_the_content_are_kept_aside():
    main = extract(f"<nav>{MENU}</nav><main>{ESSAY}</main><aside>Ask Ann</aside>")
    assert main.aside == ["Ask Ann"]
    assert left_out(main) == [("Home Shop", "menu")]


def test_a_long_manual_has_no_holes():
    section = "<div><h2>Step {0}</h2><p>{1}<pre>brew {0}</pre><table><td>Tip<td>Stir</table></div>"
    main = extract(f"<nav>{MENU}</nav>" + "".join(section.format(n, PROSE) for n in range(400)))
    assert (len(main.sections), main.aside) == (400, [])


def test_a_manual_keeps_its_see_also_without_a_template():
    names = ["CREATE ROLE", "ALTER ROLE", "SET ROLE"]
    links = ", ".join(f"<a class=xref href=/{n}>{name}</a>" for n, name in enumerate(names))
    main = extract(
        f"<div class=navheader>{MENU}</div><div class=refentry><h2>DROP ROLE</h2>"
        f"<div class=refsect1>{ESSAY}</div><div class=refsect1><h2>Notes</h2><p>{PROSE * 4}</div>"
        f"<div class=refsect1><h2>See Also</h2>{links}</div></div>"
        f"<div class=navfooter>{MENU}</div>"
    )
    assert main.text.endswith(f"See Also\n{', '.join(names)}")


def test_an_index_page_keeps_its_links():
    entries = "<li><a href=/x>An entry</a>\n" * 50
    assert extract(f"<div><p>{PROSE}</div><div><ul>{entries}</div>").text.count("An entry") == 50


@ANY_LENGTH
def test_the_template_goes_but_stock_phrases_stay(text):
    notice = "All our teas are grown by small farms, and sold at a fair price."
    markup = f"<p>{notice}<h1>Tea</h1>{text}<h2>Notes</h2><p>Milk is optional.<p>Call us."
    main = extract(markup, template=[notice, "Notes", "Call us."])
    assert main.text.startswith("Tea\n") and main.text.endswith("\nNotes\nMilk is optional.")
    assert left_out(main) == [(notice, "template"), ("Call us.", "template")]


def test_the_template_cleans_a_site_without_semantic_tags():
    menu = ["Green", "Black", "White"]
    entries = "".join(f"<li><a href=/{name}>{name}</a>" for name in menu)
    top = f"<div>Tea shop</div><ul>{entries}</ul><div>You are in: green</div>"
    template = ["Tea shop", *menu]
    main = extract(f"{top}<h1>Green</h1><p>{PROSE}", template=template)
    assert (main.text, main.aside) == (f"Green\n{PROSE}", ["You are in: green"])
    index = extract(f"{top}<h1>Teas</h1><ul>{entries}<li><a href=/r>Red</a>", template=template)
    assert index.text.split() == ["Teas", *menu, "Red"]


def test_a_table_stays_whole_where_the_template_settles_the_page():
    row = f"<tr><th>Function<tr><td><p class=signature>brew()<p>{PROSE}"
    main = extract(
        f"<div>{MENU}</div><h1>Tea</h1>{ESSAY}<table>{row}</table><div class=byline>By Ann</div>",
        template=["Home Shop"],
    )
    assert main.text.endswith(f"minutes.\nFunction\nbrew() | {PROSE}")
    assert (main.aside, left_out(main)) == (["By Ann"], [("Home Shop", "template")])


def test_the_model_still_judges_much_doubtful_text_beside_a_template():
    posts = f"<div class='message comment'>{ESSAY}</div>"
    main = extract(f"<div>{MENU}</div><h1>Tea</h1><p>Opened today.{posts}", template=["Home Shop"])
    assert main.text.count("Rule") == 8


@pytest.mark.parametrize("seed", range(3))
def test_lines_are_matched_with_the_template_in_bulk_as_one_by_one(seed):
    rng = random.Random(seed)
    pieces = ["Last changed on", "tea", "é", "2024", "1999", "7", "^", " ", "\t", "\n"]
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 4))) for _ in range(500)]
    template = set(map(line_key, rng.sample(texts, 40)))
    assert repeated_among(texts, template) == [is_repeated(text, template) for text in texts]


def test_a_page_that_is_all_template_keeps_it():
    assert extract(f"<p>{PROSE}", template=[PROSE]).text == PROSE


@pytest.mark.parametrize("tag, copies", [("main", 1), ("article", 1), ("div", 4)])
def test_an_article_that_most_pages_show_still_matches(tag, copies):
    post = [f"Day {n}. {PROSE}" for n in range(copies)]
    notice = "All our teas are grown by small farms, and sold at a fair price."
    main = extract(
        f"<div>{MENU}</div><{tag}><h1>Archive</h1><p>Page one.<p>{'<p>'.join(post)}</{tag}>"
        f"<footer>{notice}</footer>",
        template=["Home Shop", notice, *post],
    )
    assert main.aside == post
    assert left_out(main) == [("Home Shop", "template"), (notice, "template")]


@pytest.mark.parametrize(
    "entry",
    [
        "<div><a href=#{0} data-toggle=collapse>Why {0}?</a></div><div id={0}>{1}</div>",
        "<dl><dt id={0}><a href=#{0}>Why {0}?</a><dd>{1}</dl>",
    ],
)
@ANY_LENGTH
def test_only_a_run_of_links_into_the_page_is_its_contents(entry, text):
    contents = "".join(f"<li><a href=#{name}>To {name}</a>" for name in "abc")
    entries = "".join(entry.format(name, f"As {name}. {PROSE}") for name in "abc")
    main = extract(f"<main><h1>FAQ</h1><ul>{contents}</ul>{text}{entries}</main>")
    assert re.findall(r"Why (\w)", main.text) == ["a", "b", "c"]
    assert left_out(main) == [("To a\nTo b\nTo c", "menu")]


@pytest.mark.parametrize(
    "margin, template, matches",
    [
        ("<aside><a href=mailto:a@example.org>Ann</a></aside>", [], True),
        ("<footer><a href=tel:123>Ann</a></footer>", [], True),
        ("<footer><a href=tel:123>Ann</a></footer>", ["Ann"], False),
        ("<article><footer><a href=/ann>Ann</a></footer></article>", [], True),
        ("<ul class=menu><li><a href=/ann>Ann</a></ul>", ["Shop"], True),
        ("<ul class=menu><li><a href=/ann>Ann</a></ul>", [], False),
        ("<ul class=menu><li><a href=/ann>Ann</a><li><a href=/>Shop</a></ul>", ["Shop"], False),
        ("<main><nav><a href=/ann>Ann</a></nav></main>", ["Shop"], False),
        ("<div class=next><a href=/ann>Ann</a></div>", ["Shop"], False),
    ],
)
def test_a_pages_own_links_match_but_navigation_does_not(margin, template, matches):
    main = extract(f"<main><h1>Tea</h1>{ESSAY}</main>{margin}", template=template)
    assert ("Ann" in " ".join([main.text, *main.aside])) == matches


@pytest.mark.parametrize(
    "title", ["<div>Brewing tea</div><h1>Rules</h1>", "<h2>Brewing Tea</h2><h2>Rules</h2>"]
)
@ANY_LENGTH
def test_a_line_that_equals_the_title_is_the_top_heading(title, text):
    main = extract(f"<title>Brewing tea</title><div>{MENU}</div>{title}{text}")
    assert main.markdown.lower().startswith("# brewing tea\n")


@pytest.mark.parametrize(
    "markup, expected",
    [
        ("2<sup>64</sup>, 10<sup>-<i>3</i></sup>, <i>2</i><sup>n</sup>", "2^64, 10^-3, 2^n"),
        ("1<sup>st</sup>, m<sup>2</sup>, 5<sup>[1]</sup>", "1st, m2, 5[1]"),
        ("In 1990<sup><a href=#n>1</a></sup>", "In 19901"),
        ("In 1990<a href=#n><sup>1</sup></a>", "In 19901"),
    ],
)
def test_powers(markup, expected):
    main = extract(f"<p>{markup}")
    assert (main.text, main.markdown.count("^")) == (expected, expected.count("^"))


@pytest.mark.parametrize("mark", ["hidden", "data-nosnippet", "data-pagefind-body"])
@pytest.mark.parametrize("sign", ["&#8203;", "&shy;", "&#65279;"])
def test_a_mark_on_invisible_text_does_not_reach_the_line_above(mark, sign):
    main = extract(f"<p>One</p><div {mark}>{sign}</div><p>Two")
    assert quotable(main) == ["One", "Two"]


@pytest.mark.parametrize(
    "video, text, aside",
    [
        ("<video><div>No video</div></video>", "Watch\nNext", ["No video"]),
        ("<video hidden>No<br>video</video>", "Watch\nNext", ["No", "video"]),
        (" <video hidden>No video</video>", "Watch Next", ["No video"]),
        (" <video>&nbsp;</video>", "Watch Next", []),
    ],
)
def test_fallback_text_leaves_the_words_around_it_as_they_are(video, text, aside):
    main = extract(f"<div>Watch{video}Next</div>")
    assert (main.text, main.aside) == (text, aside)


def test_what_stands_in_for_a_picture_is_aside():
    main = extract(
        "<p>See <svg><title>Map</title><desc>Trams</desc></svg>here.<canvas>Sales</canvas>"
        "<video>No video</video><video data-pagefind-ignore>Private</video>",
        template=["No video"],
    )
    assert (main.markdown, main.aside) == ("See here.", ["Map", "Trams", "Sales"])


@pytest.mark.parametrize("mark", ["data-pagefind-ignore", "class=robots-nocontent"])
def test_the_whole_body_can_be_left_out(mark):
    main = extract(f"<body {mark}><p>Private")
    assert (main.text, main.aside, main.left_out[0].text) == ("", [], "Private")


def test_a_nosnippet_heading_names_no_section():
    main = extract("<h1>Tea</h1><h2 data-nosnippet>Secret</h2><p>Stir.")
    assert [section.headings for section in main.sections] == [["Tea"]]
    assert (main.markdown, quotable(main)) == ("# Tea\n\n## Secret\n\nStir.", ["Stir."])


def test_a_term_with_an_anchor_starts_a_section():
    main = extract(f"""<h1 id=t>Tea</h1><p>{PROSE}<dl>
        <dt><b><a name=size>pot_size</a> (default: 2)</b><dd><p>In cups.
        <dt id=Pot>class Pot<dd>A pot.<dl><dt id=Pot.pour>pour()<dd>Pours.</dl>
        <dt>Unnamed<dd>Stays.<dt id=note>[1]<dd>A footnote.<dt id=Cup>class Cup<dd>A cup.</dl>
        <h2 id=more>More</h2><p>{PROSE}""")
    assert [(section.headings, section.anchor) for section in main.sections] == [
        (["Tea"], "t"),
        (["Tea", "pot_size (default: 2)"], "size"),
        (["Tea", "class Pot"], "Pot"),
        (["Tea", "class Pot", "pour()"], "Pot.pour"),
        (["Tea", "class Cup"], "Cup"),
        (["Tea", "More"], "more"),
    ]
    assert "\n\n**pot_size (default: 2)**\n\nIn cups.\n\n" in main.markdown


def test_sections_have_heading_paths_and_anchors():
    main = extract(f"""
        <p>{PROSE}<h1 id=tea>Tea<a href=#tea>¶</a></h1><p>One.
        <section id=green><div><div><h2>Green</h2></div></div><p>Two.
        <p><a name=sencha></a><h3>Sencha</h3><p>Three.</section>
        <h2><span id=black>Black</span></h2><p>Four. <a id=four />
        <h2><a id=white />White</h2><p>Five.<h2 id=tea>Again</h2><p>Six.""")
    assert [(section.headings, section.anchor) for section in main.sections][:-1] == [
        ([], ""),
        (["Tea"], "tea"),
        (["Tea", "Green"], "green"),
        (["Tea", "Green", "Sencha"], "sencha"),
        (["Tea", "Black"], "black"),
        (["Tea", "White"], "white"),
    ]
    assert main.sections[-1].anchor != "tea"


@pytest.mark.parametrize(
    "markup, expected",
    [
        ("<pre><code class=language-py>if a:\n  b</code></pre>", "```py\nif a:\n  b\n```"),
        ("<pre><button>Copy</button><div>a</div><div> b</div></pre>", "```\na\n b\n```"),
        ("<pre> <b>a</b><br> b<button>Copy</button></pre>", "```\n a\n b\n```"),
        (
            "<table><tr><th>a<th>b<th>c<tr><td><div> </div><td><select><option>x</select><td>d",
            "| a | b | c |\n| --- | --- | --- |\n|  |  | d |",
        ),
        ("<p>size_limit a__b _c_ <code>d\\_e f_g</code>", r"size_limit a__b \_c\_ `d\_e f_g`"),
        ("<p>Run <code>a\n   b</code> <b>now</b>", "Run `a b` **now**"),
        ("<ol start=3><li>a<ul><li>b</ul><li>c</ol>", "3. a\n   - b\n4. c"),
        (
            "<table><tr><th>a<th>b<tr><td rowspan=2>c<td>d|e<tr><td>f</table>",
            "| a | b |\n| --- | --- |\n| c | d\\|e |\n|  | f |",
        ),
        (
            '<a href="c">c</a> <a href="javascript:go()">j</a> <img src=/i alt=i><img src=data:,>.',
            "[c](http://example.org/a/c) j ![i](http://example.org/i).",
        ),
        (
            "<p>&lt;script>go()<table><td><table><td onclick=go()>cell</table></table>",
            "\\<script>go()\n\n| cell |\n| --- |",
        ),
    ],
)
def test_markdown(markup, expected):
    assert extract(markup).markdown == expected


@pytest.mark.parametrize(
    "layout",
    [
        '<main>Loading...</main><div hidden id="S:0">{}</div>',
        '<main><!--$?--><template id="B:0"></template><p>Loading...</p><!--/$--></main>'
        '<div hidden id="S:0">{}</div>',
        '<div><!--$?--><template id="B:0"></template>Loading...<!--/$--></div>'
        '<div hidden id="S:0"><template id="P:1"></template></div><div hidden id="S:1">{}</div>',
        "<main>Loading...</main><template id=part>{}</template>",
        "<div id=app>Loading...</div><div hidden>{}</div>",
        "<div style='display: none'>{}</div>",
        "<div id=app></div><noscript>{}</noscript>",
        "<my-page><template shadowrootmode=open>{}</template></my-page>",
        "<div hidden><main>{}</main></div>",
    ],
)
@ANY_LENGTH
def test_content_that_waits_for_a_script(layout, text):
    main = extract(f"<nav>{MENU}</nav>" + layout.format(f"<h1>Tea</h1>{text}"))
    assert main.text.splitlines() == ["Tea", *re.findall("<p>(.*?)</p>", text)]


@pytest.mark.parametrize(
    "folded",
    [
        "<div role=tabpanel>{question}</div><div role=tabpanel hidden>{answer}</div>",
        "<p>{question}<div role=tabpanel class=hidden style='display:none'>{answer}</div>",
        "<h2><button>{question}</button></h2><div hidden=until-found>{answer}</div>",
        "<h2><button aria-controls=a>{question}</button></h2><p id=a hidden>{answer}</p>",
        "<button aria-controls=a aria-expanded=false>{question}</button><p id=a hidden>{answer}",
        "<details><summary>{question}</summary>{answer}</details>",
    ],
)
@ANY_LENGTH
def test_tabs_and_accordions_are_content(folded, text):
    folded = folded.format(question="Is it free?", answer="Yes, always.")
    main = extract(f"<main><h1>Tea</h1>{text}<p hidden>Sent!</p>{folded}</main>")
    assert main.text.endswith("minutes.\nIs it free?\nYes, always.")
    assert ("## Is it free?" in main.markdown) == ("<h2>" in folded)
    assert main.aside == ["Sent!"]


@pytest.mark.parametrize(
    "control",
    [
        "<span class=mw-editsection>[<a href=/edit>edit</a>]</span>",
        "<a class=headerlink href=#s>¶</a>",
        "<a class=anchor href=#s aria-hidden=true>Permalink</a>",
        "<a href=#s><span class=sr-only>Section titled Schedule</span></a>",
    ],
)
@ANY_LENGTH
def test_a_wikis_controls_are_not_content(control, text):
    main = extract(f"""
        <title>Backups - Wiki</title><div role=main><div>backups</div><h1>Backups</h1>
        <div id=siteSub>From Wiki</div><a class=mw-jump-link href=#nav>Jump to navigation</a>
        <h2 id=s>Schedule{control}</h2>{text}
        <div class=printfooter>Retrieved from "<a href=/b>b</a>"</div>
        <div class=docInfo>Last modified: 2026/01/02</div></div>""")
    assert main.markdown.split("\n\n") == [
        *("# Backups", "## Schedule"),
        *re.findall("<p>(.*?)</p>", text),
    ]


def test_selectors_for_all_hosts_or_one():
    markup = "<main>Main</main><p id=a>A <i>ad</i> <u>tip</u></p><nav id=b><a href=/>B</a></nav>"
    settings = {
        "parser.content.selector": "#a",
        "parser.content.selector.Other.example": "#b",
        "parser.content.selector.third.example": "#absent",
        "parser.content.exclude": "i",
        "parser.content.exclude.example.org": "u",
    }
    main = extract(markup, settings, template=["A"])
    assert (main.text, main.aside) == ("A", ["Main"])
    assert set(left_out(main)) == {
        *(("ad", "parser.content.exclude"), ("tip", "parser.content.exclude")),
        ("B", "menu"),
    }
    assert extract(markup, settings, host="any.example").text == "A tip"
    assert extract(markup, settings, host="other.example:8080").text == "B"
    assert extract(markup, settings, host="third.example").text == "Main"


def test_only_the_hosts_own_selectors_change_its_rules():
    plain = HtmlExtractor(Settings.of({}))
    changed = HtmlExtractor(Settings.of({"parser.content.exclude.a.example": "i"}))
    assert plain.rules_for("a.example") != changed.rules_for("a.example")
    assert plain.rules_for("b.example") == changed.rules_for("b.example")


@pytest.mark.parametrize("name", ["parser.content.selector", "parser.content.exclude.example.org"])
def test_a_wrong_selector_is_named(name):
    with pytest.raises(ConfigError, match=rf"{name} is 'p\['"):
        HtmlExtractor(Settings.of({name: "p["}))


@pytest.mark.parametrize(
    "data",
    ["{", "null", '[[{"@type": ["A"], "text": {"name": 1}}]]', '{"text": "&#' + "9" * 5000 + '"}'],
    ids=["broken", "null", "nested", "huge-reference"],
)
def test_odd_linked_data_does_no_harm(data):
    assert extract(f"<script type=application/ld+json>{data}</script><p>{PROSE}").text == PROSE


def test_the_guess_can_be_turned_off():
    main = extract(f"<nav>{MENU}</nav><p>Tea<footer>Legal", {"parser.content.guess": "false"})
    assert main.text == "Home Shop\nTea\nLegal"


@pytest.mark.parametrize(
    "marked, reason",
    [
        ("<span data-pagefind-ignore>no</span>", "data-pagefind-ignore"),
        ("<span class='x robots-nocontent'>no</span>", "robots-nocontent"),
        ("<!--googleoff: index--><b>no</b><!--googleon: index-->", "googleoff"),
        ("<!-- googleoff: all -->no<!-- googleon: all -->", "googleoff"),
    ],
)
def test_what_the_page_marks_is_left_out(marked, reason):
    main = extract(f"<p>Tea {marked} time")
    assert (main.markdown, main.aside, left_out(main)) == ("Tea time", [], [("no", reason)])


def test_the_page_may_name_its_content():
    main = extract(f"<main>{PROSE}</main><footer data-pagefind-body>Tea</footer>")
    assert (main.text, main.aside) == ("Tea", [PROSE])


@pytest.mark.parametrize(
    "markup, headers, expected",
    [
        ("<p>One<p><i data-nosnippet>Two</i>", [], ["One"]),
        ("<body><!--googleoff: snippet--><p>One<!--googleon: snippet--><p>Two", [], ["Two"]),
        ("<meta name=robots content=nosnippet><p>One<p>Two", [], []),
        ("<meta name=testbot content=nosnippet><p>One<p>Two", [], []),
        ("<p>One<p>Two", [("X-Robots-Tag", "noarchive, nosnippet")], []),
        ("<p>One<p>Two", [("X-Robots-Tag", "otherbot: nosnippet")], ["One", "Two"]),
    ],
)
def test_nosnippet_text_is_content_but_not_quoted(markup, headers, expected):
    main = extract(markup, headers=headers)
    assert (main.text, quotable(main)) == ("One\nTwo", expected)


TAGS = [
    *("div", "p", "h1", "h2", "ul", "li", "table", "tr", "td", "th", "pre", "blockquote", "br"),
    *("main", "article", "nav", "aside", "footer", "button", "details", "span", "b", "code"),
    *("a href=/x", "a href=#x", "div hidden", "div class=sidebar", "div hidden id=S:1"),
    *("i data-nosnippet", "p data-pagefind-body", "div data-pagefind-ignore"),
]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_every_word_is_in_one_place(seed):
    rng = random.Random(seed)
    for _ in range(30):
        pieces, words = [], []
        for _ in range(rng.choice([3, 20, 100])):
            new = [f"w{len(words) + n}x" for n in range(rng.choice([1, 2, 20]))]
            words += new
            tag = rng.choice(TAGS)
            pieces += [rng.choice([f"<{tag}>", f"</{tag.split()[0]}>"]), *new]
        markup = " ".join(pieces)
        main = extract(markup, template=rng.sample(words, len(words) // 2))
        everything = " ".join([main.text, *main.aside, *(part.text for part in main.left_out)])
        assert sorted(re.findall(r"w\d+x", everything)) == sorted(words), markup
        shown = re.findall(r"w\d+x", main.markdown)
        assert sorted(shown) == sorted(re.findall(r"w\d+x", main.text)), markup


@pytest.mark.slow
@pytest.mark.parametrize(
    "piece",
    [
        *("<div>a b", "<nav>a b", "<div hidden>a b", "<ul><li>a b", "<table><td>a b", "<p>a b"),
        *("<h2 id=a>a b</h2>", "a b<br>", "<tr><td>a<td>b", "<a href=#a><h1><div>a b"),
        *("<div class=robots-nocontent>a b", "<p hidden id=S:1>a b", "<h2></h2><h2>a</h2>"),
        "<i></i><sup></sup>",
    ],
)
def test_time_is_linear_in_deep_or_long_markup(piece, request):
    # One collection of all that earlier tests left in memory takes longer than the extraction.
    gc.freeze()
    request.addfinalizer(gc.unfreeze)

    def seconds(count):
        started = time.process_time()
        extract("<table>" * piece.startswith("<tr") + piece * count)
        return time.process_time() - started

    # Eight times the markup would take 64 times as long if time were quadratic.
    assert seconds(4000) < 24 * seconds(500)
