"""PDFs: reading order, titles, forms, scans and pages."""

import json

import pytest

from nutchpy.content.plaintext import from_text
from nutchpy.model.content import Content
from nutchpy.plugins.parsers.documents.pdf import PdfParser
from tests.support.web import Reply

PDF = "application/pdf"
PROSE = "The ferry leaves the harbour on the hour."


class Drawing:
    """A PDF written by hand, in a font that has any text as a glyph, half an em wide."""

    def __init__(self):
        self.codes, self.pages = {" ": 32}, []

    def glyphs(self, texts):
        codes = (self.codes.setdefault(text, 64 + len(self.codes)) for text in texts)
        return f"<{bytes(codes).hex()}>"

    def page(self, *lines, annotations=""):
        """A line is its text, or its size and its operators."""
        lines = [(10, f"{self.glyphs(x)} Tj") if isinstance(x, str) else x for x in lines]
        drawn = (
            f"BT /F {size} Tf 300 {700 - 30 * row} Td {operators} ET"
            for row, (size, operators) in enumerate(lines)
        )
        self.pages.append((" ".join(drawn), annotations))
        return self

    def body(self, title=None, fields=()):
        """`fields` are objects 10 and up."""
        pairs = (f"<{n:02x}> <{t.encode('utf-16-be').hex()}>" for t, n in self.codes.items())
        numbers = range(100, 100 + 2 * len(self.pages), 2)
        roots = [10 + n for n, field in enumerate(fields) if "/Parent" not in field]
        form = f"/AcroForm<</Fields[{references(roots)}]>>" if fields else ""
        objects = {
            1: f"<</Type/Catalog/Pages 2 0 R{form}>>",
            2: f"<</Type/Pages/Count {len(numbers)}/Kids[{references(numbers)}]>>",
            3: "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding"
            f"/ToUnicode 4 0 R/FirstChar 0/LastChar 255/Widths[{'500 ' * 256}]>>",
            4: stream(f"{len(self.codes)} beginbfchar {' '.join(pairs)} endbfchar"),
            5: "<<>>" if title is None else f"<</Title<{title.encode('utf-16').hex()}>>>",
            **dict(enumerate(fields, 10)),
        }
        for number, (drawn, annotations) in zip(numbers, self.pages, strict=True):
            objects[number] = (
                f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 900 800]/Contents {number + 1} 0 R"
                f"/Resources<</Font<</F 3 0 R>>>>/Annots[{annotations}]>>"
            )
            objects[number + 1] = stream(drawn)
        written = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in objects.items())
        return f"%PDF-1.4\n{written}trailer<</Root 1 0 R/Info 5 0 R>>".encode()


def references(numbers):
    return " ".join(f"{number} 0 R" for number in numbers)


def stream(data):
    return f"<</Length {len(data)}>>stream\n{data}\nendstream"


def read(body, headers=()):
    url = "http://example.org/files/ferry%20times.pdf?v=2"
    return PdfParser(None).parse(Content(url, PDF, list(headers), body))


WAYS_TO_DRAW = {
    "rightwards": lambda d, glyphs: f"{d.glyphs(glyphs[::-1])} Tj",
    "leftwards by kerning": lambda d, gs: f"[{' 1000 '.join(d.glyphs([g]) for g in gs)}] TJ",
    "leftwards by spacing": lambda d, glyphs: f"-10 Tc {d.glyphs(glyphs)} Tj",
    "leftwards one by one": lambda d, gs: " ".join(f"-5 0 Td {d.glyphs([g])} Tj" for g in gs),
    "upside down": lambda d, glyphs: f"-1 0 0 -1 500 300 Tm {d.glyphs(glyphs[::-1])} Tj",
}


@pytest.mark.parametrize("way", WAYS_TO_DRAW)
@pytest.mark.parametrize(
    ("from_the_right", "text"),
    [
        ("לוח זמנים של הנמל.", "לוח זמנים של הנמל."),
        (
            "המעבורת יוצאת 03:01 אל troP afiaH, בכל יום",
            "המעבורת יוצאת 10:30 אל Haifa Port, בכל יום",
        ),
        ("dlrow olleh snaem שלום עולם esarhp ehT", "The phrase שלום עולם means hello world"),
        ([*"الس", "لا", *"م عليكم"], "السلام عليكم"),
    ],
    ids=["hebrew", "with latin", "within latin", "ligature"],
)
def test_right_to_left_text_is_read_in_order(way, from_the_right, text):
    drawing = Drawing()
    drawing.page((10, WAYS_TO_DRAW[way](drawing, from_the_right)))
    assert read(drawing.body()).text == text


