"""PDF, read by PDFium, the engine of Chromium's viewer."""

import ctypes
import logging
import re
from collections.abc import Iterator
from contextlib import closing
from email.message import Message
from urllib.parse import unquote, urlsplit

import pypdfium2
from pypdfium2 import raw

from nutchpy.config.settings import Settings
from nutchpy.model.content import Content, Parse, ParseError, header
from nutchpy.plugins.parsers import media
from nutchpy.plugins.parsers.documents import ENCRYPTED
from nutchpy.plugins.parsers.documents.pdftext import filled_in, heading, page_text
from nutchpy.plugins.parsers.links import add_links, written_links
from nutchpy.plugins.parsers.properties import describe, one_line, tidy, valid_text

_DATE = re.compile(r"(?:D:)?(\d{8})(?:(\d{4}(?:\d\d)?)(Z|[+-]\d\d)?'?(\d\d)?)?")
# Control characters, the soft hyphen, and PDFium's marks for a hyphen at the end of a line.
_UNSEEN = re.compile("[\0-\x08\x0e-\x1b\x7f\xad\ufeff\ufffe\uffff]")
# What programs write where the author gave no title: a stock phrase, or their own file's name.
_NO_TITLE = re.compile(
    r"""[\W_]* (untitled(\ (document|presentation|spreadsheet|design))? | no\ title | title
        | unknown | unnamed | anonymous | unspecified | none | null | about:blank
        | sans\ (titre|nom) | unbenannt | ohne\ titel | sin\ título | sem\ título | senza\ titolo
        | naamloos | без\ (названия|имени) | 無題 | 无标题 | 未命名 | 제목\ 없음
        | (powerpoint\ )?presentation | (scanned\ )?do[ck]ument | slide | layout | book | scan
        )? [\W_]* \d{0,3}
    | microsoft\ (word|powerpoint|excel)\ -\ .* | \S+\.(html?|txt|md)
    | .*\.(docx?|xlsx?|pptx?|od[tsp]|rtf|pdf|dvi|tex|e?ps|indd|qx[dp]|cdr|tiff?|jpe?g|png|tmp)""",
    re.IGNORECASE | re.VERBOSE,
)
_LONGEST_TITLE = 1000

# It advises another build of PDFium for each XFA form, though their plain fields are read.
logging.getLogger("pypdfium2").setLevel(logging.ERROR)


class PdfParser:
    media_types = media.TAKEN_BY["parse-pdf"]

    def __init__(self, settings: Settings) -> None:
        pass

    def parse(self, content: Content) -> Parse:
        try:
            with pypdfium2.PdfDocument(content.body) as document:
                return _read(document, content)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise ParseError(ENCRYPTED) from None
            raise ParseError(f"damaged PDF: {error}") from None


def _read(document: pypdfium2.PdfDocument, content: Content) -> Parse:
    pages: list[str] = []
    links: list[tuple[str, str]] = []
    parse, length = Parse(title=_property(document, "Title")), 0
    if _NO_TITLE.fullmatch(parse.title[:_LONGEST_TITLE]):
        parse.title = ""
    document.init_forms()
    for page in document:
        with closing(page), closing(page.get_textpage()) as text:
            parse.page_starts.append(length)
            if words := _clean("\n".join([page_text(text), *filled_in(page)])):
                if not pages and not parse.title:
                    parse.title = one_line(_clean(heading(text)))
                pages.append(words)
                length += len(words) + 1
            links += _links(document, page, text)
    parse.title, parse.text = parse.title or _file_name(content), "\n".join(pages)
    when = _property(document, "CreationDate") or _property(document, "ModDate")
    describe(parse, _property(document, "Author"), _iso_basic(when))
    # Viewers also link addresses in the text. An address that wraps is cut at the line's end.
    known = "\n".join(href for href, _ in links)
    links += [link for link in dict.fromkeys(written_links(parse.text)) if link[0] not in known]
    add_links(parse, content.url, links)
    return parse


def _clean(text: str) -> str:
    """Nothing may change its length later, or the pages' starts would be wrong."""
    return tidy(valid_text(_UNSEEN.sub("", text)))


def _file_name(content: Content) -> str:
    message = Message()
    message["content-disposition"] = header(content.headers, "content-disposition") or ""
    name = message.get_filename() or urlsplit(content.url).path.rstrip("/")
    return one_line(_clean(unquote(name.rpartition("/")[2])))


def _property(document: pypdfium2.PdfDocument, name: str) -> str:
    try:
        return one_line(_clean(document.get_metadata_value(name)))
    except UnicodeDecodeError:
        return ""


def _iso_basic(when: str) -> str | None:
    if not (parts := _DATE.match(when)):
        return None
    day, time, zone, zone_minutes = parts.groups("")
    return f"{day}T{time}{zone}{zone_minutes if len(zone) > 1 else ''}" if time else day


def _links(
    document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage
) -> Iterator[tuple[str, str]]:
    """The target of each link annotation, and the words under it."""
    position, link, box = ctypes.c_int(0), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if not action or raw.FPDFAction_GetType(action) != raw.PDFACTION_URI:
            continue
        size = raw.FPDFAction_GetURIPath(document, action, None, 0)
        target = ctypes.create_string_buffer(size)
        raw.FPDFAction_GetURIPath(document, action, target, size)
        raw.FPDFLink_GetAnnotRect(link, box)
        bottom, top = sorted((box.bottom, box.top))
        anchor = text.get_text_bounded(box.left, bottom, box.right, top)
        yield target.value.decode(errors="replace"), one_line(_clean(anchor))
