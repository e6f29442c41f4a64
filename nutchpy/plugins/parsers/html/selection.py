"""Deciding for each line of a page whether it is main content, aside, or left out."""

from nutchpy.content.template import TEMPLATE, Template, is_repeated, template_runs
from nutchpy.plugins.parsers.html.hints import hint_bits, hints_of
from nutchpy.plugins.parsers.html.outline import CHOSEN, HIDDEN, Box, Outline

KEPT, ASIDE = "kept", "aside"


def verdicts(
    outline: Outline, blocks: list[Box], title: str, template: Template, guess: bool
) -> list[str]:
    """`KEPT`, `ASIDE`, or the reason to leave the line out."""
    lines = outline.lines
    found = [ASIDE if line.bits & HIDDEN else KEPT for line in lines]
    if any(line.bits & CHOSEN for line in lines):
        return [KEPT if line.bits & CHOSEN else ASIDE for line in lines]
    bad = hint_bits("navigation footer aside named_menu trail contents named_footer sidebar")
    for box in outline.boxes if guess else ():
        if hints_of(box) & bad and (box.end - box.first) * 2 < len(lines):
            for n in range(box.first, box.end):
                found[n] = "menu" if lines[n].linked > 0.8 else ASIDE
    repeated = [is_repeated(line.text, template) for line in lines]
    own = [n for n, v in enumerate(found) if v == KEPT]
    found = [TEMPLATE if r and v == ASIDE else v for v, r in zip(found, repeated, strict=True)]
    for run in template_runs([repeated[n] for n in own]):
        for n in run:
            found[own[n]] = TEMPLATE
    return found
