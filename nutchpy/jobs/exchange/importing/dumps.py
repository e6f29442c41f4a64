"""The layouts of `readdb -dump`, each read into the same fields of text."""

import csv
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import islice
from pathlib import Path
from typing import Any

from nutchpy.config.textfile import read_blocks
from nutchpy.jobs.exchange.importing.metadata import RunOnMetadata, split_cell, split_lines
from nutchpy.jobs.exchange.importing.tally import Tally
from nutchpy.model.cells import inert
from nutchpy.model.layouts import CSV_HEADER

_HEAD_CHARACTERS = 1 << 16
_TEXT_START = re.compile(r"(?P<url>\S.*?)\s+Version: \d+\s*$")
_METADATA_LINE = re.compile(r"[ \t]++[^=/]*=")
_UNINDENTED_URL = re.compile(r"\S.*://")
_JSON_START = re.compile(r"\s*+[\[,]?\s*+\{")
_NOT_A_TITLE = re.compile(r":/|db_|statusCode")
_JSON = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
_JSON_GAP = re.compile(r"[\s,\[\]]*")
_CSV_START = re.compile(r'.*?(?P<separator>[,;\t|]) *"?\d+(?:\.0)?"? *(?P=separator) *"?db_', re.I)
_CSV_HEADER = re.compile(r'[^:]*?(?P<separator>[,;\t|]) *"?(?:status code|status name)', re.I)
_TEXT_LABELS = (
    "Status",
    "Fetch time",
    "Modified time",
    "Retries since fetch",
    "Retry interval",
    "Score",
    "Signature",
)
_JSON_KEYS = (
    "url",
    "statusCode",
    "fetchTime",
    "modifiedTime",
    "retriesSinceFetch",
    "retryIntervalSeconds",
    "score",
    "signature",
)
_CSV_NAMES = CSV_HEADER.strip().lower().split(",")
_CSV_COLUMNS = len(_CSV_NAMES)
_CSV_OPTIONAL = {"status name", "retry interval days", "metadata"}

Lines = Iterator[tuple[int, str]]
# Gives a CSV row's cells in Nutch's order.
CellReader = Callable[[str], list[str]]


class Layout(Enum):
    TEXT = auto()
    CSV = auto()
    JSON = auto()
    EMPTY = auto()


