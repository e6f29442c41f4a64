"""Small documents, made by the libraries that people's own programs use."""

import io
import zipfile
from datetime import datetime

CREATED = datetime(2024, 3, 5, 10)
GUIDE = "http://example.org/guide"


def saved(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def zipped(members):
    def save(buffer):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return saved(save)


def pdf(text, password=None):
    from pypdf import PdfWriter
    from pypdf.annotations import Link
    from pypdf.generic import ContentStream, DictionaryObject, NameObject

    def names(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer = PdfWriter()
    page = writer.add_blank_page(300, 100)
    font = names(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    page[NameObject("/Resources")] = names(Font=names(F=font))
    stream = ContentStream(None, writer)
    lines = " ".join(f"({line}) '" for line in text.splitlines())
    stream.set_data(f"BT /F 12 Tf 14 TL 10 70 Td {lines} ET".encode())
    page.replace_contents(stream)
    writer.add_annotation(0, Link(rect=(0, 52, 300, 70), url=GUIDE))
    writer.add_metadata(
        {"/Title": "Größe", "/Author": "Office", "/CreationDate": "D:20240305100000+01'00'"}
    )
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-256")
    return saved(writer.write)


def xlsx(text):
    import openpyxl

    book = openpyxl.Workbook()
    book.active["A1"] = text
    book.active["A1"].hyperlink = GUIDE
    book.active["XFD1048576"] = 12
    properties = book.properties
    properties.title, properties.creator, properties.created = "Größe", "Office", CREATED
    return saved(book.save)


def xls(text):
    import xlwt

    book = xlwt.Workbook()
    book.add_sheet("Sums").write(0, 0, text)
    return saved(book.save)


def _described(document):
    properties = document.core_properties
    properties.title, properties.author, properties.created = "Größe", "Office", CREATED
    return saved(document.save)


def docx():
    import docx
    from docx.opc.constants import RELATIONSHIP_TYPE
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    document = docx.Document()
    first = document.add_paragraph()
    for run in ("water", "proof", " jacket"):
        first.add_run(run)
    deletion = "<w:del {} w:id='1' w:author='a'><w:r><w:delText>obsolete</w:delText></w:r></w:del>"
    first._p.append(parse_xml(deletion.format(nsdecls("w"))))
    target = document.part.relate_to(GUIDE, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
    link = "<w:hyperlink {} r:id='{}'><w:r><w:t>size guide</w:t></w:r></w:hyperlink>"
    document.add_paragraph()._p.append(parse_xml(link.format(nsdecls("w", "r"), target)))
    red, blue = document.add_table(1, 2).rows[0].cells
    red.text, blue.text = "red", "blue"
    return _described(document)


def pptx():
    import pptx

    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = "waterproof jacket"
    run = slide.placeholders[1].text_frame.paragraphs[0].add_run()
    run.text, run.hyperlink.address = "size guide", GUIDE
    deck.slides.add_slide(deck.slide_layouts[1]).shapes.title.text = "red blue"
    return _described(deck)


def odf(kind="text", manifest=""):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "text", "table", "meta")
    )
    spaces += (
        ' xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:dc="http://purl.org/dc/elements/1.1/"'
    )
    cell = '<table:table-cell table:number-columns-repeated="9999999"><text:p>{}</text:p>'
    cell += "</table:table-cell>"
    content = (
        "<text:tracked-changes><text:p>obsolete</text:p></text:tracked-changes>"
        "<text:h>water<text:span>proof</text:span><text:s/>jacket</text:h>"
        f'<text:p><text:a xlink:href="{GUIDE}">size guide</text:a></text:p>'
        f"{cell.format('red')}{cell.format('blue')}"
    )
    meta = (
        "<dc:title>Größe</dc:title><meta:initial-creator>Office</meta:initial-creator>"
        f"<meta:creation-date>{CREATED.isoformat()}</meta:creation-date>"
    )
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f"<office:document-content {spaces}>{content}</office:document-content>",
            "meta.xml": f"<office:document-meta {spaces}>{meta}</office:document-meta>",
            "META-INF/manifest.xml": f"<manifest>{manifest}</manifest>",
        }
    )


def rtf():
    return (
        rb"{\rtf1\ansi\ansicpg1252{\info{\title Gr\'f6\u223?e}{\author Office}"
        rb"{\creatim\yr2024\mo3\dy5\hr10}}water{\b proof} jacket\par"
        rb'{\field{\*\fldinst{HYPERLINK "%s"}}{\fldrslt{\ul size guide}}}\par '
        rb"red\cell blue\cell\row}" % GUIDE.encode()
    )
