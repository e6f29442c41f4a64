"""PDF, read by PDFium, the engine of Chromium's viewer."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from nutchpy.config.settings import Settings
from nutchpy.model.content import Content, Parse, ParseError
from nutchpy.plugins.parsers import media
from nutchpy.plugins.parsers.documents import ENCRYPTED
from nutchpy.plugins.parsers.links import add_links, written_links
from nutchpy.plugins.parsers.properties import describe, one_line, tidy

_DATE = re.compile(r"(?:D:)?(\d{8})(?:(\d{4}(?:\d\d)?)(Z|[+-]\d\d)?'?(\d\d)?)?")
# PDFium's marks for a hyphen at the end of a line, and the soft hyphen.
_HYPHENATION = re.compile("[\x02\ufffe\xad]")


class PdfParser:
    media_types = media.TAKEN_BY["parse-pdf"]

    def __init__(self, settings: Settings) -> None:
        pass

    def parse(self, content: Content) -> Parse:
        try:
            with pypdfium2.PdfDocument(content.body) as document:
                return _read(document, content.url)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise ParseError(ENCRYPTED) from None
            raise ParseError(f"damaged PDF: {error}") from None


def _read(document: pypdfium2.PdfDocument, url: str) -> Parse:
    pages: list[str] = []
    links: list[tuple[str, str]] = []
    for page in document:
        with closing(page), closing(page.get_textpage()) as text:
            pages.append(_HYPHENATION.sub("", text.get_text_range()))
            links += _links(document, page, text)
    parse = Parse(title=_property(document, "Title"), text=tidy("\n".join(pages)))
    when = _property(document, "CreationDate") or _property(document, "ModDate")
    describe(parse, _property(document, "Author"), _iso_basic(when))
    # Viewers also link addresses in the text. An address that wraps is cut at the line's end.
    known = "\n".join(href for href, _ in links)
    links += [link for link in dict.fromkeys(written_links(parse.text)) if link[0] not in known]
    add_links(parse, url, links)
    return parse


def _property(document: pypdfium2.PdfDocument, name: str) -> str:
    try:
        return one_line(document.get_metadata_value(name))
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
        yield target.value.decode(errors="replace"), one_line(_HYPHENATION.sub("", anchor))
