"""The view `webpage`: the crawldb, overlaid with what the batches that wait for updatedb hold."""

from collections.abc import Callable, Iterator
from functools import partial

from nutchpy.jobs.nutch2.ids import batch_id
from nutchpy.jobs.reports.sql.views import Viewed
from nutchpy.model.layouts import GENERATE_TIME
from nutchpy.model.status import LIVE, ProtocolStatus, Status
from nutchpy.search.folder import WHOOSH, IndexFolder, Writing
from nutchpy.storage.pages import INDEXABLE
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
)
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import listed, quote, scan

STATUS_NAMES = {
    1: "status_unfetched",
    2: "status_fetched",
    3: "status_gone",
    4: "status_redir_temp",
    5: "status_redir_perm",
    34: "status_retry",
    38: "status_notmodified",
}

# 2.x's codes are 1.x's for a crawldb record, but for a retry and a 304, which keep the fetch's.
_STATUS = f"""CASE
    WHEN f.status = {Status.FETCH_SUCCESS:d} THEN {Status.DB_FETCHED:d}
    WHEN f.status = {Status.FETCH_GONE:d} THEN {Status.DB_GONE:d}
    WHEN f.status = {Status.FETCH_REDIR_TEMP:d} THEN {Status.DB_REDIR_TEMP:d}
    WHEN f.status = {Status.FETCH_REDIR_PERM:d} THEN {Status.DB_REDIR_PERM:d}
    WHEN f.status IS NOT NULL THEN f.status
    WHEN db.status IN {listed(LIVE)}
        THEN if(db.http_code = 304, {Status.FETCH_NOTMODIFIED:d}, {Status.DB_FETCHED:d})
    WHEN db.status = {Status.DB_ORPHAN:d} THEN {Status.DB_GONE:d}
    WHEN db.status = {Status.DB_UNFETCHED:d} AND db.distance = 0 AND db.last_fetch_time IS NULL
        THEN NULL
    ELSE db.status END"""
_PROTOCOL_STATUS = " ".join(f"WHEN {code:d} THEN '{code.name}'" for code in ProtocolStatus)

_MACROS = r"""
    CREATE MACRO stored.url_parts(url) AS regexp_extract(url,
        '^([^:/?#]*):(?://(?:[^/?#]*@)?(\[[^\]]*\]|[^/:?#]*)(:\d+)?)?(.*)',
        ['scheme', 'host', 'port', 'rest']);
    CREATE MACRO stored.row_key(parts) AS
        array_to_string(list_reverse(string_split(parts.host, '.')), '.')
        || ':' || parts.scheme || parts.port || parts.rest;
    CREATE MACRO stored.first_of_each(keys, items) AS coalesce(map_from_entries(
        [(key, items[list_position(keys, key)]) FOR key IN list_sort(list_distinct(keys))]), map());
    CREATE MACRO stored.header_map(pairs) AS coalesce(map_from_entries(
        [(name, array_to_string([pair[2] FOR pair IN pairs IF pair[1] = name], ', '))
         FOR name IN list_sort(list_distinct([pair[1] FOR pair IN pairs]))]), map());
    CREATE MACRO stored.entries_where_set(entries) AS
        map_from_entries([entry FOR entry IN map_entries(entries) IF entry.value IS NOT NULL])"""

_INLINKS = """
    SELECT url, map_from_entries(list_sort(list((from_url, anchor)))) AS inlinks
    FROM (SELECT url, from_url, max(anchor) AS anchor FROM linkdb GROUP BY ALL) GROUP BY url"""

_LOCATED = f"""
    SELECT r.*, h._segment, p.signature AS previous_signature, i.inlinks
    FROM stored.records r
    LEFT JOIN stored.holders h ON h.url = r.url AND h.fetch_time = r.copy_time
    LEFT JOIN (SELECT url, _segment, max(signature) AS signature FROM stored.{DATA} GROUP BY ALL) p
        ON p.url = r.url AND p._segment = r.previous_segment
    LEFT JOIN ({_INLINKS}) i ON i.url = r.url"""
_SAME_COPY = "c.url = r.url AND c.fetch_time = r.copy_time AND c._segment = r._segment"
_SLICE_CHUNKS = 4


def open_webpage(sql: Sql, viewed: Viewed) -> None:
    ids = ", ".join(f"{quote(s.name)}: {quote(batch_id(s))}" for s in viewed.segments)
    known = f"(map {{{ids}}}::MAP(VARCHAR, VARCHAR))"
    sql.run(f"CREATE MACRO stored.batch(name) AS coalesce({known}[name], name); {_MACROS}")
    pending = listed(segment.name for segment in viewed.pending)
    indexed = listed(Writing(IndexFolder(viewed.crawl.index), WHOOSH).seen_segments())
    sql.view("stored.records", f"({_records(pending, indexed)})")
    sql.view("stored.located", f"({_LOCATED})")
    sql.view("webpage", _webpage("stored.located", "stored.{}".format))


def webpage_slices(sql: Sql, viewed: Viewed) -> Iterator[str]:
    """FROM items that add up to `webpage`, each of a few chunks. DuckDB spills long texts badly."""
    sql.keep("stored.kept", "FROM stored.located")
    for segment in viewed.segments:
        chunks = segment.state().chunks
        for start in range(0, len(chunks), _SLICE_CHUNKS):
            part = partial(_scan_chunks, segment, chunks[start : start + _SLICE_CHUNKS])
            here = f"(FROM stored.kept WHERE _segment = {quote(segment.name)})"
            yield _webpage(f"(FROM {here} r SEMI JOIN {part(FETCH)} c ON {_SAME_COPY})", part)
    without_copy = "(FROM stored.kept WHERE _segment IS NULL)"
    yield _webpage(without_copy, "(FROM stored.{} LIMIT 0)".format)