@pytest.mark.parametrize(
    ("given", "title"),
    [
        ("Fares\0", "Fares"),
        ("Untitled works of 1920", "Untitled works of 1920"),
        ("1984", "1984"),
        *(
            (stock, "Harbour timetable")
            for stock in (None, " \0", "untitled", "Untitled-1", "(anonymous)", "Sans titre", "-")
        ),
        ("Microsoft Word - Document1", "Harbour timetable"),
        ("print.html", "Harbour timetable"),
        ("final_v2.indd", "Harbour timetable"),
    ],
)
def test_a_title_or_else_the_first_heading(given, title):
    drawing = Drawing()
    big = [(14, f"{drawing.glyphs(word)} Tj") for word in ("Harbour", "timetable", "Sundays")]
    drawing.page().page("Draft", big[0], big[1], PROSE, big[2], PROSE)
    assert read(drawing.body(given)).title == title


def test_with_no_heading_the_title_is_the_name_of_the_file():
    body = Drawing().page(PROSE, PROSE).body("untitled")
    assert read(body).title == "ferry times.pdf"
    named = ("Content-Disposition", "attachment; filename*=UTF-8''F%C3%A4hre.pdf")
    assert read(body, [named]).title == "Fähre.pdf"


def test_what_a_form_shows_is_text():
    widget = "/Type/Annot/Subtype/Widget/Rect[0 0 90 20]"
    fields = [
        "<</FT/Tx/T(a)/TU(Name:)/V(Ada Lovelace)/Kids[11 0 R]>>",
        f"<<{widget}/Parent 10 0 R>>",
        f"<<{widget}/FT/Ch/Ff 131072/T(b)/Opt[[(uk)(Britain)][(fr)(France)]]/V(fr)>>",
        f"<<{widget}/FT/Btn/T(c)/TU(Bicycle)/V/Yes/AS/Yes/AP<</N<</Yes 4 0 R>>>>>>",
        f"<<{widget}/FT/Btn/T(d)/TU(Car)/V/Off/AS/Off/AP<</N<</Yes 4 0 R>>>>>>",
        f"<<{widget}/FT/Tx/T(e)/TU(Empty)>>",
        f"<<{widget}/FT/Tx/T(f)/Ff 8192/V(a password)>>",
        f"<<{widget}/FT/Tx/T(g)/F 2/V(hidden)>>",
    ]
    typed = "<</Subtype/FreeText/Rect[0 0 90 20]/Contents(Window seat)>>"
    drawing = Drawing().page("Booking", annotations=f"{references(range(11, 18))} {typed}")
    lines = read(drawing.body(fields=fields)).text.splitlines()
    assert lines == ["Booking", "Name: Ada Lovelace", "France", "Bicycle: Yes", "Window seat"]


def manual():
    contents = ["Contents 😀", "Fares . . . . . . . . . 4", "Preface.........ii"]
    return Drawing().page(*contents).page().page(PROSE).page("Fares", "Adults ........ 12").body()


def test_sections_are_pages_and_dotted_lines_are_not_quoted():
    parsed = read(manual())
    assert "Fares . . . . . . . . . 4" in parsed.text
    main = from_text(parsed.text, parsed.title, parsed.page_starts)
    assert [(s.anchor, b.text, b.quotable) for s in main.sections for b in s.blocks] == [
        ("page=1", "Contents 😀", True),
        ("page=3", PROSE, True),
        ("page=4", "Fares", True),
        ("page=4", "Adults ........ 12", False),
    ]
    assert main.aside == ["Fares 4", "Preface ii"]


def test_a_crawl_links_to_pages_and_explains_a_scan(nutchpy, serve):
    bodies = {"/manual.pdf": manual(), "/scan.pdf": Drawing().page().body()}
    site = serve({path: Reply(200, body, {"Content-Type": PDF}) for path, body in bodies.items()})
    (nutchpy.folder / "seeds.txt").write_text("\n".join(map(site.url, bodies)))
    nutchpy("crawl", "seeds.txt", "-dir", "crawl", "-noIndex", "-report", "report.json")
    assert json.loads(nutchpy.read("report.json"))["parse"]["no_text"] == 1
    assert "no text" in nutchpy("why", site.url("/scan.pdf")).stdout
    assert "no text" not in nutchpy("why", site.url("/manual.pdf")).stdout
    nutchpy("export", "-chunks", "chunks.jsonl")
    rows = map(json.loads, nutchpy.read("chunks.jsonl").splitlines())
    assert [row["url"] for row in rows if row["text"] == PROSE] == [site.url("/manual.pdf#page=3")]
