"""What a destination must gain and lose, from comparing what it holds with the crawl.

The view `pages` has a crawldb row for each URL, and its document's `id`. The table `held` has
the `id` and `version` of each document in the destination.
"""

import uuid
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa

from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.screening import screen_urls
from nutchpy.model.status import LIVE, Status
from nutchpy.storage import schemas
from nutchpy.storage.crawldb import DATUM_COLUMNS, CrawlDb
from nutchpy.storage.pages import HAS_COPY, INDEXABLE
from nutchpy.storage.segment import FETCH, PARSE, Segment, scan_part
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import listed, quote, scan

_HELD = pa.schema({"id": pa.string(), "version": pa.int64()})
_BATCH_ROWS = 100_000
_MOVED = listed((Status.DB_REDIR_PERM, Status.DB_REDIR_TEMP))
_REASON = f"""CASE WHEN status IN {_MOVED} THEN 'redirects'
    WHEN status = {Status.DB_DUPLICATE} OR (({HAS_COPY}) AND duplicate_of IS NOT NULL)
        THEN 'duplicates'
    WHEN ({HAS_COPY}) AND noindex THEN 'robots_noindex'
    WHEN ({HAS_COPY}) AND parse_error IS NOT NULL THEN 'parse_failed'
    ELSE 'gone' END"""


@dataclass(frozen=True)
class Scope:
    """How much of the difference one run is to make up."""

    # The names of the segments whose pages are added; None is the whole crawl.
    segments: Collection[str] | None = None
    delete_gone: bool = True
    # Whether a page of these segments is sent again though the destination has that copy.
    resend: bool = False


def view_pages(sql: Sql, crawldb: CrawlDb | None, segments: Sequence[Segment]) -> None:
    """The crawldb, as it will be once those of the segments that it lacks are applied."""
    snapshot = crawldb.snapshot() if crawldb else None
    stored = snapshot.scan() if snapshot else scan([], schemas.DATUM)
    absorbed = snapshot.meta.absorbed if snapshot else {}
    states = ((segment, segment.state()) for segment in segments)
    pending = [s for s, state in states if absorbed.get(state.id, 0) < len(state.chunks)]
    rows = f"SELECT {DATUM_COLUMNS} FROM {stored}"
    if pending:
        sql.keep(
            "outcomes",
            f"""SELECT o.* FROM ({" UNION ALL ".join(map(_outcomes, pending))}) o
                LEFT JOIN {stored} db USING (url)
                WHERE o.last_fetch_time > coalesce(db.last_fetch_time, -1)
                   -- imported without its content, so even an old copy is worth having
                   OR (db.status IN {listed(LIVE)} AND db.segment IS NULL
                       AND o.status = {Status.DB_FETCHED})
                QUALIFY row_number() OVER (PARTITION BY url ORDER BY o.last_fetch_time DESC) = 1""",
        )
        rows = f"{rows} ANTI JOIN outcomes USING (url) UNION ALL FROM outcomes"
    sql.view("by_url", f"({rows})")
    sql.view("pages", "(SELECT *, url AS id FROM by_url)")
    purged = crawldb.purged.snapshot().files if crawldb and crawldb.purged.exists() else []
    sql.view("purged", scan(purged, schemas.URL_ONLY))


def _outcomes(segment: Segment) -> str:
    """A row for each URL whose fetch settles whether it belongs in an index."""
    name = quote(segment.name)
    return f"""SELECT {DATUM_COLUMNS} FROM (
        SELECT f.* REPLACE (
            CASE WHEN f.status = {Status.FETCH_GONE} THEN {Status.DB_GONE}
                 WHEN f.status = {Status.FETCH_SUCCESS} AND p.refresh_to IS NULL
                     THEN {Status.DB_FETCHED}
                 ELSE {Status.DB_REDIR_TEMP} END::TINYINT AS status,
            f.fetch_time AS copy_time, f.fetch_time AS last_fetch_time,
            {name} AS segment, {name} AS last_segment, p.signature AS signature,
            p.error AS parse_error, coalesce(p.noindex, false) AS noindex,
            NULL::VARCHAR AS duplicate_of)
        FROM {scan_part(FETCH, [segment])} f
        LEFT JOIN {scan_part(PARSE, [segment])} p USING (url, fetch_time)
        WHERE f.status IN ({Status.FETCH_GONE}, {Status.FETCH_REDIR_PERM},
                           {Status.FETCH_REDIR_TEMP})
           OR (f.status = {Status.FETCH_SUCCESS} AND NOT p.unchanged))"""


