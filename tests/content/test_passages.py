import random
from html import escape

import pytest
import turbohtml
from markdown_it import MarkdownIt

from nutchpy.content.markdown import html_as_markdown
from nutchpy.content.passages import passages
from nutchpy.model.maincontent import Block, MainContent, Section

RENDERER = MarkdownIt("commonmark").enable("table")
WORDS = [
    "tea",
    "Pot.",
    "#",
    "1.",
    "-",
    "<script>",
    "a|b",
    "`x`",
    "*",
    "&lt;",
    "茶。",
    "[y](z)",
    ">",
]


def cut(block: Block, size: int) -> list[str]:
    found = passages(MainContent([Section(["H"], "h", [block])]), size)
    return ["\n\n".join(b.markdown for b in p.blocks) if block.markdown else p.text for p in found]


def marked(html: str) -> Block:
    document = turbohtml.parse(html)
    return Block(document.text, document.to_markdown().strip())


def test_short_blocks_share_a_passage_but_sections_do_not() -> None:
    first = Section([], "", [Block("one"), Block("two", quotable=False), Block("three")])
    found = passages(MainContent([first, Section(["A"], "a", [Block("x")])]), 7)

    assert [(p.headings, p.anchor, p.text) for p in found] == [
        ([], "", "one\ntwo"),
        ([], "", "three"),
        (["A"], "a", "x"),
    ]


def test_a_heading_is_kept_when_nothing_follows_under_it() -> None:
    sections = [Section(["A"]), Section(["A", "B"]), Section(["A", "C"], "", [Block("x")])]
    found = passages(MainContent([*sections, Section(["D"])]))

    assert [(p.headings, p.text) for p in found] == [
        (["A", "B"], "B"),
        (["A", "C"], "x"),
        (["D"], "D"),
    ]


@pytest.mark.parametrize(
    ("pieces", "gap"),
    [
        (["It is here, at last.", "Use v1.2, e.g. now, or not."], " "),
        (['He said "go away."', "Then he left the room."], " "),
        (["「これは一つ目の文です。」", "次の文は、少し長いです。"], ""),
        (["यह पहला वाक्य है।", "यह दूसरा, लंबा वाक्य है।"], " "),
        (["هل هذا سؤال؟", "نعم هذا سؤال جيد."], " "),
        (["first line. Of two", "second line. Of two"], "\n"),
        (["e\u0301" * 3, "e\u0301" * 3], ""),
    ],
)
def test_long_text_is_split_at_lines_then_sentences(pieces: list[str], gap: str) -> None:
    text = gap.join(pieces)

    assert cut(Block(text), min(len(text) - 1, max(map(len, pieces)) + 1)) == pieces


def test_pieces_of_an_unquotable_block_are_unquotable() -> None:
    found = passages(MainContent([Section(blocks=[Block("No. " * 99, quotable=False)])]), 50)

    assert {block.quotable for passage in found for block in passage.blocks} == {False}


def test_pieces_of_code_are_fenced_and_those_of_a_table_have_its_header() -> None:
    code = marked("<ul><li>Run<pre class=language-py>if a:\n    b()\n    c()\nd()</pre></ul>")
    table = marked("<table><tr><th>K<tr><td>one<tr><td>two<tr><td>six</table>")

    assert cut(code, 24) == ["- Run", "```py\nif a:\n    b()\n```", "```py\n    c()\nd()\n```"]
    assert cut(table, 30) == ["| K |\n| --- |\n| one |\n| two |", "| K |\n| --- |\n| six |"]


def test_a_link_is_not_cut() -> None:
    link = "[Dr. No](http://a.example/)"

    assert cut(Block("x", f"See, please, {link} now"), 30) == ["See, please,", link, "now"]


def random_html(rng: random.Random, depth: int = 0) -> str:
    def words() -> str:
        return escape(" ".join(["w", *rng.choices(WORDS, k=rng.randrange(25)), "w"]))

    def line() -> str:
        forms = ["{}", "{}", "<b>{}</b>", "<code>{}</code>", '<a href="http://a.example/">{}</a>']
        return " ".join(rng.choice(forms).format(words()) for _ in range(rng.randint(1, 3)))

    match rng.randrange(5 if depth < 3 else 3):
        case 0:
            return f"<p>{line()}</p>"
        case 1:
            return "<pre>" + "\n  ".join(words() for _ in range(5)) + "</pre>"
        case 2:
            return "<table>" + "".join(f"<tr><td>{words()}<td>w" for _ in range(4)) + "</table>"
        case 3:
            return f"<blockquote>{random_html(rng, depth + 1)}</blockquote>"
        case _:
            items = (f"<li><p>{words()}</p>{random_html(rng, depth + 1)}" for _ in range(2))
            return f"<ul>{''.join(items)}</ul>"


@pytest.mark.parametrize("seed", range(4))
def test_passages_are_bounded_lose_nothing_and_make_no_markup(seed: int) -> None:
    rng = random.Random(seed)
    for _ in range(25):
        block, size = marked(random_html(rng)), rng.choice([1, 5, 40, 100, 300])
        texts, pieces = cut(Block(block.text), size), cut(block, size)

        assert all(0 < len(piece) <= size for piece in texts + pieces)
        assert "".join("".join(texts).split()) == "".join(block.text.split())
        if size >= 40:
            shown = turbohtml.parse("".join(map(RENDERER.render, pieces)))
            assert not shown.select("script, h1, ol, a:not([href^=http])")
            remaining = iter(shown.text)
            assert all(character in remaining for character in "".join(block.text.split()))


def random_inline(rng: random.Random, tags: tuple[str, ...] = ("b", "i", "a", "code")) -> str:
    words = ["<img src=x>", "2 * 3", "`", "]", "[y](z)", "\\", "**", "#", "!", "tea in a pot."]
    parts = []
    for _ in range(rng.randint(1, 4)):
        if tags and rng.random() < 0.5:
            tag = rng.choice(tags)
            inner = random_inline(rng, () if tag == "code" else tuple(t for t in tags if t != tag))
            parts.append(f"<{tag} href='http://a.example/?`'>{inner}</{tag}>")
        else:
            parts.append(escape(rng.choice(words)))
    return rng.choice(["", " ", " "]).join(parts)


@pytest.mark.parametrize("seed", range(4))
def test_code_inside_emphasis_and_links_stays_text_when_split(seed: int) -> None:
    rng = random.Random(seed)
    for _ in range(100):
        markdown = html_as_markdown(f"<p>{random_inline(rng)}")
        whole = turbohtml.parse(RENDERER.render(markdown))
        pieces = cut(Block("x", markdown), rng.choice([20, 40, 80]))
        shown = turbohtml.parse("".join(map(RENDERER.render, pieces)))

        assert not shown.select("img, h1, a:not([href^=http])"), markdown
        remaining = iter(shown.text)
        assert all(character in remaining for character in "".join(whole.text.split())), markdown


@pytest.mark.parametrize("html", ["<p>Like this:", "<table><tr><th>limit<th>Default: 5</table>"])
def test_a_block_that_introduces_the_next_goes_into_its_chunk(html: str) -> None:
    before, lead, after = marked("a" * 50), marked(html), marked("b" * 50)
    main, both = MainContent([Section(blocks=[before, lead, after])]), 52 + len(lead.markdown)
    assert [p.blocks for p in passages(main, both)] == [[before], [lead, after]]
    after.markdown += "b"
    assert [p.blocks for p in passages(main, both)] == [[before, lead], [after]]
