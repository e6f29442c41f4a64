"""Cutting sections into passages."""

import re
from collections.abc import Iterator
from itertools import chain, zip_longest

from nutchpy.content.splitting import split_markdown, split_text
from nutchpy.model.maincontent import Block, MainContent, Passage, Section

PASSAGE_CHARACTERS = 1000
# Markdown that ends in a colon, or in a table that is all header, as above an option's description.
_LEAD_IN = re.compile(r"(?:[:：]|\| :?-+:? \|)\Z")


def passages(main: MainContent, size: int = PASSAGE_CHARACTERS) -> Iterator[Passage]:
    """Each has at most `size` characters of text, or of Markdown if the blocks have that.

    A block is split only if it is too long by itself. A piece of Markdown is its own `text` too.
    """
    return chain.from_iterable(passages_by_section(main, size))


def passages_by_section(main: MainContent, size: int) -> Iterator[list[Passage]]:
    for section, following in zip_longest(main.sections, main.sections[1:]):
        blocks = section.blocks or _lone_heading(section, following)
        gap = len("\n\n" if any(block.markdown for block in blocks) else "\n")
        groups = _groups(blocks, size, gap)
        yield [Passage(section.headings, section.anchor, group) for group in groups]


def _lone_heading(section: Section, following: Section | None) -> list[Block]:
    """A heading that no other passage would carry stands in for its section's text."""
    path = section.headings
    if not path or (following and following.headings[: len(path)] == path):
        return []
    return [Block(path[-1], section.heading_markdown, quotable=False)]


def _groups(blocks: list[Block], size: int, gap: int) -> list[list[Block]]:
    """A plain loop, since a search does this to every page that it shows."""
    groups: list[list[Block]] = []
    room = -1
    for block in blocks:
        for piece in (block,) if len(block.markdown or block.text) <= size else _split(block, size):
            if (length := len(piece.markdown or piece.text)) > room:
                lead = _lead_in(groups[-1], size - length - gap) if groups else []
                groups.append(lead)
                room = size - sum(len(block.markdown) + gap for block in lead)
            groups[-1].append(piece)
            room -= length + gap
    return groups


def _lead_in(group: list[Block], room: int) -> list[Block]:
    """Take the last block out of the group if it introduces what follows, and has room there."""
    last = group[-1].markdown
    return [group.pop()] if len(group) > 1 and len(last) <= room and _LEAD_IN.search(last) else []


def _split(block: Block, size: int) -> list[Block]:
    if block.markdown:
        return [Block(part, part, block.quotable) for part in split_markdown(block.markdown, size)]
    return [Block(part, "", block.quotable) for part in split_text(block.text, size)]
