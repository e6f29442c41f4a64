import ada_url
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutchpy.model.content import Parse
from nutchpy.plugins.parsers.links import add_links
from tests.plugins.parsers.support import SITE, parse, targets
from tests.support.web import links


@pytest.mark.parametrize(
    ("href", "target"),
    [
        ("?page=2", "/dir/list;v=2?page=2"),
        ("item", "/dir/item"),
        ("../../up", "/up"),
        ("//example.net/x", "http://example.net/x"),
        ("#top", "/dir/list;v=2?page=1#top"),
        ("", "/dir/list;v=2?page=1"),
        (" \n /a\n/b.html\t", "/a/b.html"),
        ("\\a\\b", "/a/b"),
        ("http:item", "/dir/item"),
        ("HTTP://Bücher.example:80/ü", "http://xn--bcher-kva.example/%C3%BC"),
        ("/q?a=1&amp;b=2", "/q?a=1&b=2"),
        ("/q?a=1&#38;c=4", "/q?a=1&c=4"),
        ("/q?a=1&copy=2&reg=3", "/q?a=1&copy=2&reg=3"),
    ],
)
def test_resolution(href, target):
    assert targets(parse(f'<a href="{href}">x</a>', path="/dir/list;v=2?page=1")) == [target]


PIECES = ["/", ".", "..", "%2e", "a", "b.html", "?", "#", ":", "80", "http://", "~", " ", "é", "@"]


@given(
    st.sampled_from(["http://h/a/b?q#f", "https://u:p@h:81/", "file:///a/b", "mailto:a@b"]),
    st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), max_size=20),
)
def test_the_cached_shortcut_agrees_with_the_url_standard(base, hrefs):
    expected = []
    for href in hrefs:
        try:
            expected.append((ada_url.join_url(base, href), ""))
        except ValueError:
            continue
    parsed = Parse()
    add_links(parsed, base, [(href, "") for href in hrefs])
    assert parsed.outlinks == expected
    assert len(parsed.skipped_links) == len(hrefs) - len(expected)


def test_bad_links_are_skipped_with_a_reason_and_lose_nothing():
    bad = ["http://[oops/x", " JavaScript:void(0)", "data:text/plain," + "x" * 999]
    parsed = parse(links("/one", *bad, "/two", "/one") + "<a href=/empty></a><a name=n>n</a>")
    assert targets(parsed) == ["/one", "/two", "/one"]
    assert parsed.skipped_links == [
        ("http://[oops/x", "malformed link"),
        ("JavaScript:void(0)", "script or data link"),
        (bad[2][:200], "script or data link"),
        (f"{SITE}/empty", "empty link"),
    ]


@pytest.mark.parametrize(
    ("base", "target"),
    [
        ('<base href="../lib/">', "/a/lib/x.html"),
        ('<base href="//example.net/m/">', "http://example.net/m/x.html"),
        ("<base target=_top><base href=/1/><base href=/2/>", "/1/x.html"),
        ('<base href=""><base href=/2/>', "/a/b/x.html"),
        ('<base href="http://[oops/">', "/a/b/x.html"),
        ('<base href="javascript:x">', "/a/b/x.html"),
        ("<template><base href=/t/></template><svg><base href=/s/ /></svg>", "/a/b/x.html"),
    ],
)
def test_base_applies_wherever_it_stands(base, target):
    link = links("x.html")
    assert targets(parse(base + link, path="/a/b/page.html")) == [target]
    assert targets(parse(link + base, path="/a/b/page.html")) == [target]


EMBEDS = """<link rel=stylesheet href=/link><script src=/script>var x</script>
<img src=/img alt="Image alt"><iframe src=/iframe>no frames</iframe>
<map><area href=/area alt="Area alt"></map><video><source src=/source></video>
<form action=/get></form><form action=/post method=POST></form>
<a href=/a><img src=/logo alt=Logo></a>"""


def test_embedded_things_are_outlinks_in_document_order():
    parsed = parse(EMBEDS)
    assert list(zip(targets(parsed), dict(parsed.outlinks).values(), strict=True)) == [
        ("/link", ""),
        ("/script", ""),
        ("/img", "Image alt"),
        ("/iframe", ""),
        ("/area", "Area alt"),
        ("/source", ""),
        ("/a", "Logo"),
        ("/logo", "Logo"),
    ]


