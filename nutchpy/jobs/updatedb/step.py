"""Apply segments to the crawldb. Each chunk of a segment is applied once."""

import logging
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

from nutchpy.config.options import db as options
from nutchpy.config.options.outages import DEAD_DAYS
from nutchpy.config.options.sites import IGNORE_NOISE
from nutchpy.jobs.context import Context
from nutchpy.jobs.holds.state import forget_settled, take_verdicts
from nutchpy.jobs.parse.step import ensure_parsed
from nutchpy.jobs.shared.screening import rescreen_crawldb
from nutchpy.jobs.sites.copies import dead_ends, may_have_dead_ends
from nutchpy.jobs.sites.verdicts import judge_site
from nutchpy.jobs.updatedb import newlinks
from nutchpy.jobs.updatedb.orphans import retire_orphans
from nutchpy.jobs.updatedb.transitions import (
    Attempt,
    Transitions,
    first_record,
    has_new_content,
    is_stale,
)
from nutchpy.model.datum import DAY, CrawlDatum, FetchRecord
from nutchpy.model.parsed import ParseRecord
from nutchpy.model.paths import AnyPath, OneOrMore, as_paths
from nutchpy.model.status import Status
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.lineage import applied_chunks
from nutchpy.storage.pending import open_segments, segments_beside
from nutchpy.storage.records import Staging
from nutchpy.storage.schemas import DATUM, FETCH_RECORD, PARSE_RECORD
from nutchpy.storage.segment import FETCH, PARSE, Chunk, Segment
from nutchpy.storage.sqltext import (
    NEVER,
    Condition,
    Counted,
    Relation,
    default_sql,
    listed,
    quote,
    scan,
    subquery,
)
from nutchpy.storage.table import Transaction

log = logging.getLogger(__name__)

# The status table needs none of these, and they are most of a ParseRecord.
_LINK_COLUMNS = ("link_urls", "link_scores", "link_metadata")
# Pages that show another text than before, which may be noise.
_IN_DOUBT = "in_doubt"
# With more rows than this, wide joins and a sort take turns: together they can run out of memory.
_FITS_ONE_QUERY = 10_000


