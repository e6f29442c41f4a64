"""The views `crawldb`, `linkdb` and `pages`, and views of the segments to build others on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nutchpy.model.status import DB_STATUSES
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.linkdb import LinkDb
from nutchpy.storage.pages import HAS_COPY
from nutchpy.storage.pending import pending_segments, segments_in
from nutchpy.storage.schemas import INLINK
from nutchpy.storage.segment import CONTENT, DATA, FETCH, GENERATE, PARSE, SCHEMAS, TEXT, Segment
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import columns, quote, scan

_STATUS_NAME = " ".join(f"WHEN {status:d} THEN '{status.label}'" for status in DB_STATUSES)

# Merging or importing can put one fetch in several segments. The last that has parsed it counts.
_HOLDERS = f"""
    SELECT url, fetch_time, coalesce(max(_segment) FILTER (is_parsed), max(_segment)) AS _segment
    FROM (SELECT url, fetch_time, _segment, false AS is_parsed FROM stored.{FETCH}
          UNION ALL SELECT url, fetch_time, _segment, true FROM stored.{DATA})
    GROUP BY ALL"""

_PAGES = f"""
    SELECT url, db.host, d.title, t.text, d.content_type, d.content_length, fetch_time, db.score,
           db.signature, _segment AS segment, d.metadata, d.outlink_urls, d.outlink_anchors,
           d.truncated, db.noindex, db.duplicate_of, db.parse_error
    FROM stored.{TEXT} t
    JOIN stored.holders USING (url, fetch_time, _segment)
    JOIN (SELECT * REPLACE (copy_time AS fetch_time) FROM crawldb WHERE {HAS_COPY}) db
        USING (url, fetch_time)
    JOIN stored.{DATA} d USING (url, fetch_time, _segment)"""


@dataclass(frozen=True)
class Viewed:
    """What the views were made from."""

    crawl: CrawlFolder
    segments: list[Segment]
    pending: list[Segment]
    files: list[Path]


def open_views(sql: Sql, crawl: CrawlFolder) -> Viewed:
    """The schema `stored` gets a view of each part, whose column `_segment` names the segment."""
    snapshot, linkdb = CrawlDb(crawl.crawldb).snapshot(), LinkDb(crawl.linkdb)
    links = linkdb.snapshot().files if linkdb.exists() else []
    segments = segments_in(crawl.segments)
    names = {segment.name for segment in segments}
    waiting = pending_segments(crawl.crawldb, snapshot.meta, crawl.segments)
    pending = [segment for segment in waiting if segment.name in names]
    files = [*snapshot.files, *links]
    sql.run("CREATE SCHEMA stored")
    for part in (GENERATE, PARSE):  # once applied, these say nothing that the crawldb does not
        files += _view_part(sql, part, pending)
    for part in (FETCH, CONTENT, DATA, TEXT):
        files += _view_part(sql, part, segments)
    named = f"CASE status {_STATUS_NAME} END AS status_name"
    sql.view("crawldb", f"(SELECT *, {named} FROM {snapshot.scan()})")
    sql.view("linkdb", f"(SELECT {columns(INLINK)} FROM {scan(links, INLINK)})")
    sql.view("stored.holders", f"({_HOLDERS})")
    sql.view("pages", f"({_PAGES})")
    return Viewed(crawl, segments, pending, files)


def _view_part(sql: Sql, part: str, segments: Sequence[Segment]) -> list[Path]:
    owners = {path: segment.name for segment in segments for path in segment.files(part)}
    names = f"([{', '.join(map(quote, owners.values()))}]::VARCHAR[])"
    source = scan(owners, SCHEMAS[part], numbered=True)
    selected = f"{columns(SCHEMAS[part])}, {names}[file_index::INTEGER + 1] AS _segment"
    sql.view(f"stored.{part}", f"(SELECT {selected} FROM {source})")
    return list(owners)
