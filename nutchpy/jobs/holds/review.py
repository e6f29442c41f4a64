"""Deciding which of a segment's hosts are broken, and taking their answers out of it.

A held answer becomes a record that the URL was left for later, so no other step has to know.
"""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from nutchpy.config.options.outages import HOLD_DAYS
from nutchpy.fetching import records
from nutchpy.jobs.context import Context
from nutchpy.jobs.holds.evidence import PROBES, Tally, read_answers, tallies
from nutchpy.jobs.holds.moves import Moves, Visit
from nutchpy.jobs.holds.state import describe, live_pages
from nutchpy.model.datum import CrawlDatum, FetchRecord
from nutchpy.model.holds import FAILED_LOGIN, FEWEST_BAD, Hold
from nutchpy.model.reasons import ReasonCode
from nutchpy.model.status import ProtocolStatus, Status
from nutchpy.model.urls import host_of
from nutchpy.plugins.urlrules.urlpolicy import UrlPolicy
from nutchpy.storage.chunks import without_fetches
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.pages import HAS_COPY
from nutchpy.storage.records import Staging, has_values, read_records
from nutchpy.storage.segment import FETCH, GENERATE, Chunk, Segment, scan_part
from nutchpy.storage.sql import Sql, TempTable, open_sql, sql_budget
from nutchpy.storage.sqltext import Relation, listed, quote, subquery

log = logging.getLogger(__name__)

# URL filters may reject some of the pages that could be asked for.
_CANDIDATES = 10 * PROBES


@dataclass(slots=True)
class _Doubt:
    host: str
    folder: str  # that all of its bad answers lie in


@dataclass(slots=True)
class _Withheld:
    url: str
    fetch_time: int
    answer: str | None  # None for a URL that only a bad answer led to, which leaves no record


def ensure_reviewed(ctx: Context, segment: Segment) -> None:
    """For a segment whose fetch was stopped. No more pages are asked for."""
    if segment.state().needs_review:
        with segment.locked(), reviewing(ctx, segment) as review:
            if review:
                review.settle()


@contextmanager
def reviewing(ctx: Context, segment: Segment) -> Iterator["Review | None"]:
    """None if there is nothing to look into. Needs the segment's lock."""
    state = segment.state()
    if not state.needs_review:
        yield None
        return
    db = CrawlDb(segment.path.resolve() / str(state.crawldb))
    holds = {hold.host: hold for hold in db.snapshot().meta.holds} if db.exists() else {}
    files = segment.files(FETCH, state.chunks[state.reviewed :])
    if ctx.settings[HOLD_DAYS] and (holds or any(has_values(path, "trouble") for path in files)):
        with open_sql(sql_budget(ctx.settings)) as sql:
            yield Review(ctx, sql, segment, db, holds)
        _note_reviewed(segment)
    else:
        _note_reviewed(segment)  # first, since the parsers may still be at work
        yield None


def _note_reviewed(segment: Segment) -> None:
    with segment.editing() as state:
        state.reviewed = len(state.chunks)


