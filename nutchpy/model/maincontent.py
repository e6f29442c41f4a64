"""What a page says, apart from its menus: sections of blocks, and the rest of its own words."""

from dataclasses import dataclass, field
from urllib.parse import quote

from nutchpy.model.routes import route_of

# In a table's text each row is a line, with this between its cells.
CELL_BREAK = " | "


@dataclass(slots=True)
class Block:
    """A paragraph, list, table or piece of code."""

    text: str
    markdown: str = ""  # only on request
    quotable: bool = True  # false if the page asks that summaries do not show it


@dataclass(slots=True)
class Section:
    """A heading and the blocks up to the next one. The first section may have no heading."""

    headings: list[str] = field(default_factory=list)  # from the outermost to its own
    anchor: str = ""  # a URL's fragment, not yet percent-encoded; for a PDF, `page=3`
    blocks: list[Block] = field(default_factory=list)
    heading_markdown: str = ""  # such as `## Schedule`; only on request
    is_entry: bool = False  # its heading is a term of a definition list


@dataclass(frozen=True, slots=True)
class LeftOut:
    text: str
    reason: str  # such as `menu`, `template` or `parser.content.exclude`


@dataclass(slots=True)
class MainContent:
    sections: list[Section] = field(default_factory=list)
    # The page's own words outside the main content. They match, at a low weight.
    aside: list[str] = field(default_factory=list)
    # These do not match at all. An index does not store them.
    left_out: list[LeftOut] = field(default_factory=list)

    @property
    def text(self) -> str:
        """A line for each heading and block."""
        parts = (s.headings[-1:] + [block.text for block in s.blocks] for s in self.sections)
        return "\n".join(line for lines in parts for line in lines)

    @property
    def markdown(self) -> str:
        parts = ([s.heading_markdown, *(b.markdown for b in s.blocks)] for s in self.sections)
        return "\n\n".join(piece for pieces in parts for piece in pieces if piece)


@dataclass(slots=True)
class Passage:
    """Part of one section, short enough to rank, embed or quote by itself."""

    headings: list[str]
    anchor: str
    blocks: list[Block]

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks)


def with_anchor(url: str, anchor: str) -> str:
    """A route has taken the fragment already, so it gets no anchor."""
    fragment = quote(anchor, safe="!$&'*+,/:;=?@%")
    return f"{url.partition('#')[0]}#{fragment}" if anchor and not route_of(url) else url
