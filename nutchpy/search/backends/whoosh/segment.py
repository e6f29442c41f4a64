"""One segment of a Whoosh index, read a posting list at a time."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import accumulate
from pathlib import Path
from typing import Any

from whoosh.reading import TermNotFound

from nutchpy.search.backends.whoosh.postings import decode_positions
from nutchpy.search.backends.whoosh.schema import INPUTS, length_column
from nutchpy.search.fields import ID
from nutchpy.storage.files import StoredFile


class SegmentReader:
    def __init__(self, reader: Any) -> None:
        self.reader = reader
        self.deleted = frozenset(reader.segment().deleted_docs())
        self._columns: dict[str, _Column] = {}
        self._lengths: dict[str, _Column] = {}
        # Planning and scoring ask about the same terms, and each look-up is several reads.
        self.term_info = lru_cache(maxsize=1024)(partial(_term_info, reader))
        # The first layout has neither this column nor passages.
        self.has_passages = self.has_column(INPUTS)

    def has_column(self, name: str) -> bool:
        return name in self.reader.schema and bool(self.reader.has_column(name))

    def column(self, name: str) -> "_Column":
        if name not in self._columns:
            reader = self.reader.column_reader(name, translate=False)
            self._columns[name] = _Column(reader.__getitem__)
        return self._columns[name]

    def lengths(self, field: str) -> "_Column":
        if field not in self._lengths:
            exact = self.reader.column_reader(length_column(field), translate=False)
            self._lengths[field] = _Column(lambda number: _rounded(exact[number]))
        return self._lengths[field]

    def ids(self) -> Iterator[tuple[str, int]]:
        for term, info in self.reader.iter_field(ID):
            if info.max_id() not in self.deleted:
                yield term.decode(), info.max_id()

    def numbers(self, url: str) -> set[int]:
        return self.postings(ID, url).keys() - self.deleted

    def postings(self, name: str, term: str) -> dict[int, bytes]:
        """The encoded value for each document that has the term, deleted or not."""
        if not (info := self.term_info(name, term)):
            return {}
        file, layout = self.reader._terms._postfile, self.reader.schema[name].format
        matcher = self.reader.codec().postings_reader(file, info, layout)
        found: dict[int, bytes] = {}
        # Whoosh has no public way to take a block of postings at once.
        while matcher.is_active():
            matcher._read_values()
            found.update(zip(accumulate(matcher._data[0]), matcher._values, strict=True))
            matcher._next_block()
        return found

    def verify(self, folder: Path) -> None:
        numbers = range(self.reader.doc_count_all())
        for name in filter(self.reader.has_column, self.reader.schema.names()):
            for number in numbers:
                self.column(name)[number]
        if stored := getattr(self.reader.segment(), "stored_file", None):
            if fault := StoredFile(**stored).damage(folder):
                raise ValueError(fault)
            return
        # An older segment has no checksum, so it is read in the way that a search reads it.
        for name, term in self.reader.all_terms():
            postings = self.postings(name, term.decode())
            if not postings or not all(number in numbers for number in postings):
                raise ValueError(f"bad postings for {name}:{term!r}")
            for positions in filter(None, set(postings.values())):
                decode_positions(positions)


def _rounded(length: int) -> int:
    """As Tantivy keeps a length in a byte, so that both back ends score alike."""
    if length < 24:
        return length
    lost = max(0, (length - 24).bit_length() - 4)
    return 24 + ((length - 24) >> lost << lost)


def _term_info(reader: Any, name: str, term: str) -> Any:
    try:
        return reader.term_info(name, term)
    except TermNotFound:
        return None


class _Column(dict[int, Any]):
    """Reads each value when it is first wanted."""

    def __init__(self, read: Callable[[int], Any]) -> None:
        self._read = read

    def __missing__(self, number: int) -> Any:
        value = self[number] = self._read(number)
        return value
