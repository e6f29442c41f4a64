"""The bodies that segments hold."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nutchpy.errors import InputError
from nutchpy.model.content import Content
from nutchpy.model.datum import FetchRecord
from nutchpy.model.status import Status
from nutchpy.plugins.parsers.sniffing import media_type_of
from nutchpy.storage.pending import open_segments
from nutchpy.storage.records import read_records
from nutchpy.storage.segment import CONTENT, FETCH, Chunk, Segment, list_segments

log = logging.getLogger(__name__)

_BATCH_ROWS = 32


def segments_at(path: Path) -> list[Segment]:
    """`path` is a segment, or a folder of segments."""
    paths = [path] if Segment(path).exists() else [found.path for found in list_segments(path)]
    if not paths:
        raise InputError(f"{path}: holds no segments")
    return open_segments(paths)


def stored_chunks(segment: Segment) -> list[Chunk]:
    chunks = [chunk for chunk in segment.state().chunks if CONTENT in chunk]
    if not chunks:
        log.warning("%s holds no content; skipping it", segment.path)
    return chunks


def read_bodies(segment: Segment, chunk: Chunk) -> Iterator[tuple[FetchRecord, Content]]:
    """Only successes and redirects have a stored body."""
    records = read_records(segment.file(FETCH, chunk), FetchRecord)
    fetched = {(record.url, record.fetch_time): record for record in records}
    path = segment.file(CONTENT, chunk)
    for content in read_records(path, Content, _BATCH_ROWS):
        yield fetched[content.url, content.fetch_time], content


@dataclass
class TypeFilter:
    """Counts pages by their sniffed type, and passes those of the wanted types (or all)."""

    wanted: Collection[str] = ()
    seen: Counter[str] = field(default_factory=Counter)
    passed: Counter[str] = field(default_factory=Counter)

    def pages(self, segments: Sequence[Segment]) -> Iterator[tuple[FetchRecord, Content]]:
        for segment in segments:
            for chunk in stored_chunks(segment):
                for record, content in read_bodies(segment, chunk):
                    if record.status == Status.FETCH_SUCCESS and self._passes(content):
                        yield record, content

    def _passes(self, content: Content) -> bool:
        kind = media_type_of(content)
        self.seen[kind] += 1
        if self.wanted and kind not in self.wanted:
            return False
        self.passed[kind] += 1
        return True
