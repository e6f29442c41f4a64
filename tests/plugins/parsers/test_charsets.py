import pytest

from nutchpy.errors import ConfigError
from tests.plugins.parsers.support import parse, parsers, targets

POLISH = (
    b"<meta http-equiv='Content-Type' content='text/html; charset=iso-8859-2'>"
    b"<title>\xa3\xf3d\xbc</title>"
)
LATE = b"<!doctype html><head><!--%s--><meta charset=windows-1251><title>\xcc\xe8\xf0</title>"
JAPANESE = "東京の図書館は月曜日に休みます"
DEFAULT = "parser.character.encoding.default"


@pytest.mark.parametrize(
    ("label", "body", "title"),
    [
        ("iso-8859-1", b"\xef\xbb\xbf<title>Gr\xc3\xb6\xc3\x9fe</title>", "Größe"),
        ("utf-8", "<title>Größe</title>".encode("utf-16"), "Größe"),
        (None, "\ufeff<title>Größe</title>".encode("utf-16-be"), "Größe"),
        ("iso-8859-1", b"<title>\x935\x80\x94</title>", "“5€”"),
        ("gb2312", b"<title>\xe9\x46</title>", "镕"),
        ("euc-kr", "<title>똠방</title>".encode("cp949"), "똠방"),
        ('"Shift_JIS"', "<title>①髙</title>".encode("cp932"), "①髙"),
        ("euc-jp", b"<title>\xad\xa1</title>", "①"),
        ("no-such-set", POLISH, "Łódź"),
        ("", POLISH, "Łódź"),
        ("utf-7", POLISH, "Łódź"),
        ("utf-8", "<meta charset=koi8-r><title>Мир</title>".encode(), "Мир"),
        (None, LATE % (b"x" * 3000), "Мир"),
        (None, LATE % (b"x" * 50_000), "Мир"),
        (None, LATE % b"<meta charset=utf-8>", "Мир"),
        (None, "<meta charset=utf-16><title>Größe</title>".encode(), "Größe"),
        (None, '<?xml version="1.0" encoding="koi8-r"?><title>Мир'.encode("koi8-r"), "Мир"),
        (None, "<title>Größe</title>".encode(), "Größe"),
        (None, b"<title>Caf\xe9 \x93cr\xe8me\x94</title>", "Café “crème”"),
        (None, f"<title>{JAPANESE}</title>".encode("shift_jis"), JAPANESE),
        ("utf-8", b"<title>a\xed\xa0\x80b&#xD800;</title>", "a\ufffd\ufffd\ufffdb\ufffd"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_bytes_are_read_as_a_browser_reads_them(label, body, title):
    parsed = parse(body, "text/html" if label is None else f"text/html; charset={label}")
    assert (parsed.title, parsed.text) == (title, title)


@pytest.mark.parametrize(
    ("label", "name"),
    [("UTF-8", "utf-8"), ("latin1", "windows-1252"), ("sjis", "shift_jis"), ("EUC-JP", "euc-jp")],
)
def test_the_charset_is_recorded_under_its_web_name(label, name):
    metadata = parse("x", f"text/html; charset={label}").metadata
    assert metadata["CharEncodingForConversion"] == metadata["OriginalCharEncoding"] == [name]


def test_undeclared_utf8_survives_a_cut_inside_a_character():
    body = f"<p>{JAPANESE}".encode()[:-1]
    assert parse(body, "text/html", truncated=True).text.startswith(JAPANESE[:-1])


def test_the_default_charset_applies_only_where_none_is_declared():
    settings = {DEFAULT: "koi8-r"}
    assert parse(b"<title>\xed", "text/html", settings=settings).title == "М"
    assert parse(POLISH, "text/html", settings=settings).title == "Łódź"


def test_an_unknown_default_charset_is_refused():
    with pytest.raises(ConfigError, match=f"{DEFAULT} is 'klingon'"):
        parsers({DEFAULT: "klingon"})


def test_a_query_is_escaped_in_the_charset_of_the_page():
    parsed = parse(b"<a href='/\xe9?q=\xe9&#26481;#\xe9'>x</a>", "text/html; charset=latin1")
    assert targets(parsed) == ["/%C3%A9?q=%E9%26%2326481%3B#%C3%A9"]


@pytest.mark.parametrize(("codec", "label"), [("utf-16", ""), ("utf-8", ""), ("cp1252", "latin1")])
def test_plain_text(codec, label):
    body = "Größe  5\r\n\r\n<b>x</b>".encode(codec)
    assert parse(body, f"text/plain; charset={label}").text == "Größe 5\n<b>x</b>"
