"""Cutting sections into passages."""

from collections.abc import Iterator

from more_itertools import constrained_batches

from nutchpy.model.maincontent import MainContent, Passage

PASSAGE_CHARACTERS = 1000


def passages(main: MainContent, size: int = PASSAGE_CHARACTERS) -> Iterator[Passage]:
    for section in main.sections:
        groups = constrained_batches(
            section.blocks, size, get_len=lambda block: len(block.text), strict=False
        )
        for blocks in groups:
            yield Passage(section.headings, section.anchor, list(blocks))