def updatedb(
    ctx: Context,
    crawldb: AnyPath,
    segments: OneOrMore,
    *,
    normalize: bool = False,
    filter: bool = False,
    additions: bool = True,
) -> Counter[str]:
    """`normalize` and `filter` apply to every record. Without `additions`, no URL is added."""
    settings, db = ctx.settings, CrawlDb(Path(crawldb))
    transitions = Transitions(
        ctx.plugins.chosen("schedules", options.SCHEDULE_CLASS),
        settings[options.RETRY_MAX],
        settings[options.INTERVAL_MAX],
        round(settings[DEAD_DAYS] * DAY),
        settings[IGNORE_NOISE],
    )
    additions = additions and settings[options.ADDITIONS_ALLOWED]
    normalize = normalize or settings[options.UPDATE_NORMALIZE]
    filter = filter or settings[options.UPDATE_FILTER]
    opened = open_segments(as_paths(segments))
    with (
        db.writing(settings, ctx.engine, create=_may_create(db, opened)) as update,
        ExitStack() as locks,
    ):
        chunks = _claim_chunks(ctx, update, opened, locks)
        stored = segments_beside(db.path, opened)
        counts = _Update(ctx, db, update, transitions, additions, stored).apply(chunks)
        counts += retire_orphans(ctx, update, opened)
        forget_settled(update)
        if normalize or filter:
            counts += rescreen_crawldb(ctx, update, normalize=normalize, filter=filter)
        counts += judge_site(ctx, update, stored)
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
        take_verdicts(ctx.settings, update.meta, segment.name, state)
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
    stored: Sequence[Segment]  # where pages' copies are looked for

    def apply(self, chunks: Sequence[tuple[Segment, Chunk]]) -> Counter[str]:
        update, sql, settings = self.update, self.update.sql, self.ctx.settings
        fetched, parsed = _scan_chunks(chunks)
        counts: Counter[str] = Counter()
        refetches = {segment.name for segment in {s for s, _ in chunks} if segment.state().refetch}
        records, sources = self._apply_attempts(self._attempts(fetched, parsed, refetches), counts)
        if counts.pop(_IN_DOUBT, 0) and self.transitions.ignores_noise:
            from nutchpy.jobs.updatedb.noise import without_noise  # slow to import

            records = without_noise(self.ctx, sql, update.scan(), records, self.stored)
        if update.meta.scope and may_have_dead_ends(sql, update.meta, update.scan(), records):
            records, sources = self._without_dead_ends(records, sources, parsed, counts)
        most = settings[options.UPDATE_MAX_INLINKS]
        links = newlinks.gather_links(sql, sources, fetched, parsed, most)
        purged, purged_parts = self._purge(records, counts)
        if not self.additions:
            unknown = subquery(f"FROM {links} ANTI JOIN {update.scan()} USING (url)")
            counts["not_added"] += sql.count(unknown)
        merge = partial(
            newlinks.merge_links,
            now=self.ctx.now(),
            interval=settings[options.INTERVAL_DEFAULT],
            additions=self.additions,
            purged=purged,
            dead_after=self.transitions.dead_after,
        )
        update.rewrite(merge, records, self._without_purged(links, counts), also=purged_parts)
        counts["new_urls"] = update.rows - update.before.rows + counts["purged"]
        return +counts

    def _without_dead_ends(
        self, records: Relation, sources: Relation, parsed: Relation, counts: Counter[str]
    ) -> tuple[Relation, Relation]:
        """Such a page forgets its `parse_rules`, so that its next fetch offers its links again."""
        update, sql = self.update, self.update.sql
        db = (
            f"FROM {update.scan()} ANTI JOIN {records} USING (url) UNION ALL BY NAME FROM {records}"
        )
        linking = f"SELECT url FROM {parsed} WHERE len(link_urls) > 0 AND refresh_to IS NULL"
        among = sql.store(f"SELECT url, text_hash FROM {records} SEMI JOIN ({linking}) USING (url)")
        ends = sql.store(f"FROM {dead_ends(self.ctx.settings, update.meta, subquery(db), among)}")
        if not ends.rows:
            return records, sources
        links = f"""SELECT url AS page, unnest(link_urls) AS link
                    FROM {parsed} SEMI JOIN {ends} USING (url)"""
        # Where every link is known already, nothing is held back.
        ends = sql.store(f"""SELECT DISTINCT page AS url FROM ({links})
                             WHERE link NOT IN (SELECT url FROM {update.scan()})""")
        counts["site.links_not_followed_from"] = ends.rows
        rules = f"if(url IN (FROM {ends}), NULL, parse_rules) AS parse_rules"
        return (
            subquery(f"SELECT * REPLACE ({rules}) FROM {records}"),
            subquery(f"FROM {sources} ANTI JOIN {ends} USING (url)"),
        )

    def _without_purged(self, links: Relation, counts: Counter[str]) -> Relation:
        if not self.db.purged.exists():
            return links
        purged = self.db.purged.snapshot().scan()
        gone = subquery(f"FROM {purged} ANTI JOIN {self.update.scan()} USING (url)")
        dropped = subquery(f"FROM {links} SEMI JOIN {gone} USING (url)")
        counts["links_to_purged_urls"] = self.update.sql.count(dropped)
        return subquery(f"FROM {links} ANTI JOIN {gone} USING (url)")

    def _apply_attempts(
        self, by_url: Iterable[tuple[CrawlDatum | None, list[Attempt]]], counts: Counter[str]
    ) -> tuple[Relation, Relation]:
        """The changed records, and the fetches whose links count."""
        sql, now = self.update.sql, self.ctx.now()
        records = Staging(sql.scratch_path(), CrawlDatum)
        sources = Staging(sql.scratch_path(), newlinks.LinkingFetch)
        for known, attempts in by_url:
            if known is None and not self.additions:
                counts["not_added"] += 1
                continue
            datum = known or first_record(attempts[0].fetched)
            for attempt in attempts:
                fetched, stale = attempt.fetched, is_stale(datum, attempt, now)
                scoring = not stale and has_new_content(datum, attempt)
                sources.add(
                    newlinks.LinkingFetch(fetched.url, fetched.fetch_time, datum.distance, scoring)
                )
                datum = datum if stale else self.transitions.apply(datum, attempt)
            if datum is known:
                counts["older_than_crawldb"] += 1
            else:
                records.add(datum)
                if known and known.copy_time and datum.same_since == datum.copy_time:
                    counts[_IN_DOUBT] += known.body_hash != datum.body_hash
                skipped = attempts[-1].fetched.status == Status.FETCH_SKIPPED
                counts["left_for_later" if skipped else Status(datum.status).label] += 1
        return records.finish(), sources.finish()

    def _attempts(
        self, fetched: Counted, parsed: Relation, refetches: Container[str]
    ) -> Iterator[tuple[CrawlDatum | None, list[Attempt]]]:
        """For each URL, its record and one attempt from each segment, oldest first."""
        blank = (f"{default_sql(PARSE_RECORD.field(name))} AS {name}" for name in _LINK_COLUMNS)
        sql, db = self.update.sql, self.update.scan()
        is_big = fetched.rows + self.update.rows > _FITS_ONE_QUERY
        stored = [sql.store(f"FROM {db} SEMI JOIN {fetched} USING (url)")] if is_big else []
        joined = subquery(f"""
            SELECT a.* EXCLUDE (file_index, file_row_number, _segment), k.* EXCLUDE (host),
                   p.* REPLACE ({", ".join(blank)}), _segment
            FROM {fetched} a LEFT JOIN {stored[0] if is_big else db} k ON k.url = a.url
            LEFT JOIN {parsed} p ON p.url = a.url AND p.fetch_time = a.fetch_time""")
        if is_big:
            stored.append(joined := sql.store(f"FROM {joined}"))
        rows = sql.rows(f"FROM {joined} ORDER BY url, fetch_time")
        known_at, parsed_at = len(FETCH_RECORD), len(FETCH_RECORD) + len(DATUM)
        for _, group in groupby(rows, key=lambda row: row[0]):
            found = []
            for row in group:
                parse = ParseRecord(*row[parsed_at:-1]) if row[parsed_at] else None
                segment, record = row[-1], FetchRecord(*row[:known_at])
                found.append(Attempt(segment, record, parse, segment in refetches))
            known = CrawlDatum(*row[known_at:parsed_at]) if row[known_at] else None
            yield known, _one_for_each_segment(found)
        sql.drop(*stored)

    def _purge(self, updated: Relation, counts: Counter[str]) -> tuple[Condition, list[int]]:
        """The condition on rows to remove, and the parts that hold any."""
        wanted = {Status.DB_GONE: options.PURGE_GONE, Status.DB_ORPHAN: options.PURGE_ORPHANS}
        statuses = [status for status, setting in wanted.items() if self.ctx.settings[setting]]
        if not statuses:
            return NEVER, []
        sql, condition = self.update.sql, Condition(f"status IN {listed(statuses)}")
        rows = self.update.scan().where(condition)
        urls = sql.share(f"SELECT url FROM {rows} ANTI JOIN {updated} USING (url)")
        counts["purged"] = sql.count(urls)
        if counts["purged"]:
            with self.db.purged.writing(self.ctx.settings, self.ctx.engine, create=True) as purged:
                purged.upsert(urls)
        return condition, self.update.parts_with(condition)