@dataclass(slots=True)
class DumpRecord:
    url: str
    status: str
    fetch_time: str
    modified_time: str
    retries: str
    interval: str
    score: str
    signature: str
    metadata: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class DumpFile:
    path: Path
    keys: Sequence[str]  # metadata keys that the user named
    tally: Tally

    def records(self, layout: Layout) -> Iterator[tuple[str, DumpRecord]]:
        """Each record with its place. One that cannot be read goes to the tally."""
        readers = {Layout.TEXT: self._text, Layout.CSV: self._csv, Layout.JSON: self._json}
        return iter(()) if layout is Layout.EMPTY else readers[layout]()

    def _each(
        self, starts: Callable[[str, list[str]], object], read: Callable[[list[str], str], Any]
    ) -> Iterator[tuple[str, DumpRecord]]:
        has_begun = False
        for number, lines in _grouped(_lines(self.path), starts):
            # Lines above the first record are a title, and are not reported as bad records.
            has_begun = has_begun or any(map(_NOT_A_TITLE.search, lines))
            place = f"{self.path}:{number}"
            try:
                for fields in read(lines, place):
                    yield place, fields
            except (ValueError, RecursionError) as error:
                if has_begun:
                    self.tally.reject(place, error)

    def _text(self) -> Iterator[tuple[str, DumpRecord]]:
        lines = (line for _, line in _lines(self.path) if line.startswith("Metadata: "))
        run_on = RunOnMetadata(self.keys, (line.removeprefix("Metadata: ") for line in lines))

        def read(lines: list[str], place: str) -> Iterator[DumpRecord]:
            if lines[0].endswith(" "):  # padded by a terminal or an editor
                lines = [line.rstrip(" ") for line in lines]
            fields, (first, *more) = _text_fields(lines)
            if first.strip():
                fields.metadata, doubtful = run_on.split("\n".join([first, *more]), fields.url)
                if doubtful:
                    advice = f"{doubtful} may run on into other metadata; name those keys in -keys"
                    self.tally.doubt("metadata_not_split", place, advice)
            else:
                fields.metadata = split_lines(more)
            yield fields

        def starts(line: str, record: list[str]) -> object:
            is_after_end = len(record) > len(_TEXT_LABELS) + 1 and not record[-1].strip()
            # Metadata can hold `Version: ` too, as in `apiVersion: 2`.
            if line.startswith("Metadata:") or _METADATA_LINE.match(line):
                return False
            return "Version: " in line or (is_after_end and _UNINDENTED_URL.match(line))

        return self._each(starts, read)

    def _csv(self) -> Iterator[tuple[str, DumpRecord]]:
        def starts(line: str, record: list[str]) -> object:
            is_open = record and record[0].count('"') % 2 and not record[-1].endswith('|||"')
            return not is_open or _CSV_START.match(line)

        cells_of: CellReader = _nutch_cells

        def read(lines: list[str], place: str) -> Iterator[DumpRecord]:
            nonlocal cells_of
            row = "\n".join(lines).strip(" ")
            if header := _CSV_HEADER.match(row):
                cells_of = _columns_under(row, header["separator"])
            elif row.strip(' ,;\t"'):
                yield _csv_fields(cells_of(row), self.keys)

        return self._each(starts, read)

    def _json(self) -> Iterator[tuple[str, DumpRecord]]:
        def starts(line: str, record: list[str]) -> object:
            return _JSON_START.match(line) or (record and record[0].endswith("}"))

        return self._each(starts, lambda lines, place: _json_fields("\n".join(lines)))


def layout_of(path: Path) -> Layout | None:
    """Decided by the first line that looks like a record or a header. None if no line does."""
    head = "".join(islice(read_blocks(path, _HEAD_CHARACTERS), 2))
    for line in head.split("\n"):
        if _JSON_START.match(line) and "statusCode" in head:
            return Layout.JSON
        if "Version: " in line and _TEXT_START.match(line[:10_000]):
            return Layout.TEXT
        if _CSV_HEADER.match(line) or _CSV_START.match(line):
            return Layout.CSV
    return None if head.strip() else Layout.EMPTY


def _lines(path: Path) -> Lines:
    number = 0
    unfinished: list[str] = []
    for block in read_blocks(path):
        *whole, rest = block.split("\n")
        if whole:
            whole[0], unfinished = "".join([*unfinished, whole[0]]), []
        unfinished.append(rest)
        yield from enumerate(whole, number + 1)
        number += len(whole)
    yield number + 1, "".join(unfinished)