def screen_pages(ctx: Context, sql: Sql, *, normalize: bool, filter: bool) -> int:
    """Make ids of the normalized URLs, and leave out rejected ones. Returns how many those are."""
    urls = f"SELECT url FROM by_url WHERE status <> {Status.DB_UNFETCHED}"
    verdicts = screen_urls(ctx, sql, urls, "indexer", normalize=normalize, filter=filter)
    sql.view(
        "pages",
        f"""(SELECT by_url.*, coalesce(v.new_url, url) AS id
             FROM by_url LEFT JOIN {verdicts} v USING (url) WHERE v.reason IS NULL
             QUALIFY row_number() OVER (
                 PARTITION BY id ORDER BY ({INDEXABLE}) DESC, copy_time DESC, url) = 1)""",
    )
    return int(sql.value(f"SELECT count(reason) FROM {verdicts}"))


def stage_versions(sql: Sql, versions: Iterable[tuple[str, int]]) -> str:
    """A FROM item of `id` and `version`."""
    rows, paths = iter(versions), []
    while batch := list(islice(rows, _BATCH_ROWS)):
        paths.append(sql.scratch / f"{uuid.uuid4().hex}.parquet")
        columns = dict(zip(_HELD.names, zip(*batch, strict=True), strict=True))
        sql.connection.from_arrow(pa.table(columns, _HELD)).write_parquet(str(paths[-1]))
    return scan(paths, _HELD)


def additions(scope: Scope, seen: Collection[str]) -> str:
    """A query for the crawldb rows to index. `seen` names segments that were indexed before."""
    lacking = "(version IS NULL OR version < copy_time)"
    condition = lacking
    if scope.segments is not None:
        names = listed(scope.segments)
        again = f"segment IN {names} AND version = copy_time" if scope.resend else "false"
        # A page that an earlier run passed over, as a duplicate say, may belong there now.
        confirmed = f"last_segment IN {names} AND retries = 0"
        known = f"segment IN {names} OR ({confirmed}) OR segment IN {listed(seen)}"
        condition = f"({lacking} AND ({known})) OR ({again})" if scope.segments else "false"
    return f"""SELECT pages.* FROM pages LEFT JOIN held USING (id)
               WHERE {INDEXABLE} AND ({condition})"""


def deletions(scope: Scope, blind: bool) -> str:
    """A query for the `id` and `reason` of each document to delete.

    A `blind` destination may hold more than `held` says, so it is told of every page that the
    run finds gone.
    """
    # A crawldb that is behind the index says nothing about the newer copy.
    known = f"coalesce(last_fetch_time >= version, status <> {Status.DB_UNFETCHED})"
    wanted = "true" if scope.delete_gone else f"{_REASON} = 'robots_noindex'"
    found = [
        f"""SELECT id, {_REASON} AS reason FROM pages JOIN held USING (id)
            WHERE NOT ({INDEXABLE}) AND {known} AND {wanted}"""
    ]
    if scope.delete_gone:
        absent = "" if scope.segments is None else "WHERE id IN (SELECT url FROM purged)"
        found.append(f"SELECT id, 'gone' FROM held ANTI JOIN pages USING (id) {absent}")
    if scope.delete_gone and blind and scope.segments is not None:
        recent = f"last_segment IN {listed(scope.segments)}" if scope.segments else "true"
        dead = listed((Status.DB_GONE, Status.DB_DUPLICATE))
        found.append(
            f"""SELECT id, {_REASON} FROM pages ANTI JOIN held USING (id)
                WHERE (status IN {dead} OR status IN {_MOVED}) AND {recent}"""
        )
    return " UNION ALL ".join(found)


def count_skipped(sql: Sql, scope: Scope) -> Counter[str]:
    """Why pages that are stored in the run's segments are not indexed."""
    within = "true" if scope.segments is None else f"segment IN {listed(scope.segments)}"
    return Counter(
        dict(
            sql.all(
                f"""SELECT 'skipped_' || {_REASON} || '_total', count(*) FROM pages
                    WHERE {HAS_COPY} AND NOT ({INDEXABLE}) AND {within} GROUP BY 1"""
            )
        )
    )
