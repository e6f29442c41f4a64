"""Splitting a block that is too long, where that does least harm."""

from collections.abc import Iterator

import regex

# Stands for the characters of a link, a code span or an escape, which must stay together.
_JOINED = "\0"
# Where a piece may end, best first: after a line, a sentence, a clause, a word or a character.
_ENDS = [
    regex.compile(pattern, regex.REVERSE)
    for pattern in (
        r"(?=\n)",
        r"""(?<=\p{STerm}[\p{Pe}\p{Pf}"']{0,3})(?=\s\P{Ll})"""
        r"""|(?<=[^\P{STerm}.!?][\p{Pe}\p{Pf}]{0,3})(?=[^\p{Pe}\p{Pf}\p{STerm}])""",
        r"(?<=\p{Term})(?=\s)|(?<=[^\P{Term}\x00-\x7f])(?=\w)",
        r"(?=\s)",
        r"(?<!\u200d)(?=[^\0\p{M}\u200d])",
    )
]
_BLOCK = regex.compile(
    r"""^(?<margin>[ >]*+(?:(?:[-*+]|\d{1,9}[.)])\ [ >]*+)*+)(?:
          (?<opening>(?<fence>`{3,}+|~{3,}+)[^`\n]*+)(?<code>(?:\n.*+)*?)(?:\n[ >]*+\g<fence>$|\Z)
        | (?<header>\|.*+\n[ >]*+\|[-:| ]++$)(?<rows>(?:\n[ >]*+\|.*+)*+)
        | .*+)""",
    regex.MULTILINE | regex.VERBOSE,
)
# Tightest first. Each sees a mask of what those before it found, so a `*` in code ends nothing.
_INLINE = [
    regex.compile(pattern, regex.VERBOSE)
    for pattern in (
        r"""\\. | &\#?\w{1,8};
        | (?<ticks>`++)(?<code>(?:[^`\n]++|`++)+?)\g<ticks>(?!`) | `++
        | \]\K\((?:<(?:\\.|[^<>\\\n])*+>|(?:\\.|[^()\\\n]|\([^()\n]*+\))*+)\)""",
        # Repeated, since a link may hold an image, and emphasis more emphasis.
        *2 * [r"!?\[(?<inner>[^][]*+)\]x\0++"],
        *3 * [r"(?<marks>\*{1,3}+|_{1,3}+|~~)(?!\s)(?<inner>(?:[^*_~]|~(?!~))++)(?<!\s)\g<marks>"],
    )
]
# With the marks between them gone, these would read as one piece of markup.
_JOINING = ("``", "![")
_MARKUP = regex.compile(r"[][\\`*_<>&~|]")
# Harmless inside a line, but at its start this begins a heading, a list, a quotation or a fence.
_LINE_MARKUP = regex.compile(r"^(?:\d{1,9}(?=[.)](?:\s|$))|(?=[-+#>=]|\*\s|~~~))")


def split_text(text: str, size: int) -> Iterator[str]:
    pieces = (text[start:end].strip() for start, end in _spans(text, size))
    return filter(None, pieces)


def split_markdown(markdown: str, size: int) -> Iterator[str]:
    """Lines, code blocks and tables stay whole if they fit. Each piece can be read by itself."""
    piece, indent = "", 0
    for block in _BLOCK.finditer(markdown):
        whole, own = block[0], len(block[0]) - len(block[0].lstrip(" "))
        if piece and own >= indent and len(piece) + 1 + len(whole) <= size:
            piece += "\n" + _dedent(whole, indent)
        elif not whole:
            piece += "\n" if piece else ""
        else:
            yield from filter(None, [piece.rstrip()])
            # An item of an inner list would read as code, if it kept its indentation.
            piece, indent = _dedent(whole, own), own
            if len(piece) > size:
                yield from _split_block(block, size)
                piece = ""
    yield from filter(None, [piece.rstrip()])