def _one_for_each_segment(attempts: list[Attempt]) -> list[Attempt]:
    """A URL can be both listed and the target of a redirect; the listed one has the score."""

    def merit(attempt: Attempt) -> tuple[bool, float, int]:
        fetched = attempt.fetched
        return fetched.status != Status.FETCH_SKIPPED, fetched.score, fetched.fetch_time

    best = {attempt.segment: attempt for attempt in sorted(attempts, key=merit)}
    return [attempt for attempt in attempts if attempt is best[attempt.segment]]


def _scan_chunks(chunks: Sequence[tuple[Segment, Chunk]]) -> tuple[Counted, Relation]:
    """Their fetch records, each with its segment's name in `_segment`, and their parse records."""
    names = ", ".join(quote(segment.name) for segment, _ in chunks)
    fetched = scan((s.file(FETCH, chunk) for s, chunk in chunks), FETCH_RECORD, numbered=True)
    segment_name = f"([{names}]::VARCHAR[])[file_index::INTEGER + 1]"
    parsed = scan((s.file(PARSE, chunk) for s, chunk in chunks), PARSE_RECORD)
    count = sum(chunk[FETCH].rows for _, chunk in chunks)
    return Counted(f"(SELECT *, {segment_name} AS _segment FROM {fetched})", count), parsed
