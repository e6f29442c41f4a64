"""The current copy of each page: the crawldb says where it is, and a segment holds it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import pyarrow.parquet as pq

from nutchpy.model.content import Content
from nutchpy.model.datum import CrawlDatum
from nutchpy.model.parsed import ParseData, ParseText
from nutchpy.model.status import LIVE, Status
from nutchpy.model.verdicts import Verdict
from nutchpy.storage import schemas
from nutchpy.storage.records import read_records, values
from nutchpy.storage.segment import (
    CONTENT,
    DATA,
    TEXT,
    Chunk,
    Segment,
    list_segments,
    scan_part,
)
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import Condition, Relation, listed, scan, url_is

T = TypeVar("T")
_Row = TypeVar("_Row", ParseText, Content)

_LINK_COLUMNS = ("outlink_urls", "outlink_anchors", "dropped_urls", "dropped_reasons")
# What a page costs beyond its text, and how much it takes to be worth handing some to a worker.
_PAGE_BYTES, _WORTH_SHARING = 200, 15_000
# With less than this for each, starting workers takes longer than the work.
WORTH_A_WORKER = 250_000

# Conditions on crawldb rows.
HAS_COPY = Condition(f"status IN {listed([*LIVE, Status.DB_UNFETCHED])} AND segment IS NOT NULL")
PARSED = HAS_COPY & Condition("NOT noindex AND parse_error IS NULL")
INDEXABLE = PARSED & Condition("duplicate_of IS NULL AND verdict IS NULL")
# A site crawl has yet to fetch it, and will not in the next round.
PASSED_OVER = Condition(f"(verdict IN {listed((Verdict.DEFERRED, Verdict.STOPPED))}) IS TRUE")


@dataclass(slots=True)
class Page:
    datum: CrawlDatum
    data: ParseData
    text: str
    content: Content | None = None  # only on request, and only if it was stored
    extra: dict[str, Any] = field(default_factory=dict)  # other columns of the crawldb row
    page_starts: Sequence[int] = ()


@dataclass(slots=True)
class _Size:
    url: str
    content_length: int


@dataclass(frozen=True)
class PageBatch:
    """The wanted pages of one chunk. Any process that sees the folders can read it."""

    segment: Segment
    chunk: Chunk
    datum_files: list[Path]
    count: int
    only: frozenset[str] | None = None  # if the other URLs in `datum_files` are another task's

    @property
    def work(self) -> float:
        """About what reading it costs, in bytes of compressed text."""
        stored = self.chunk[TEXT]
        return self.count * (stored.size / stored.rows + _PAGE_BYTES)

    def read(self, with_content: bool = False, with_links: bool = True) -> Iterator[Page]:
        """In URL order. Memory is bounded by the size of a chunk."""
        wanted = dict(self._wanted())
        texts = self._rows(TEXT, ParseText, wanted)
        has_content = with_content and CONTENT in self.chunk
        contents = self._rows(CONTENT, Content, wanted) if has_content else {}
        skip = () if with_links else _LINK_COLUMNS
        for data in read_records(self.segment.file(DATA, self.chunk), ParseData, skip=skip):
            key = (data.url, data.fetch_time)
            if key in wanted:
                datum, extra = wanted.pop(key)
                text = texts[key]
                yield Page(datum, data, text.text, contents.get(key), extra, text.page_starts)

    def urls(self) -> frozenset[str]:
        rows = (row for path in self.datum_files for row in read_records(path, schemas.Url))
        return frozenset(row.url for row in rows) if self.only is None else self.only

    def sizes(self) -> dict[str, int]:
        """The length of each page's body."""
        stored = read_records(self.segment.file(DATA, self.chunk), _Size)
        lengths = {row.url: row.content_length for row in stored}
        return {url: lengths[url] for url in self.urls()}

    def _wanted(self) -> Iterator[tuple[tuple[str, int | None], tuple[CrawlDatum, dict[str, Any]]]]:
        for path in self.datum_files:
            with pq.ParquetFile(path) as file:
                table = file.read(use_threads=False)
            found = {name: values(table[name]) for name in table.schema.names}
            datums = map(CrawlDatum, *[found.pop(name) for name in schemas.DATUM.names])
            for row, datum in enumerate(datums):
                if self.only is None or datum.url in self.only:
                    extra = {name: column[row] for name, column in found.items()}
                    yield (datum.url, datum.copy_time), (datum, extra)

    def _rows(self, part: str, kind: type[_Row], wanted: Any) -> dict[tuple[str, int], _Row]:
        rows = read_records(self.segment.file(part, self.chunk), kind, 64)
        return {(r.url, r.fetch_time): r for r in rows if (r.url, r.fetch_time) in wanted}


