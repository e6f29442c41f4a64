import pytest

from nutchpy.plugins.parsers.html.markdown import page_as_markdown

PROSE = "Loose tea steeps best just off the boil, in a warm pot, for three minutes."
MENU = "<a href=/>Home</a> <a href=/shop>Shop</a>"


def markdown(markup):
    return page_as_markdown(markup, "text/html", "http://example.org/a/b", "utf-8")


@pytest.mark.parametrize(
    "layout",
    [
        "<div>{menu}</div><main><nav>{menu}</nav>{content}</main><div>Legal</div>",
        "<div>{menu}</div><article><header>{heading}</header>{prose}</article>",
        "<header>{menu}</header>{content}<aside>Ad</aside><footer>Legal</footer>",
        "<div class=sidebar>{menu}</div><div>{content}</div><div id=footer>Legal</div>",
        "<div>{menu}</div><div>{content}</div>",
        "<div class=menu>{content}</div>",
        "<title>Tea</title><nav>{menu}</nav>{prose}",
    ],
)
def test_navigation_is_left_out(layout):
    parts = {"menu": MENU, "heading": "<h1>Tea</h1>", "prose": f"<p>{PROSE}</p>"}
    markup = layout.format(content=parts["heading"] + parts["prose"], **parts)
    assert markdown(markup) == f"# Tea\n\n{PROSE}"


def test_links_are_absolute_and_run_nothing():
    markup = '<a href="c">c</a> <a href="javascript:go()">j</a> <img src=/i alt=i><img src=data:,>'
    assert markdown(markup) == "[c](http://example.org/a/c) j ![i](http://example.org/i)"


def test_crawled_markup_stays_text():
    nested = "<table><td><table><td onclick=go()>cell</table></table>"
    assert markdown("<p>&lt;script>go()" + nested) == "\\<script>go()\n\n| cell |\n| --- |"


def test_an_index_page_keeps_its_links():
    entries = "<li><a href=/x>An entry</a>\n" * 50
    assert markdown(f"<div><p>{PROSE}</div><div><ul>{entries}</div>").count("An entry") == 50
