import gzip
import shutil
from pathlib import Path

import pytest

from nutchpy.model.content import ParseError
from tests.plugins.parsers import builders
from tests.plugins.parsers.builders import GUIDE
from tests.plugins.parsers.support import parse, words

JACKET = "waterproof jacket size guide red blue"
# Our own few lines, saved by LibreOffice: no Python library writes this format.
DOC = gzip.decompress((Path(__file__).parent / "data/jacket.doc.gz").read_bytes())
DOCUMENTS = {
    "docx": (builders.docx, JACKET),
    "pptx": (builders.pptx, JACKET),
    "odt": (builders.odf, JACKET),
    "ods": (lambda: builders.odf("spreadsheet"), JACKET),
    "rtf": (builders.rtf, JACKET),
    "xlsx": (lambda: builders.xlsx("Quarterly total"), "Sheet Quarterly total 12"),
    "pdf": (lambda: builders.pdf("Harbour time-\ntable"), "Harbour timetable"),
}


def read(body, kind="application/octet-stream"):
    return parse(body, kind)


@pytest.mark.parametrize("name", DOCUMENTS)
def test_text_title_author_date_and_links(name):
    build, text = DOCUMENTS[name]
    parsed = read(build())
    assert (parsed.title, words(parsed)) == ("Größe", text)
    assert parsed.metadata["author"] == ["Office"]
    assert parsed.metadata["date"][0].startswith("2024-03-05")
    assert [url for url, _ in parsed.outlinks] == [GUIDE]


def test_a_pdf_gives_anchors_and_a_time_zone():
    parsed = read(builders.pdf("size guide\nhttp://example.org/written"))
    assert parsed.outlinks == [(GUIDE, "size guide"), ("http://example.org/written", "")]
    assert parsed.metadata["date"] == ["2024-03-05T10:00:00+01:00"]


def test_xls():
    parsed = read(builders.xls("Größe 日本"))
    assert (parsed.title, words(parsed)) == ("", "Sums Größe 日本")


def test_doc():
    parsed = read(DOC)
    assert words(parsed) == "waterproof jacket Größe 日本語 😀 size guide and second end red blue"
    assert (parsed.title, parsed.outlinks[0]) == ("Größe 日本", (GUIDE, "size guide"))


# The format of Word for DOS: a header, then the text.
OLD_DOC = b"\x31\xbe\0\0\0\xab".ljust(128, b"\0") + b"Harbour timetable\r\n"


@pytest.mark.skipif(not shutil.which("catdoc"), reason="catdoc is not installed")
def test_an_older_doc_goes_through_a_converter():
    assert "Harbour timetable" in read(OLD_DOC, "application/msword").text


def test_without_a_converter_the_message_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ParseError, match="install antiword or catdoc"):
        read(OLD_DOC, "application/msword")


def test_rtf_code_pages_and_surrogate_pairs():
    assert read(b"{\\rtf1\\ansicpg1251 \xcc\\'e8\xf0 \\u-10179?\\u-8704?}").text == "Мир 😀"


def test_a_pdf_that_any_viewer_opens_is_read():
    assert read(builders.pdf("Harbour timetable", password="")).text == "Harbour timetable"


@pytest.mark.parametrize(
    "build",
    [lambda: builders.pdf("x", "secret"), lambda: builders.odf(manifest="<encryption-data/>")],
)
def test_a_locked_document_fails_and_says_why(build):
    with pytest.raises(ParseError, match="encryption"):
        read(build())


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("pdf", "application/pdf"),
        ("docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"),
        ("odt", "application/vnd.oasis.opendocument.text"),
    ],
)
def test_a_damaged_document_fails_and_says_why(name, kind):
    with pytest.raises(ParseError, match="damaged"):
        read(DOCUMENTS[name][0]()[:200], kind)


def test_a_zip_bomb_is_refused_unopened():
    bomb = builders.zipped({"[Content_Types].xml": "", "word/document.xml": bytes(201 << 20)})
    with pytest.raises(ParseError, match="unpacks to more than 200 MiB"):
        read(bomb)


def test_other_bytes_called_word_are_not_passed_off_as_text():
    with pytest.raises(ParseError, match="damaged"):
        read(bytes(range(256)) * 4, "application/msword")