def _grouped(
    lines: Lines, starts: Callable[[str, list[str]], object]
) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line number and lines, without the blank ones around it."""
    first = 0
    record: list[str] = []
    for number, line in lines:
        if line.strip() and (not record or starts(line, record)):
            if record:
                yield first, _trimmed(record)
            first, record = number, []
        if record or line.strip():
            record.append(line)
    if record:
        yield first, _trimmed(record)


def _trimmed(record: list[str]) -> list[str]:
    while not record[-1].strip():
        record.pop()
    return record


def _text_fields(lines: list[str]) -> tuple[DumpRecord, list[str]]:
    """Also the lines of the metadata, which is left for the caller."""
    if not (start := _TEXT_START.match(lines[0][:10_000])):
        raise ValueError("expected a URL, a tab and `Version: 7`")
    found, metadata = {}, None
    for number, line in enumerate(lines[1:], 2):
        label, _, value = line.partition(":")
        if label == "Metadata":
            metadata = [value.removeprefix(" "), *lines[number:]]
            break
        found[label] = value.strip()
    if missing := next((label for label in _TEXT_LABELS if label not in found), None):
        raise ValueError(f"the record has no `{missing}:` line")
    if metadata is None:
        raise ValueError("the record has no `Metadata:` line")
    fields = DumpRecord(start["url"], *(found[label] for label in _TEXT_LABELS))  # type: ignore[arg-type]
    fields.status = fields.status.partition(" ")[0]
    fields.interval = fields.interval.partition(" seconds")[0]
    return fields, metadata


def _columns_under(header: str, separator: str) -> CellReader:
    """A spreadsheet may have moved or added columns. Nutch 1.2's header does not fit its rows."""
    names = [name.strip().lower() for name in _cells(header, separator)]
    if names == _CSV_NAMES or "retry interval" in names:
        return _nutch_cells

    def by_name(row: str) -> list[str]:
        if missing := set(_CSV_NAMES) - _CSV_OPTIONAL - set(names):
            raise ValueError(f"the header has no column `{min(missing)}`")
        named = dict(zip(names, _cells(row, separator), strict=False))
        return [named.get(name, "") for name in _CSV_NAMES]

    return by_name


def _nutch_cells(row: str) -> list[str]:
    if not (start := _CSV_START.match(row)):
        raise ValueError("expected a URL, a status code and its name, such as 2,db_fetched")
    cells = _cells(row, start["separator"])
    if len(cells) < _CSV_COLUMNS - 1 or any(cells[_CSV_COLUMNS:]):
        raise ValueError(f"expected {_CSV_COLUMNS - 1} or {_CSV_COLUMNS} cells, not {len(cells)}")
    return cells


def _csv_fields(cells: list[str], keys: Sequence[str]) -> DumpRecord:
    url, status, _, fetched, modified, retries, interval, _, score, signature, *rest = cells
    cell = rest[0] if rest else ""
    metadata = split_cell(cell[1:] if inert(cell[1:]) == cell else cell, keys)
    return DumpRecord(
        url.strip(), status, fetched, modified, retries, interval, score, signature, metadata
    )


def _cells(row: str, separator: str) -> list[str]:
    """Nutch quotes the URL and the metadata, but does not escape quotes inside them."""
    with suppress(csv.Error):
        cells = next(csv.reader([row], delimiter=separator, strict=True, skipinitialspace=True))
        if len(cells) <= _CSV_COLUMNS or not row.endswith('|||"'):
            return cells
    mark = re.escape(separator)
    middle = rf'\d+{mark}"db_\w+"(?:{mark}[^"{mark}]*){{6}}{mark}"\w*"'
    if not (match := re.fullmatch(rf'"(.*?)"{mark}({middle})(?:{mark}"(.*)")?', row, re.DOTALL)):
        raise ValueError("a quote is not closed")
    return [match[1], *match[2].replace('"', "").split(separator), match[3] or ""]


def _json_fields(text: str) -> Iterator[DumpRecord]:
    position = 0
    while (gap := _JSON_GAP.match(text, position)) and gap.end() < len(text):
        try:
            record, position = _JSON.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            raise ValueError(f"not JSON: {error.msg} (column {error.colno})") from None
        if not isinstance(record, dict):
            raise ValueError("expected a JSON object")
        if missing := next((key for key in _JSON_KEYS if key not in record), None):
            raise ValueError(f"the record has no {missing}")
        if not isinstance(metadata := record.get("metadata") or {}, dict):
            raise ValueError("metadata: expected an object")
        fields = DumpRecord(*(_as_text(record[key]) for key in _JSON_KEYS))  # type: ignore[arg-type]
        fields.metadata = {_as_text(key): _as_text(value) for key, value in metadata.items()}
        yield fields


def _as_text(value: object) -> str:
    # JSON can spell half a surrogate pair, which no file can store.
    return value.encode(errors="replace").decode() if isinstance(value, str) else json.dumps(value)
