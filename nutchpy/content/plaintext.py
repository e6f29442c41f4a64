"""The main content of a page that has only text: no markup was stored, or it never had any."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from nutchpy.content.markdown import text_as_markdown
from nutchpy.content.template import TEMPLATE, Template, is_repeated, template_runs
from nutchpy.model.maincontent import Block, LeftOut, MainContent, Section

# The end of a line such as "2.1 Installing . . . . . 14".
_LEADER = re.compile(r"(?:[.·…] ?){4}\s*(?:(\d+)|[ivxlc]+)$", re.IGNORECASE)
_LEADER_LENGTH = 24
_DOTS = re.compile(r"(?: ?[.·…]){4,} ?")
_ITEM = re.compile(r"[•◦▪‣*–-]\s|\d{1,2}[.)]\s")
_SENTENCE_END = tuple(".!?:。！？؟।")
# These scripts put no space where a line wraps.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")


def from_text(
    text: str,
    title: str = "",
    page_starts: Sequence[int] = (),
    template: Template = frozenset(),
    markdown: bool = False,
) -> MainContent:
    """`page_starts` says where in `text` each of a PDF's pages begins."""
    main = MainContent()
    spans = pairwise([0, *page_starts[1:], len(text)])
    lines = [
        (number, line.strip())
        for number, (start, end) in enumerate(spans, 1)
        for line in text[start:end].splitlines()
        if line.strip()
    ]
    heading = [lines.pop(0)[1]] if lines and lines[0][1] == title else []
    runs = template_runs([is_repeated(line, template) for _, line in lines])
    main.left_out = [LeftOut("\n".join(lines[i][1] for i in run), TEMPLATE) for run in runs]
    dropped = {index for run in runs for index in run}
    own = []
    for index, (number, line) in enumerate(lines):
        if index in dropped:
            continue
        # In a price list, the number need not be that of a page.
        if (leader := _leader(line)) and page_starts and int(leader[1] or 0) <= len(page_starts):
            main.aside.append(_DOTS.sub(" ", line))
        else:
            own.append((number, line))
    if heading:
        shown = text_as_markdown(title, "h1") if markdown else ""
        main.sections.append(Section(heading, "page=1" if page_starts else "", [], shown))
    for number, group in groupby(own, key=lambda line: line[0]):
        texts = [line for _, line in group]
        if number > 1 or not heading:
            main.sections.append(Section(anchor=f"page={number}" if page_starts else ""))
        main.sections[-1].blocks = [
            Block(
                paragraph, text_as_markdown(paragraph) if markdown else "", not _leader(paragraph)
            )
            for paragraph in (_paragraphs(texts) if page_starts else texts)
        ]
    return main


def _leader(line: str) -> re.Match[str] | None:
    return _LEADER.search(line[-_LEADER_LENGTH:])


def _paragraphs(lines: list[str]) -> Iterator[str]:
    """Join each line that fills the page's width to the next."""
    width = sorted(map(len, lines))[len(lines) * 4 // 5]
    parts = [lines[0]]
    for line, following in pairwise(lines):
        if _wraps(line, following, width):
            parts += ["" if _UNSPACED.match(line[-1] + following[0]) else " ", following]
        else:
            yield "".join(parts)
            parts = [following]
    yield "".join(parts)


def _wraps(line: str, following: str, width: int) -> bool:
    if _ITEM.match(following) or _leader(line) or _leader(following):
        return False
    if line.endswith(_SENTENCE_END):
        return len(line) >= 0.95 * width and len(line) > 40
    return len(line) >= (0.5 if following[0].islower() else 0.8) * width and len(line) > 20
