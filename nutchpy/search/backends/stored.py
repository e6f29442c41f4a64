"""A page's main content as plain lists, which a back end stores as JSON or as a pickle."""

from typing import Any

from nutchpy.model.maincontent import Block, MainContent, Section


def pack_main(main: MainContent | None) -> list[Any] | None:
    if main is None:
        return None
    sections = [
        [s.headings, s.anchor, [[block.text, block.quotable] for block in s.blocks]]
        for s in main.sections
    ]
    return [sections, main.aside]


def unpack_main(packed: list[Any] | None) -> MainContent | None:
    if packed is None:
        return None
    sections = [
        Section(headings, anchor, [Block(text, "", quotable) for text, quotable in blocks])
        for headings, anchor, blocks in packed[0]
    ]
    return MainContent(sections, packed[1])