def test_the_tags_can_be_chosen():
    settings = {
        "parser.html.form.use_action": "true",
        "parser.html.outlinks.ignore_tags": "IMG, script,link,source",
    }
    assert targets(parse(EMBEDS, settings=settings)) == ["/iframe", "/area", "/get", "/a"]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<!-- <a href=/x>o</a> --><script>s='<a href=/x>j</a>'</script>", []),
        ("<textarea><a href=/x>t</a></textarea><title><a href=/x>t</a></title>", []),
        ("<template><a href=/x>t</a><template><img src=/y></template></template>", []),
        ("<div><template shadowrootmode=open><a href=/x>t</a></template></div>", ["/x"]),
        ("<noscript><a href=/x>n</a></noscript>", ["/x"]),
        ("<svg><a xlink:href=/x><text>s</text></a><a href=/y><circle/></a></svg>", ["/x", "/y"]),
        ("<frameset><frame src=/x><frame src=/y></frameset>", ["/x", "/y"]),
        ("</body></html><A HREF=/x href=/y>late", ["/x"]),
        ("<div>" * 3000 + "<a href=/x>deep</a>", ["/x"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_only_what_a_browser_shows_gives_links(markup, expected):
    assert targets(parse(markup)) == expected


@pytest.mark.parametrize(
    ("inner", "anchor"),
    [
        ("see <em>all</em> prices", "see all prices"),
        ("  Site\n <b>C</b>  too ", "Site C too"),
        ("<h2>One</h2><p>two</p>", "One two"),
        ("Fahr&shy;plan&nbsp;<script>x</script>1", "Fahrplan 1"),
        (" <img alt=A> <img alt=B> ", "A B"),
        ("text<img alt=A>", "text"),
    ],
)
def test_anchors(inner, anchor):
    assert parse(f"<a href=/p>{inner}</a>").outlinks == [(f"{SITE}/p", anchor)]


@pytest.mark.parametrize("rel", ["nofollow", "noopener NOFOLLOW", "ugc\tnofollow", "a,nofollow"])
def test_rel_nofollow(rel):
    parsed = parse(f'<a rel="{rel}" href=/no>x</a><a rel="not-nofollow" href=/yes>y</a>')
    assert targets(parsed) == ["/yes"]
    assert parsed.skipped_links == [(f"{SITE}/no", "nofollow (rel)")]


@pytest.mark.parametrize(
    ("value", "seconds", "target"),
    [
        ("0; URL='/next'", 0, "/next"),
        ("5;url=next", 5, "/base/next"),
        (" 3.7 , Url = &quot;/a b&quot; junk", 3, "/a%20b"),
        ("0 /next", 0, "/next"),
        (".5;urlx", 0, "/base/urlx"),
        ("0; url='/open", 0, "/open"),
        ("9" * 5000 + ";/far", 999_999_999, "/far"),
        ("600; url=/live", 0, None),
        ("600; url=/live#now", 0, None),
        ("600", 0, None),
        ("url=/next", 0, None),
        ("5x; url=/next", 0, None),
        ("0; url=javascript:go()", 0, None),
        ("0; url=file:///srv/page.html", 0, None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_meta_refresh(value, seconds, target):
    markup = f'<base href=/base/><meta http-equiv="Refresh" content="{value}"><a href=/s>today</a>'
    parsed = parse(markup, path="/live")
    assert (parsed.refresh_url, parsed.refresh_seconds) == (target and SITE + target, seconds)
    assert (parsed.text, targets(parsed)) == ("today", ["/s"])


def test_the_refresh_header_comes_before_the_tag():
    parsed = parse("<meta http-equiv=refresh content=0;/tag>", headers=[("Refresh", "1;url=/h")])
    assert parsed.refresh_url == f"{SITE}/h"


def test_addresses_in_plain_text_are_links():
    text = "See http://example.org/a. Or (https://example.net/b), <http://example.org/c_(d)>"
    assert targets(parse(text, "text/plain")) == ["/a", "https://example.net/b", "/c_(d)"]
