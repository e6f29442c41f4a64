"""Look-ups, dumps and summaries of segments."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from w3lib.encoding import html_to_unicode

from nutchpy.fetching.redirects import next_hop
from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.outputs import write_text
from nutchpy.model import layouts
from nutchpy.model.content import Content, header
from nutchpy.model.datum import CrawlDatum, FetchRecord
from nutchpy.model.parsed import ParseData, ParseText
from nutchpy.model.status import Status
from nutchpy.storage.files import replacing
from nutchpy.storage.pending import open_segments
from nutchpy.storage.segment import (
    CONTENT,
    DATA,
    FETCH,
    GENERATE,
    PARSE,
    SCHEMAS,
    TEXT,
    Chunk,
    Segment,
    scan_part,
)
from nutchpy.storage.spooling import merge_runs
from nutchpy.storage.sql import Sql, open_sql, sql_budget
from nutchpy.storage.sqltext import ALWAYS, Condition, Relation, columns, quote, scan, subquery

log = logging.getLogger(__name__)

# In the order they are shown: each part's heading in `get`, and in `dump`.
_HEADINGS = {
    CONTENT: ("Content::", "Content::"),
    GENERATE: ("Crawl Generate::", "CrawlDatum::"),
    FETCH: ("Crawl Fetch::", "CrawlDatum::"),
    PARSE: ("Crawl Parse::", "CrawlDatum::"),
    DATA: ("ParseData::", "ParseData::"),
    TEXT: ("ParseText::", "ParseText::"),
}
PARTS = tuple(_HEADINGS)
# Too big to sort whole, so a dump sorts them a chunk at a time.
_BULKY = (CONTENT, DATA, TEXT)
_REQUESTED = Condition(f"status <> {Status.FETCH_SKIPPED:d}")

# A URL, the part that holds the record, and its text.
_Entry = tuple[str, str, str]


@dataclass(frozen=True)
class Summary:
    name: str
    generated: int
    fetch_start: int | None
    fetch_end: int | None
    fetched: int | None
    parsed: int | None


def get(ctx: Context, segment: Path, url: str, parts: Collection[str] = PARTS) -> str:
    with open_sql(sql_budget(ctx.settings)) as sql:
        entries = _SegmentReader(sql, segment, url).entries(parts)
        return "".join(f"{_HEADINGS[part][0]}\n{text}\n" for _, part, text in entries)


def dump(ctx: Context, segment: Path, out: Path, parts: Collection[str] = PARTS) -> int:
    """Write the file `dump` in `out`, in place of any there. Returns the number of URLs."""
    with open_sql(sql_budget(ctx.settings)) as sql:
        entries = _SegmentReader(sql, segment, None).entries(parts)
        out.mkdir(parents=True, exist_ok=True)
        with replacing(out / "dump") as path:
            return write_text(path, _records(entries))


def summarize(ctx: Context, segments: Sequence[Path]) -> list[Summary]:
    summaries = []
    with open_sql(sql_budget(ctx.settings)) as sql:
        for segment in open_segments(segments):
            state = segment.state()
            start, end, fetched = sql.all(f"""
                SELECT min(fetch_time), max(fetch_time), count(*) + count(redirect_to)
                FROM {scan_part(FETCH, [segment])} WHERE {_REQUESTED}""")[0]
            parsed = state.count(DATA) if len(state.unparsed) < len(state.chunks) else None
            fetched = fetched if state.chunks else None
            summaries.append(
                Summary(segment.name, state.count(GENERATE), start, end, fetched, parsed)
            )
    return summaries


def _records(entries: Iterator[_Entry]) -> Iterator[str]:
    for number, (url, group) in enumerate(groupby(entries, key=itemgetter(0))):
        body = "".join(f"\n{_HEADINGS[part][1]}\n{text}" for _, part, text in group)
        yield f"\nRecno:: {number}\nURL:: {url}\n{body}\n".replace("\r\n", "\n").replace("\r", "\n")


class _SegmentReader:
    """Each part as text in URL order: all of it, or only what concerns `url`."""

    def __init__(self, sql: Sql, path: Path, url: str | None) -> None:
        self._sql = sql
        self._segment: Segment = open_segments([path])[0]
        self._url = url
        self._chunks = self._segment.state().chunks

    def entries(self, parts: Collection[str]) -> Iterator[_Entry]:
        readers = {
            CONTENT: self._contents,
            GENERATE: self._generated,
            FETCH: self._fetched,
            PARSE: self._linked,
            DATA: self._parse_data,
            TEXT: self._texts,
        }
        present = []
        for part in (part for part in PARTS if part in parts):
            if self._segment.files(part):
                present.append(part)
            else:
                log.warning("%s has no %s", self._segment.path, part)
        runs = (
            _labelled(part, readers[part](chunks))
            for part in present
            for chunks in self._runs(part)
        )
        return merge_runs(self._sql.scratch, runs)

    def _runs(self, part: str) -> list[list[Chunk]]:
        if part in _BULKY and self._url is None:
            return [[chunk] for chunk in self._chunks if part in chunk]
        return [self._chunks]

    def _scan(self, part: str, chunks: list[Chunk]) -> Relation:
        return scan(self._segment.files(part, chunks), SCHEMAS[part])

    def _wanted(self, rows: Relation, key: str = "url") -> Relation:
        return rows.where(ALWAYS if self._url is None else Condition(f"{key} = {quote(self._url)}"))

    def _contents(self, chunks: list[Chunk]) -> Iterator[tuple[str, str]]:
        rows = self._sql.rows(
            f"""SELECT status, score, {columns(SCHEMAS[CONTENT])}
                FROM {self._wanted(self._scan(CONTENT, chunks))}
                JOIN (SELECT DISTINCT url, fetch_time, status, score
                      FROM {self._scan(FETCH, chunks)}) USING (url, fetch_time)
                ORDER BY url""",
            batch=64,
        )
        for status, score, *row in rows:
            content = Content(*row)
            _, body = html_to_unicode(header(content.headers, "content-type"), content.body)
            datum = CrawlDatum(content.url, status, score=score)
            yield content.url, layouts.content_text(content, body, self._segment.name, datum)

    def _generated(self, chunks: list[Chunk]) -> Iterator[tuple[str, str]]:
        rows = self._wanted(self._scan(GENERATE, chunks))
        for datum in self._sql.records(CrawlDatum, rows, "url"):
            yield datum.url, layouts.datum_text(datum)

    def _fetched(self, chunks: list[Chunk]) -> Iterator[tuple[str, str]]:
        """Nutch also has a `linked` record here for the target of each redirect."""
        records = self._scan(FETCH, chunks).where(_REQUESTED)
        both = subquery(f"""
            SELECT *, url AS _about FROM {records}
            UNION ALL SELECT *, redirect_to FROM {records} WHERE redirect_to IS NOT NULL""")
        rows = self._sql.rows(f"""
            SELECT _about, {columns(SCHEMAS[FETCH])} FROM {self._wanted(both, "_about")}
            ORDER BY _about, url <> _about, url""")
        for about, *row in rows:
            record = FetchRecord(*row)
            datum = record if about == record.url else _redirect_target(record, about)
            yield about, layouts.datum_text(datum)

    def _linked(self, chunks: list[Chunk]) -> Iterator[tuple[str, str]]:
        """Nutch's crawl_parse: a record for each page's signature, and one for each link."""
        intervals = f'SELECT DISTINCT url, fetch_time, "interval" FROM {self._scan(FETCH, chunks)}'
        pages = f"{self._scan(PARSE, chunks)} JOIN ({intervals}) USING (url, fetch_time)"
        records = subquery(f"""
            SELECT url, {Status.SIGNATURE:d} AS status, fetch_time, 0 AS seconds,
                   0::FLOAT AS score, signature, NULL::VARCHAR AS repr
            FROM {pages} WHERE signature IS NOT NULL
            UNION ALL SELECT unnest(link_urls), {Status.LINKED:d}, fetch_time, "interval",
                             unnest(link_scores), NULL, NULL FROM {pages}
            UNION ALL SELECT refresh_to, {Status.LINKED:d}, fetch_time, "interval", 0, NULL,
                             refresh_repr FROM {pages} WHERE refresh_to IS NOT NULL""")
        rows = self._sql.rows(
            f"FROM {self._wanted(records)} ORDER BY url, status, score, fetch_time"
        )
        for url, status, time, seconds, score, signature, repr_url in rows:
            datum = CrawlDatum(
                url,
                status,
                time,
                interval=seconds,
                score=score,
                signature=signature,
                repr_url=repr_url,
            )
            yield url, layouts.datum_text(datum)

    def _parse_data(self, chunks: list[Chunk]) -> Iterator[tuple[str, str]]:
        for data in self._sql.records(ParseData, self._wanted(self._scan(DATA, chunks)), "url", 64):
            yield data.url, layouts.parse_data_text(data, self._segment.name)

    def _texts(self, chunks: list[Chunk]) -> Iterator[tuple[str, str]]:
        for row in self._sql.records(ParseText, self._wanted(self._scan(TEXT, chunks)), "url", 64):
            yield row.url, row.text


def _redirect_target(source: FetchRecord, url: str) -> CrawlDatum:
    datum = next_hop(source, url)
    datum.status, datum.fetch_time = Status.LINKED, source.fetch_time
    datum.protocol_status, datum.protocol_message = source.protocol_status, source.protocol_message
    return datum


def _labelled(part: str, texts: Iterator[tuple[str, str]]) -> Iterator[_Entry]:
    return ((url, part, text) for url, text in texts)
