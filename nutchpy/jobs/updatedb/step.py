"""Apply segments to the crawldb. Each chunk of a segment is applied once."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from nutchpy.config.options import db as options
from nutchpy.jobs.context import Context
from nutchpy.jobs.parse.step import ensure_parsed
from nutchpy.jobs.shared.screening import rescreen_crawldb
from nutchpy.jobs.updatedb import newlinks
from nutchpy.jobs.updatedb.orphans import retire_orphans
from nutchpy.jobs.updatedb.transitions import (
    Attempt,
    Transitions,
    first_record,
    has_new_content,
    is_stale,
)
from nutchpy.model.datum import CrawlDatum, FetchRecord
from nutchpy.model.parsed import ParseRecord
from nutchpy.model.status import Status
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.lineage import applied_chunks
from nutchpy.storage.pending import open_segments
from nutchpy.storage.records import Staging
from nutchpy.storage.schemas import DATUM, FETCH_RECORD, PARSE_RECORD
from nutchpy.storage.segment import FETCH, PARSE, Chunk, Segment
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import columns, listed, quote, scan
from nutchpy.storage.table import Transaction

log = logging.getLogger(__name__)

# What the status table needs of a ParseRecord: its fields up to the links.
_PARSE_COLUMNS = PARSE_RECORD.names[: PARSE_RECORD.names.index("link_urls")]


def updatedb(
    ctx: Context,
    crawldb: Path,
    segments: Sequence[Path],
    *,
    normalize: bool = False,
    filter: bool = False,
    additions: bool = True,
) -> Counter[str]:
    """`normalize` and `filter` apply to every record. Without `additions`, no URL is added."""
    settings, db = ctx.settings, CrawlDb(crawldb)
    transitions = Transitions(
        ctx.plugins.chosen("schedules", options.SCHEDULE_CLASS),
        settings[options.RETRY_MAX],
        settings[options.INTERVAL_MAX],
    )
    additions = additions and settings[options.ADDITIONS_ALLOWED]
    normalize = normalize or settings[options.UPDATE_NORMALIZE]
    filter = filter or settings[options.UPDATE_FILTER]
    opened = open_segments(segments)
    with (
        db.writing(settings, ctx.engine, create=_may_create(db, opened)) as update,
        ExitStack() as locks,
    ):
        chunks = _claim_chunks(ctx, update, opened, locks)
        counts = _Update(ctx, db, update, transitions, additions).apply(chunks)
        counts += retire_orphans(ctx, update, opened)
        if normalize or filter:
            counts += rescreen_crawldb(ctx, update, normalize=normalize, filter=filter)
    return counts


def _may_create(db: CrawlDb, segments: Sequence[Segment]) -> bool:
    """A mistyped path must not start a crawldb, but segments from `freegen` may have none yet."""
    beside = (segment.path.resolve().parent.parent / "crawldb" for segment in segments)
    return not db.exists() and not any(CrawlDb(path).exists() for path in beside)


def _claim_chunks(
    ctx: Context, update: Transaction, segments: Sequence[Segment], locks: ExitStack
) -> list[tuple[Segment, Chunk]]:
    """The chunks not yet applied, parsed and locked, and noted as applied when this commits."""
    absorbed = update.meta.absorbed
    claimed: list[tuple[Segment, Chunk]] = []
    resting: set[str] = set()
    for segment in segments:
        state = segment.state()
        if not state.chunks and not state.is_fetched:
            log.warning("%s is not fetched yet; skipping it", segment.path)
            continue
        seen = applied_chunks(segment, state, absorbed)
        if seen >= len(state.chunks):
            log.info("%s is already applied", segment.path)
            continue
        ensure_parsed(ctx, [segment])
        locks.enter_context(segment.locked())
        state = segment.state()
        claimed += [(segment, chunk) for chunk in state.chunks[max(seen, 0) :]]
        absorbed[state.id] = len(state.chunks)
        update.meta.last_segment = max(update.meta.last_segment, segment.name)
        resting.update(state.given_up)
        update.meta.resting_hosts = sorted(resting)
    return claimed


@dataclass(frozen=True)
class _Update:
    ctx: Context
    db: CrawlDb
    update: Transaction
    transitions: Transitions
    additions: bool

    def apply(self, chunks: Sequence[tuple[Segment, Chunk]]) -> Counter[str]:
        update, sql, settings = self.update, self.update.sql, self.ctx.settings
        _open_views(sql, chunks)
        counts: Counter[str] = Counter()
        records, sources = self._apply_attempts(counts)
        newlinks.gather_links(sql, sources, settings[options.UPDATE_MAX_INLINKS])
        purged, purged_parts = self._purge(records, counts)
        links = "links"
        if self.db.purged.exists():
            gone = (
                f"(FROM {self.db.purged.snapshot().scan()} ANTI JOIN {update.scan()} USING (url))"
            )
            links = f"(FROM links ANTI JOIN {gone} USING (url))"
            counts["links_to_purged_urls"] = sql.value(
                f"SELECT count(*) FROM links SEMI JOIN {gone} USING (url)"
            )
        if not self.additions:
            unknown = f"links ANTI JOIN {update.scan()} USING (url)"
            counts["not_added"] += sql.value(f"SELECT count(*) FROM {unknown}")
        interval = settings[options.INTERVAL_DEFAULT]
        merge = newlinks.merge_sql(self.ctx.now(), interval, self.additions, purged)
        update.merge({"updated": f"FROM {records}", "linked": f"FROM {links}"}, merge, purged_parts)
        rows = update.rows
        counts["new_urls"] = rows - update.before.rows + counts["purged"]
        return +counts

    def _apply_attempts(self, counts: Counter[str]) -> tuple[str, str]:
        """FROM items of the changed records, and of the fetches whose links count."""
        scratch = self.update.sql.scratch
        records = Staging(scratch / "records", DATUM)
        sources = Staging(scratch / "sources", newlinks.SOURCE)
        for known, attempts in self._attempts():
            if known is None and not self.additions:
                counts["not_added"] += 1
                continue
            datum = known or first_record(attempts[0].fetched)
            for attempt in attempts:
                fetched, stale = attempt.fetched, is_stale(datum, attempt)
                scoring = not stale and has_new_content(datum, attempt)
                sources.add(
                    newlinks.Source(fetched.url, fetched.fetch_time, datum.distance, scoring)
                )
                datum = datum if stale else self.transitions.apply(datum, attempt)
            if datum is known:
                counts["older_than_crawldb"] += 1
            else:
                records.add(datum)
                skipped = attempts[-1].fetched.status == Status.FETCH_SKIPPED
                counts["left_for_later" if skipped else Status(datum.status).label] += 1
        return records.finish(), sources.finish()

    def _attempts(self) -> Iterator[tuple[CrawlDatum | None, list[Attempt]]]:
        """For each URL, its record and one attempt from each segment, oldest first."""
        sql = self.update.sql
        # A URL can be both listed and the target of a redirect; the listed one has the score.
        sql.keep(
            "attempts",
            f"""FROM fetched QUALIFY row_number() OVER (PARTITION BY url, _segment
                ORDER BY status = {Status.FETCH_SKIPPED:d}, score DESC, fetch_time DESC) = 1""",
        )
        sql.keep("known", f"FROM {self.update.scan()} SEMI JOIN attempts USING (url)")
        parse_columns = ", ".join(f"p.{name}" for name in _PARSE_COLUMNS)
        rows = sql.rows(f"""
            SELECT {columns(FETCH_RECORD, "a")}, {columns(DATUM, "k")}, {parse_columns}, _segment
            FROM attempts a LEFT JOIN known k USING (url) LEFT JOIN parsed p
                ON p.url = a.url AND p.fetch_time = a.fetch_time
            ORDER BY a.url, a.fetch_time""")
        known_at, parsed_at = len(FETCH_RECORD), len(FETCH_RECORD) + len(DATUM)
        for _, group in groupby(rows, key=lambda row: row[0]):
            attempts = []
            for row in group:
                parsed = ParseRecord(*row[parsed_at:-1]) if row[parsed_at] else None
                attempts.append(Attempt(row[-1], FetchRecord(*row[:known_at]), parsed))
            yield (CrawlDatum(*row[known_at:parsed_at]) if row[known_at] else None), attempts

    def _purge(self, records: str, counts: Counter[str]) -> tuple[str, list[int]]:
        """The condition on rows to remove, and the parts that hold any."""
        wanted = {Status.DB_GONE: options.PURGE_GONE, Status.DB_ORPHAN: options.PURGE_ORPHANS}
        statuses = [status for status, setting in wanted.items() if self.ctx.settings[setting]]
        if not statuses:
            return "false", []
        sql, condition = self.update.sql, f"status IN {listed(statuses)}"
        doomed = f"(SELECT url FROM {self.update.scan()} WHERE {condition})"
        counts["purged"] = sql.keep("doomed", f"FROM {doomed} ANTI JOIN {records} USING (url)")
        if counts["purged"]:
            path = sql.scratch / "doomed.parquet"
            sql.copy("SELECT url FROM doomed", path)
            with self.db.purged.writing(self.ctx.settings, self.ctx.engine, create=True) as purged:
                purged.upsert(f"FROM {scan([path])}")
        return condition, self.update.parts_with(condition)


def _open_views(sql: Sql, chunks: Sequence[tuple[Segment, Chunk]]) -> None:
    names = ", ".join(quote(segment.name) for segment, _ in chunks)
    paths = (segment.file(FETCH, chunk) for segment, chunk in chunks)
    fetched = scan(paths, FETCH_RECORD, numbered=True)
    segment_name = f"([{names}]::VARCHAR[])[file_index::INTEGER + 1]"
    sql.view("fetched", f"(SELECT *, {segment_name} AS _segment FROM {fetched})")
    sql.view("parsed", scan((s.file(PARSE, chunk) for s, chunk in chunks), PARSE_RECORD))