class Review:
    def __init__(
        self, ctx: Context, sql: Sql, segment: Segment, db: CrawlDb, holds: dict[str, Hold]
    ) -> None:
        self._ctx, self._sql, self._segment, self._db, self._holds = ctx, sql, segment, db, holds
        self._now, self._moves = ctx.now(), Moves(sql, segment)

    def check_moves(self, visit: Visit) -> None:
        if self._db.exists():
            answers = self._answers
            self._db.read(lambda db: self._moves.look(answers, db.scan(), visit))
            self._correct_for_moves(answers)

    def read_again(self) -> None:
        """After more has been fetched."""
        self._sql.drop(self._answers)
        del self._answers, self._tallies

    def probes(self) -> list[CrawlDatum]:
        """A few more live pages of each host that is in doubt."""
        doubts = Staging(self._sql.scratch_path(), _Doubt)
        for tally in self._tallies:
            is_thin = tally.host in self._holds and tally.asked < FEWEST_BAD
            if not (tally.probes or tally.is_locked_out) and (tally.is_mostly_bad or is_thin):
                shared = os.path.commonprefix([tally.first_bad, tally.last_bad])  # noqa: RUF071
                doubts.add(_Doubt(tally.host, shared[: shared.rfind("/") + 1]))
        if not doubts.count or not self._db.exists():
            return []
        hosts = doubts.finish()
        found = self._db.read(lambda snapshot: self._witnesses(snapshot.scan(), hosts))
        # A host with too few pages to be held is not worth the requests.
        hosts_worth_it = (
            t.host
            for t in self._tallies
            if t.bad + len(found[t.host]) >= FEWEST_BAD or t.host in self._holds
        )
        return [datum for host in hosts_worth_it for datum in found[host]]

    def to_resume(self) -> tuple[int, Iterator[CrawlDatum]]:
        """The paused URLs of hosts that may yet prove sound or are believed, and how many."""
        hosts = {t.host: t.paused for t in self._tallies if not (t.is_down and self._holds_back(t))}
        paused = f"""SELECT url FROM {self._answers} WHERE is_latest AND host IN {listed(hosts)}
                     AND reason_code = {quote(ReasonCode.PAUSED.value)}"""
        entries = f"FROM {scan_part(GENERATE, [self._segment])} SEMI JOIN ({paused}) USING (url)"
        by_turns = (
            "row_number() OVER (PARTITION BY split_part(url, '/', 3) ORDER BY score DESC, url)"
        )
        return sum(hosts.values()), self._sql.records(CrawlDatum, subquery(entries), by_turns)

    def settle(self) -> Counter[str]:
        """Commit the verdicts, and the segment without the held answers."""
        broken = [tally for tally in self._tallies if tally.is_broken]
        held = [tally for tally in broken if self._holds_back(tally)]
        sound = {t.host for t in self._tallies if t.host in self._holds and self._has_recovered(t)}
        withheld = self._withheld(held)
        chunks = self._unreviewed()
        rewritten = {
            number: self._rewrite(
                chunks[number], (r for p in paths for r in read_records(p, _Withheld))
            )
            for number, paths in self._sql.scatter(f"FROM {withheld}", "source").items()
        }
        judged = {tally.host for tally in broken} | sound
        with self._segment.editing() as state:
            state.chunks[state.reviewed :] = [rewritten.get(n, c) for n, c in enumerate(chunks)]
            state.reviewed = len(state.chunks)
            state.broken = [hold for hold in state.broken if hold.host not in judged]
            state.broken += map(self._finding, broken)
            # A held host is tried again at once on the next run.
            state.given_up = sorted(set(state.given_up) - judged)
            state.sound = sorted(set(state.sound) - judged | sound)
        self._segment.remove_strays()
        for tally in held:
            if tally.answer != FAILED_LOGIN:  # the fetcher has said so
                found = describe(self._finding(tally))
                log.warning("%s seems broken: it answered %s", tally.host, found)
        return Counter(
            held_total=self._sql.value(
                f"SELECT count(DISTINCT url) FILTER (answer IS NOT NULL) FROM {withheld}"
            )
        )

    @cached_property
    def _answers(self) -> TempTable:
        answers = read_answers(self._sql, self._segment, self._unreviewed())
        self._correct_for_moves(answers)
        return answers

    def _correct_for_moves(self, answers: TempTable) -> None:
        if self._db.exists():
            self._db.read(lambda db: self._moves.correct(answers, db.scan()))

    @cached_property
    def _tallies(self) -> list[Tally]:
        found = tallies(self._sql, self._answers, self._holds)
        if not self._db.exists():
            return found
        hosts = [tally.host for tally in found if tally.probes]
        live = self._db.read(lambda db: live_pages(self._sql, db.scan(), hosts))
        return [replace(tally, live=live.get(tally.host, 0)) for tally in found]

    def _unreviewed(self) -> list[Chunk]:
        state = self._segment.state()
        return state.chunks[state.reviewed :]

    def _finding(self, tally: Tally) -> Hold:
        now, name = self._now, self._segment.name
        return Hold(tally.host, tally.answer, tally.detail, tally.first_bad, now, now, name)

    def _has_recovered(self, tally: Tally) -> bool:
        """A host whose very first login failed has no live page to show it by."""
        is_let_in = tally.requests and self._holds[tally.host].answer == FAILED_LOGIN
        return bool(tally.asked or is_let_in) and not tally.is_broken

    def _holds_back(self, tally: Tally) -> bool:
        days = self._ctx.settings[HOLD_DAYS]
        return not self._finding(tally).following(self._holds.get(tally.host), days).believed

    def _witnesses(self, db: Relation, doubts: Relation) -> dict[str, list[CrawlDatum]]:
        """Pages before files, which outlast a broken application, and other folders first."""
        order = f"""content_type NOT LIKE '%html%', starts_with(url, folder),
                    url IN (SELECT url FROM {self._answers}), hash(url)"""
        candidates = subquery(f"""
            SELECT *, row_number() OVER (PARTITION BY host ORDER BY {order}) AS place
            FROM {db.where(HAS_COPY)} JOIN {doubts} USING (host)
            ANTI JOIN (SELECT url FROM {self._answers} WHERE is_asked) USING (url)
            QUALIFY place <= {_CANDIDATES}""")
        policy, scope = self._ctx.plugins.shared(UrlPolicy), self._segment.scope()
        chosen: dict[str, list[CrawlDatum]] = defaultdict(list)
        for datum in self._sql.records(CrawlDatum, candidates, "place"):
            own = chosen[host_of(datum.url)]
            if len(own) < PROBES and not (
                policy.check(datum.url) or (scope and scope.check(datum.url))
            ):
                own.append(datum)
        return chosen

    def _withheld(self, held: Sequence[Tally]) -> Relation:
        """All of these hosts' answers but the owner's wishes and live pages' good answers.

        Where most pages have become a notice or a redirect, no other new page or redirect is good.
        """
        hosts = Staging(self._sql.scratch_path(), Tally)
        for tally in held:
            hosts.add(tally)
        is_wish = f"http_code = 410 OR protocol_status = {ProtocolStatus.ROBOTS_DENIED:d}"
        return self._sql.store(f"""
            WITH RECURSIVE own AS (
                SELECT source, url, fetch_time, answer
                FROM {self._answers} JOIN {hosts.finish()} USING (host)
                WHERE (is_listed OR probe) AND ({is_wish}) IS NOT TRUE
                    AND (trouble IS NOT NULL OR kind = answer OR NOT was_live
                         OR status = {Status.FETCH_SKIPPED:d})),
            hops AS (FROM {self._answers} WHERE NOT is_listed AND NOT probe),
            led_to AS (
                SELECT source, url, fetch_time FROM hops WHERE parent IN (SELECT url FROM own)
                UNION SELECT hops.source, hops.url, hops.fetch_time
                FROM hops JOIN led_to ON hops.parent = led_to.url)
            FROM own UNION ALL SELECT *, NULL FROM led_to""")

    def _rewrite(self, chunk: Chunk, withheld: Iterable[_Withheld]) -> Chunk:
        answers = {(row.url, row.fetch_time): row.answer for row in withheld}
        left = []
        for record in read_records(self._segment.file(FETCH, chunk), FetchRecord):
            if answer := answers.get((record.url, record.fetch_time)):
                # The server's Retry-After still holds; our own pause for robots.txt need not.
                is_ours = record.reason_code == ReasonCode.ROBOTS_DEFERRED.value
                reason, until = (
                    ReasonCode.HELD.reason(answer=answer),
                    None if is_ours else record.retry_time,
                )
                left.append(
                    records.skipped(record, record.fetch_time, reason, until).fetched.record
                )
        return without_fetches(self._segment, chunk, answers, left)
