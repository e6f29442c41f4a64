import pytest

from nutchpy.model.content import ParseError
from tests.plugins.parsers.support import SITE, parse, targets, words

RSS = """<?xml version="1.0"?><rss version="2.0"><channel><title>News</title><link>/home</link>
<item><title>One</title><link>one.html</link>
<description>&lt;p>First &lt;b>it&lt;/b>em</description></item>
<item><link>http://example.org/n?id=2&amp;v=1</link></item>
<item><guid>http://example.org/three</guid></item>
<item><guid isPermaLink="false">item-4</guid></item>
<item><link> <![CDATA[/five?a=1&b=2]]> </link></item>
</channel></rss>"""
ITEMS = ["/news/one.html", "/n?id=2&v=1", "/three", "/five?a=1&b=2"]
BOMB = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
BOMB = f'<!DOCTYPE a [<!ENTITY e0 "lol">{BOMB}]>'


@pytest.mark.parametrize("kind", ["application/rss+xml", "text/xml", "text/html", "text/plain", ""])
def test_rss_items_are_the_outlinks_whatever_the_header_says(kind):
    parsed = parse(RSS, kind, "/news/feed.xml")
    assert (parsed.title, words(parsed)) == ("News", "News One First item")
    assert targets(parsed) == ITEMS
    assert parsed.outlinks[0][1] == "One"


@pytest.mark.parametrize(
    ("old", "new"),
    [('"2.0"', '"0.91"'), ("News", "News&nbsp;& more"), ("</channel></rss>", ""), ("<?", "\n<?")],
)
def test_old_and_broken_feeds_give_the_same_items(old, new):
    assert targets(parse(RSS.replace(old, new), "text/xml", "/news/feed.xml")) == ITEMS


def test_atom():
    atom = """<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/blog/"><title>Log</title>
    <updated>2024-03-05T10:00:00Z</updated><link rel="self" href="feed"/>
    <entry xml:base="2024/"><title>Größe</title><link rel="edit" href="e"/><link href="a"/></entry>
    </feed>"""
    declared = '<?xml version="1.0" encoding="iso-8859-1"?>' + atom
    parsed = parse(declared.encode("latin-1"), "application/atom+xml")
    assert parsed.outlinks == [(f"{SITE}/blog/2024/a", "Größe")]
    assert parsed.metadata["date"] == ["2024-03-05T10:00:00+00:00"]


def test_rss_1():
    rdf = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
    xmlns="http://purl.org/rss/1.0/"><channel><title>T</title></channel>
    <item><title>One</title><link>/one</link></item></rdf:RDF>"""
    assert parse(rdf, "application/rdf+xml").outlinks == [(f"{SITE}/one", "One")]


def test_other_xml():
    xml = """<!DOCTYPE b [<!ENTITY port "Harbour">]><b xmlns:x="http://www.w3.org/1999/xlink">
    <title>&port;</title><author>Office</author><date>2024-03-05</date><!-- no -->
    <see x:href="/next">on</see><loc>http://example.org/loc</loc></b>"""
    parsed = parse(xml, "application/docbook+xml")
    assert words(parsed) == "Harbour Office 2024-03-05 on http://example.org/loc"
    assert (parsed.title, targets(parsed)) == ("Harbour", ["/next", "/loc"])
    assert (parsed.metadata["author"], parsed.metadata["date"]) == (["Office"], ["2024-03-05"])


@pytest.mark.parametrize("xml", [f"{BOMB}<a>&e10;</a>", "<a>" * 400_000], ids=["entities", "depth"])
def test_xml_bombs_are_refused(xml):
    with pytest.raises(ParseError, match="XML refused"):
        parse(xml, "application/xml")


def test_a_feed_does_not_expand_an_entity_bomb():
    feed = f'{BOMB}<rss version="2.0"><channel><title>&e10;</title></channel></rss>'
    assert "lol" not in parse(feed, "application/rss+xml").text


@pytest.mark.parametrize(
    "body", ["<a>x &s;</a>", '<rss version="2.0"><channel><title>x &s;</title></channel></rss>']
)
def test_entities_read_no_files(tmp_path, body):
    (tmp_path / "note").write_text("private")
    doctype = f'<!DOCTYPE a [<!ENTITY s SYSTEM "{(tmp_path / "note").as_uri()}">]>'
    text = parse(doctype + body, "application/xml").text
    assert text.startswith("x") and "private" not in text
