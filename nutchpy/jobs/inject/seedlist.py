"""Seed lists as people write them: finding the files, and reading a line as a URL with options."""

import csv
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from nutchpy.config.textfile import UNDECODABLE, read_blocks
from nutchpy.errors import InputError
from nutchpy.model.urls import did_you_mean, host_of, is_ip_literal, suffix_of, without_password

log = logging.getLogger(__name__)

MAX_LINE = 1 << 20
_NOT_A_LIST = re.compile(r"[._#].*|~\$.*|.*(~|\.(bak|orig|old|sw[op]|tmp))|thumbs\.db|desktop\.ini")
# Printable ASCII without quotes and the separators `,;|`.
PLAIN_URL = re.compile(r"https?://[!#-+\--:<-{}~]+")
_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://|(file|mailto|https?):", re.IGNORECASE)
_STARTS_WITH_HOST = re.compile(
    r"(//)?(localhost|\[[0-9a-f:.]+\]|[\w-]+(\.[\w-]+)+\.?|[\w-]+(?=:[0-9]))(:[0-9]+)?([/?#]|\Z)",
    re.IGNORECASE,
)
_URL_HEADING = re.compile(r"((seed|start|page)[ _-]?)?(url|link|address|site|website|host|seed)s?")
_AFTER_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"\s*([\t,;|])')
_BEFORE_OPTION = re.compile(r'([,;|]|(?<! ) ) *+"?nutch\.(?:score|fetchinterval)', re.IGNORECASE)
_PADDING = " \t,;\ufeff\u200b"
_TITLE_ROWS = 5


@dataclass(frozen=True)
class SeedBlock:
    """Whole lines of one list. Any process can read it."""

    source: str
    first_line: int
    text: str
    # Learnt from the row of headings, if there is one.
    delimiter: str = ""
    url_column: int = 0

    def lines(self) -> Iterator[tuple[int, str]]:
        return enumerate(self.text.split("\n"), self.first_line)

    def read(self, line: str) -> tuple[str, list[str]] | None:
        """The URL and the other cells, or None for a line with nothing. Raises ValueError."""
        if PLAIN_URL.fullmatch(line) and not self.delimiter:
            return line, []
        if _is_blank(line):
            return None
        if UNDECODABLE in line or "\0" in line:
            raise ValueError("not UTF-8 text; save the file as UTF-8")
        cells = _cells(line, self.delimiter)
        written = cells.pop(self.url_column) if self.url_column < len(cells) else ""
        if written.startswith("#"):
            return None
        if url := _as_url(written):
            return url, cells
        if url := next(filter(_HAS_SCHEME.match, cells), None):
            return url, [written, *(cell for cell in cells if cell != url)]
        raise ValueError(f"not a URL{did_you_mean(written)}")


def with_scheme(typed: str) -> str:
    """A bare host is read as in a seed list."""
    try:
        seed = None if "://" in typed else SeedBlock("", 1, typed).read(typed)
    except ValueError:
        return typed
    return seed[0] if seed else typed


def seed_blocks(seeds: Sequence[str]) -> Iterator[SeedBlock]:
    """Each of `seeds` is a file, a folder of files, or a URL. One that is missing fails at once."""
    sources = [source for seed in seeds for source in _sources(seed)]
    return chain.from_iterable(
        _blocks(source) if isinstance(source, Path) else [SeedBlock("argument", number, source)]
        for number, source in enumerate(sources, 1)
    )


def _sources(seed: str) -> Sequence[Path | str]:
    if _HAS_SCHEME.match(seed):
        return [seed.encode(errors="surrogateescape").decode(errors="replace")]
    path = Path(seed)
    if seed and path.is_dir():
        return _lists_in(path)
    if seed and path.exists():
        return [path]
    if match := _STARTS_WITH_HOST.match(seed):
        # `example.org` is a site, but `seeds.txt` is a file that is missing.
        host = host_of(f"http://{match[2]}")
        if match[4] or host == "localhost" or is_ip_literal(host) or suffix_of(host):
            return [seed]
    raise InputError(
        f"{without_password(seed)}: no such file or folder of seeds{did_you_mean(seed)}"
    )


def _lists_in(folder: Path) -> list[Path]:
    entries = sorted(p for p in folder.iterdir() if not _NOT_A_LIST.fullmatch(p.name.lower()))
    for entry in entries:
        if entry.is_dir():
            log.info("%s: skipped, since folders inside a seed folder are not read", entry)
    if files := [entry for entry in entries if not entry.is_dir()]:
        return files
    raise InputError(f"{folder}: no seed file in this folder; add one with a URL on each line")


def _blocks(path: Path) -> Iterator[SeedBlock]:
    number, rest = 1, ""
    layout: tuple[str, int] | None = None
    for piece in chain(read_blocks(path), [None]):
        text, newline, rest = (rest + ("\n" if piece is None else piece)).rpartition("\n")
        if len(rest) > MAX_LINE:
            where = f"{path}:{number + (text + newline).count(chr(10))}"
            raise InputError(f"{where}: a line of over {MAX_LINE} characters; is it a seed list?")
        if newline:
            if layout is None:
                text, layout = _without_titles(path, text)
            yield SeedBlock(str(path), number, text, *layout)
            number += text.count("\n") + 1


def _without_titles(path: Path, text: str) -> tuple[str, tuple[str, int]]:
    """Blank the lines of words above the first URL, and learn the columns from their headings."""
    lines = text.split("\n", 100)
    layout = ("", 0)
    filled = (index for index, line in enumerate(lines[:100]) if not _is_blank(line))
    for index, _ in zip(filled, range(_TITLE_ROWS), strict=False):
        line = lines[index]
        if UNDECODABLE in line or "//" in line or any(map(_as_url, _cells(line, layout[0]))):
            break
        layout = _columns(line) or layout
        log.info("%s:%d: skipped as a title: %r", path, index + 1, line[:80])
        lines[index] = ""
    return "\n".join(lines), layout


def _columns(line: str) -> tuple[str, int] | None:
    for delimiter in "\t,;|":
        headings = _cells(line.lower(), delimiter)
        for column, heading in enumerate(headings):
            if sum(map(bool, headings)) > 1 and _URL_HEADING.fullmatch(heading):
                return delimiter, column
    return None


def _is_blank(line: str) -> bool:
    return line.replace("\xa0", " ").lstrip(_PADDING + '"')[:1] in ("", "#")


def _cells(line: str, delimiter: str) -> list[str]:
    """Tabs separate cells, unless headings, quotes or a `nutch.` option show another separator."""
    line = line.replace("\xa0", " ")
    if not delimiter:
        line = line.strip(_PADDING)
        other = _AFTER_QUOTED_CELL.match(line) or _BEFORE_OPTION.search(line)
        delimiter = other[1] if other and "\t" not in line else "\t"
    if line.startswith('"') or f'{delimiter}"' in line:
        try:
            row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            row = line.split(delimiter)
        # A spreadsheet that holds a whole line in one cell quotes its tabs too.
        return [part.strip() for cell in row for part in cell.split("\t")]
    return [cell.strip() for cell in line.split(delimiter)]


def _as_url(written: str) -> str | None:
    if _HAS_SCHEME.match(written):
        return written
    if _STARTS_WITH_HOST.match(written):
        return f"http://{written.removeprefix('//')}"
    return None