def plan_pages(
    sql: Sql, rows: Relation, segments: Sequence[Segment]
) -> tuple[list[PageBatch], int]:
    """Find the copies that crawldb `rows` point to, by `segment` and `copy_time`.

    Returns batches, which last as long as the session, and the number of rows whose copy is in
    none of the segments.
    """
    wanted = sql.store(f"FROM {rows}")
    names = {name for (name,) in sql.all(f"SELECT DISTINCT segment FROM {wanted}")}
    chunks = [
        (segment, chunk)
        for segment in holders(names, segments)
        for chunk in segment.state().chunks
        if DATA in chunk
    ]
    paths = (segment.file(DATA, chunk) for segment, chunk in chunks)
    stored = scan(paths, schemas.PARSE_DATA, numbered=True)
    places = sql.store(f"""
        SELECT url, max(file_index)::INTEGER AS _batch
        FROM (SELECT url, fetch_time AS copy_time, file_index FROM {stored})
        SEMI JOIN {wanted} USING (url, copy_time) GROUP BY url""")
    counts = dict(sql.all(f"SELECT _batch, count(*) FROM {places} GROUP BY 1"))
    files = sql.scatter(f"FROM {wanted} JOIN {places} USING (url)", "_batch")
    sql.drop(wanted, places)
    batches = [
        PageBatch(Segment(chunks[n][0].path.absolute()), chunks[n][1], files[n], counts[n])
        for n in sorted(files)
    ]
    return batches, wanted.rows - sum(counts.values())


def dealt_out(batches: Sequence[PageBatch], hands: int) -> list[list[PageBatch]]:
    """A few pages in at most `hands` groups. They go singly, since a few may differ widely."""
    hands = min(hands, int(sum(batch.work for batch in batches) // _WORTH_SHARING))
    if hands < 2:
        return [list(batches)] if batches else []
    pages = [(size, url, n) for n, b in enumerate(batches) for url, size in b.sizes().items()]
    groups = []
    for share in balanced(sorted(pages, reverse=True), hands, lambda page: page[0] + _PAGE_BYTES):
        urls = defaultdict(set)
        for _, url, number in share:
            urls[number].add(url)
        groups.append(
            [replace(batches[n], count=len(own), only=frozenset(own)) for n, own in urls.items()]
        )
    return groups


def balanced(items: Sequence[T], count: int, cost: Callable[[T], float]) -> list[list[T]]:
    """At most `count` groups of about equal cost. None is empty."""
    groups: list[list[T]] = [[] for _ in range(count)]
    loads = [0.0] * count
    for item in sorted(items, key=cost, reverse=True):
        lightest = loads.index(min(loads))
        groups[lightest].append(item)
        loads[lightest] += cost(item)
    return list(filter(None, groups))


def find_rows(sql: Sql, segment: Segment, part: str, record: type[T], url: str) -> list[T]:
    """One URL's rows in a part, oldest first."""
    return list(sql.records(record, scan_part(part, [segment]).where(url_is(url)), "fetch_time"))


def find_page(
    sql: Sql, segments: Path, datum: CrawlDatum, with_content: bool = False
) -> Page | None:
    """The copy that one record points to, or None if there is none or it has been deleted."""
    if datum.segment is None or not segments.is_dir():
        return None

    def copy_in(segment: Segment, part: str, kind: Any) -> Any:
        rows = find_rows(sql, segment, part, kind, datum.url)
        return next((row for row in rows if row.fetch_time == datum.copy_time), None)

    for segment in holders({datum.segment}, list_segments(segments)):
        if data := copy_in(segment, DATA, ParseData):
            content = copy_in(segment, CONTENT, Content) if with_content else None
            text = copy_in(segment, TEXT, ParseText)
            return Page(datum, data, text.text, content, page_starts=text.page_starts)
    return None


def holders(names: set[str], segments: Sequence[Segment]) -> Sequence[Segment]:
    """The named segments, or all of them if one is absent: it may have been merged or renamed."""
    named = [segment for segment in segments if segment.name in names]
    return named if len(named) == len(names) else segments
