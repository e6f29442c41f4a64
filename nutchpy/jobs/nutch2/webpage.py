"""The view `webpage`: the crawldb, overlaid with what the batches that wait for updatedb hold."""

from collections.abc import Iterator, Mapping

from more_itertools import chunked

from nutchpy.jobs.nutch2.ids import batch_id
from nutchpy.jobs.reports.sql.views import StoredCrawl, scan_with_segment
from nutchpy.model.layouts import GENERATE_TIME
from nutchpy.model.status import LIVE, ProtocolStatus, Status
from nutchpy.search.folder import IndexFolder
from nutchpy.storage.crawldb import db_status_sql
from nutchpy.storage.pages import INDEXABLE
from nutchpy.storage.segment import CONTENT, DATA, FETCH, GENERATE, PARSE, TEXT
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import Condition, Relation, listed, quote, subquery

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
    WHEN f.status IN {listed((Status.FETCH_RETRY, Status.FETCH_NOTMODIFIED))} THEN f.status
    WHEN f.status IS NOT NULL THEN {db_status_sql("f.status")}
    WHEN db.status IN {listed(LIVE)}
        THEN if(db.http_code = 304, {Status.FETCH_NOTMODIFIED:d}, {Status.DB_FETCHED:d})
    WHEN db.status = {Status.DB_ORPHAN:d} THEN {Status.DB_GONE:d}
    WHEN db.status = {Status.DB_UNFETCHED:d} AND db.distance = 0 AND db.last_fetch_time IS NULL
        THEN NULL
    ELSE db.status END"""
_PROTOCOL_STATUS = " ".join(f"WHEN {code:d} THEN '{code.name}'" for code in ProtocolStatus)
_URL_PARTS = r"""regexp_extract(r.url,
    '^([^:/?#]*):(?://(?:[^/?#]*@)?(\[[^\]]*\]|[^/:?#]*)(:\d+)?)?(.*)',
    ['scheme', 'host', 'port', 'rest'])"""
_ROW_KEY = f"""array_to_string(list_reverse(string_split(({_URL_PARTS}).host, '.')), '.')
    || ':' || ({_URL_PARTS}).scheme || ({_URL_PARTS}).port || ({_URL_PARTS}).rest"""
# Maps cannot repeat a key: a repeated header's values are joined, and a link's first anchor counts.
_PAIRS = "coalesce(c.headers, r.headers)"
_HEADERS = f"""coalesce(map_from_entries(
    [(name, array_to_string([pair[2] FOR pair IN {_PAIRS} IF pair[1] = name], ', '))
     FOR name IN list_sort(list_distinct([pair[1] FOR pair IN {_PAIRS}]))]), map())"""
_OUTLINKS = """coalesce(map_from_entries(
    [(link, r.outlink_anchors[list_position(r.outlink_urls, link)])
     FOR link IN list_sort(list_distinct(r.outlink_urls))]), map())"""
_MARKERS = """map_from_entries([entry FOR entry IN map_entries(map {
    '_injmrk_': if(r.distance = 0, 'y', NULL), 'dist': r.distance::VARCHAR,
    '_gnmrk_': r.generated, '_ftcmrk_': r.fetched, '__prsmrk__': r.parsed,
    '_updmrk_': r.updated, '_idxmrk_': r.indexed}) IF entry.value IS NOT NULL])"""
_SAME_COPY = "c.url = r.url AND c.fetch_time = r.copy_time AND c._segment = r._segment"
_BULKY = (CONTENT, DATA, TEXT)
_SLICE_CHUNKS = 4


def webpage_view(stored: StoredCrawl) -> Relation:
    return _with_copies(_located(stored), stored.parts)


def webpage_slices(sql: Sql, stored: StoredCrawl) -> Iterator[Relation]:
    """The same rows, a few chunks at a time, because DuckDB spills long texts badly."""
    located = sql.store(f"FROM {_located(stored)}")
    for segment in stored.segments:
        here = located.where(Condition(f"_segment = {quote(segment.name)}"))
        for chunks in chunked(segment.state().chunks, _SLICE_CHUNKS):
            parts = {
                part: scan_with_segment(
                    part, dict.fromkeys(segment.files(part, chunks), segment.name)
                )
                for part in (FETCH, *_BULKY)
            }
            held = subquery(f"FROM {here} r SEMI JOIN {parts[FETCH]} c ON {_SAME_COPY}")
            yield _with_copies(held, parts)
    no_parts = {part: scan_with_segment(part, {}) for part in _BULKY}
    yield _with_copies(located.where(Condition("_segment IS NULL")), no_parts)


def _with_copies(located: Relation, parts: Mapping[str, Relation]) -> Relation:
    """A join streams its left side and stores its right, so the bulky parts stand on the left."""
    return subquery(f"""
    WITH with_data AS (
        SELECT r.*, c.url IS NOT NULL AS is_parsed, c.content_type AS parsed_type,
               c.signature AS parsed_signature, c.title, c.error, c.headers, c.outlink_urls,
               c.outlink_anchors
        FROM {parts[DATA]} c RIGHT JOIN {located} r ON {_SAME_COPY}),
    with_text AS (SELECT r.*, c.text FROM {parts[TEXT]} c RIGHT JOIN with_data r ON {_SAME_COPY})
    SELECT {_ROW_KEY} AS id, r.url AS baseUrl, r.status, r.fetchTime,
           r.prevFetchTime, r.fetchInterval, r.retriesSinceFetch, r.modifiedTime,
           NULL::BIGINT AS prevModifiedTime, r.protocolStatus, c.body AS content,
           coalesce(r.parsed_type, r.content_type) AS typ, typ AS contentType,
           coalesce(r.parsed_signature, r.signature) AS signature,
           if(r.is_new_copy AND r.is_parsed, r.signature, r.previous_signature) AS prevSignature,
           r.title, r.text,
           if(r.is_parsed, coalesce('failed: ' || r.error, 'success/ok'), NULL) AS parseStatus,
           r.score, r.reprUrl, coalesce(r.generated, r.applied) AS batchId,
           {_HEADERS} AS headers, {_OUTLINKS} AS outlinks, coalesce(r.inlinks, map()) AS inlinks,
           r.metadata, {_MARKERS} AS markers
    FROM {parts[CONTENT]} c RIGHT JOIN with_text r ON {_SAME_COPY}""")


def _located(stored: StoredCrawl) -> Relation:
    """Each record, with the `_segment` of its copy, its previous signature and its inlinks."""
    inlinks = f"""
        SELECT url, map_from_entries(list_sort(list((from_url, anchor)))) AS inlinks
        FROM (SELECT url, from_url, max(anchor) AS anchor FROM {stored.linkdb} GROUP BY ALL)
        GROUP BY url"""
    signatures = f"""
        SELECT url, _segment, max(signature) AS signature FROM {stored.parts[DATA]} GROUP BY ALL"""
    return subquery(f"""
        SELECT r.*, h._segment, p.signature AS previous_signature, i.inlinks
        FROM {_records(stored)} r
        LEFT JOIN {stored.holders} h ON h.url = r.url AND h.fetch_time = r.copy_time
        LEFT JOIN ({signatures}) p ON p.url = r.url AND p._segment = r.previous_segment
        LEFT JOIN ({inlinks}) i ON i.url = r.url""")


def _records(stored: StoredCrawl) -> Relation:
    """One row for each URL, without what is bulky. `f` is its fetch that waits for updatedb."""
    parts, pending = stored.parts, listed(segment.name for segment in stored.pending)
    indexed = listed(IndexFolder(stored.folder.index).seen_segments())
    ids = ", ".join(f"{quote(s.name)}: {quote(batch_id(s))}" for s in stored.segments)

    def batch(segment: str) -> str:
        return f"coalesce((map {{{ids}}}::MAP(VARCHAR, VARCHAR))[{segment}], {segment})"

    return subquery(f"""
        WITH db AS (SELECT *, {INDEXABLE} AS is_indexable FROM {stored.crawldb}),
        g AS (SELECT url, max(_segment) AS _segment FROM {parts[GENERATE]} GROUP BY url),
        f AS (FROM {parts[FETCH]} WHERE _segment IN {pending} AND status <> {Status.FETCH_SKIPPED:d}
              QUALIFY row_number() OVER (PARTITION BY url ORDER BY fetch_time DESC) = 1),
        p AS (SELECT DISTINCT url, fetch_time, unchanged FROM {parts[PARSE]}),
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
               {batch("coalesce(g._segment, f._segment)")} AS generated,
               {batch("f._segment")} AS fetched,
               if(p.url IS NULL, NULL, fetched) AS parsed,
               {batch("db.last_segment")} AS applied,
               if(db.segment IS NULL, NULL, applied) AS updated,
               CASE WHEN NOT db.is_indexable THEN NULL
                    WHEN db.last_segment IN {indexed} THEN applied
                    WHEN db.segment IN {indexed} THEN {batch("db.segment")} END AS indexed
        FROM urls LEFT JOIN db ON db.url = urls.url LEFT JOIN g ON g.url = urls.url
        LEFT JOIN f ON f.url = urls.url
        LEFT JOIN p ON p.url = urls.url AND p.fetch_time = f.fetch_time""")