def _split_block(block: regex.Match[str], size: int) -> Iterator[str]:
    margin = len(block["margin"])
    if block["fence"]:
        code = _dedent(block["code"][1:], margin, " >")
        return _split_code(code, block["opening"], block["fence"], size)
    if block["header"]:
        header, rows = (_dedent(block[part], margin, " >") for part in ("header", "rows"))
        return _split_table(header, rows.split("\n")[1:], size)
    return _split_line(block[0].strip(), size)


def _split_code(code: str, opening: str, fence: str, size: int) -> Iterator[str]:
    room = size - len(f"{opening}\n\n{fence}")
    if room < size // 4 or room < 1:
        for line in code.split("\n"):
            yield from _split_line(_escape(line.strip()), size)
        return
    for start, end in _spans(code, room):
        if (lines := code[start:end].strip("\n")).strip():
            yield f"{opening}\n{lines}\n{fence}"


def _split_table(header: str, rows: list[str], size: int) -> Iterator[str]:
    """A row that does not fit under the header is split like prose, and so is such a header."""
    fits = [len(header) + 1 + len(row) <= size for row in rows]
    if not any(fits[:1]):
        yield from _split_line(header.partition("\n")[0], size)
    piece = header
    for row, fitting in zip(rows, fits, strict=True):
        if piece != header and len(piece) + 1 + len(row) > size:
            yield piece
            piece = header
        if fitting:
            piece += "\n" + row
        else:
            yield from _split_line(row, size)
    if piece != header:
        yield piece


def _split_line(line: str, size: int) -> Iterator[str]:
    room = max(1, size - 1)  # one is kept for a backslash
    masked = line
    for pattern in _INLINE:
        line, masked = _mask(pattern, line, masked, room)
    for start, end in _spans(masked, room):
        if piece := line[start:end].strip():
            yield _LINE_MARKUP.sub(r"\g<0>\\", piece) if start and size > 1 else piece


def _mask(pattern: regex.Pattern[str], line: str, masked: str, room: int) -> tuple[str, str]:
    """A link, emphasis or code span that no piece could hold gives way to its words."""
    parts, done = [], 0
    for found in pattern.finditer(masked):
        start, end = found.span()
        parts.append((line[done:start], masked[done:start]))
        groups, done = found.groupdict(), end
        if end - start > room and groups.get("code"):
            words = _escape(found["code"])
            parts.append(_as_prose(*_mask(pattern, words, words, room)))
        elif end - start > room and "inner" in groups:
            inner = slice(*found.span("inner"))
            parts.append(_as_prose(line[inner], masked[inner]))
        else:
            parts.append((line[start:end], "x".ljust(end - start, _JOINED)))
    texts, masks = [""], [""]
    for text, mask in filter(all, [*parts, (line[done:], masked[done:])]):
        gap = " " if texts[-1][-1:] + text[0] in _JOINING else ""
        texts.append(gap + text)
        masks.append(gap + mask)
    return "".join(texts), "".join(masks)


def _as_prose(words: str, mask: str) -> tuple[str, str]:
    """Words that have lost their marks may now begin the line."""
    if not (found := _LINE_MARKUP.match(words.lstrip())):
        return words, mask
    at = len(words) - len(words.lstrip()) + found.end()
    return f"{words[:at]}\\{words[at:]}", f"{mask[:at]}x{_JOINED}{mask[at + 1 :]}"


def _spans(text: str, size: int) -> Iterator[tuple[int, int]]:
    start = 0
    while len(text) - start > size:
        window = text[start : start + size + 2]
        ends = (found.end() for end in _ENDS for found in end.finditer(window))
        length = next((end for end in ends if 0 < end <= size), size)
        yield start, start + length
        start += length
    yield start, len(text)


def _dedent(lines: str, width: int, characters: str = " ") -> str:
    return regex.sub(rf"(?m)^[{characters}]{{1,{width}}}", "", lines) if width else lines


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)