def _scan_chunks(segment: Segment, chunks: list[Chunk], part: str) -> str:
    source = scan(segment.files(part, chunks), SCHEMAS[part])
    return f"(SELECT *, {quote(segment.name)} AS _segment FROM {source})"


def _webpage(located: str, part: Callable[[str], str]) -> str:
    """A join streams its left side and stores its right, so the bulky parts stand on the left."""
    return f"""(
    WITH with_data AS (
        SELECT r.*, c.url IS NOT NULL AS is_parsed, c.content_type AS parsed_type,
               c.signature AS parsed_signature, c.title, c.error, c.headers, c.outlink_urls,
               c.outlink_anchors
        FROM {part(DATA)} c RIGHT JOIN {located} r ON {_SAME_COPY}),
    with_text AS (SELECT r.*, c.text FROM {part(TEXT)} c RIGHT JOIN with_data r ON {_SAME_COPY})
    SELECT stored.row_key(stored.url_parts(r.url)) AS id, r.url AS baseUrl, r.status, r.fetchTime,
           r.prevFetchTime, r.fetchInterval, r.retriesSinceFetch, r.modifiedTime,
           NULL::BIGINT AS prevModifiedTime, r.protocolStatus, c.body AS content,
           coalesce(r.parsed_type, r.content_type) AS typ, typ AS contentType,
           coalesce(r.parsed_signature, r.signature) AS signature,
           if(r.is_new_copy AND r.is_parsed, r.signature, r.previous_signature) AS prevSignature,
           r.title, r.text,
           if(r.is_parsed, coalesce('failed: ' || r.error, 'success/ok'), NULL) AS parseStatus,
           r.score, r.reprUrl, coalesce(r.generated, r.applied) AS batchId,
           stored.header_map(coalesce(c.headers, r.headers)) AS headers,
           stored.first_of_each(r.outlink_urls, r.outlink_anchors) AS outlinks,
           coalesce(r.inlinks, map()) AS inlinks, r.metadata,
           stored.entries_where_set(map {{
               '_injmrk_': if(r.distance = 0, 'y', NULL), 'dist': r.distance::VARCHAR,
               '_gnmrk_': r.generated, '_ftcmrk_': r.fetched, '__prsmrk__': r.parsed,
               '_updmrk_': r.updated, '_idxmrk_': r.indexed}}) AS markers
    FROM {part(CONTENT)} c RIGHT JOIN with_text r ON {_SAME_COPY})"""


def _records(pending: str, indexed: str) -> str:
    """One row for each URL, without what is bulky. `f` is its fetch that waits for updatedb."""
    return f"""
        WITH db AS (SELECT *, {INDEXABLE} AS is_indexable FROM crawldb),
        g AS (SELECT url, max(_segment) AS _segment FROM stored.{GENERATE} GROUP BY url),
        f AS (FROM stored.{FETCH} WHERE _segment IN {pending} AND status <> {Status.FETCH_SKIPPED:d}
              QUALIFY row_number() OVER (PARTITION BY url ORDER BY fetch_time DESC) = 1),
        p AS (SELECT DISTINCT url, fetch_time, unchanged FROM stored.{PARSE}),
        urls AS (SELECT url FROM db UNION ALL SELECT url FROM f ANTI JOIN db USING (url))
        SELECT urls.url, ({_STATUS})::INTEGER AS status,
               coalesce(f.fetch_time, db.fetch_time) AS fetchTime,
               db.last_fetch_time AS prevFetchTime,
               coalesce(db.interval, f.interval) AS fetchInterval,
               coalesce(db.retries, 0) AS retriesSinceFetch,
               nullif(db.modified_time, 0) AS modifiedTime,
               CASE coalesce(f.protocol_status, db.protocol_status) {_PROTOCOL_STATUS} END
                   AS protocolStatus,
               coalesce(f.content_type, db.content_type) AS content_type, db.signature,
               coalesce(db.score, f.score) AS score, coalesce(db.repr_url, f.repr_url) AS reprUrl,
               map_from_entries([entry FOR entry IN map_entries(coalesce(db.metadata, f.metadata))
                                 IF entry.key <> '{GENERATE_TIME}']) AS metadata,
               coalesce(db.distance, f.distance) AS distance, db.previous_segment,
               f.status = {Status.FETCH_SUCCESS:d} AND p.unchanged IS NOT TRUE AS is_new_copy,
               if(is_new_copy, f.fetch_time, db.copy_time) AS copy_time,
               stored.batch(coalesce(g._segment, f._segment)) AS generated,
               stored.batch(f._segment) AS fetched,
               if(p.url IS NULL, NULL, fetched) AS parsed,
               stored.batch(db.last_segment) AS applied,
               if(db.segment IS NULL, NULL, applied) AS updated,
               CASE WHEN NOT db.is_indexable THEN NULL
                    WHEN db.last_segment IN {indexed} THEN applied
                    WHEN db.segment IN {indexed} THEN stored.batch(db.segment) END AS indexed
        FROM urls LEFT JOIN db ON db.url = urls.url LEFT JOIN g ON g.url = urls.url
        LEFT JOIN f ON f.url = urls.url
        LEFT JOIN p ON p.url = urls.url AND p.fetch_time = f.fetch_time"""
