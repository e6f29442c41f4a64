"""The whole cycle: the steps in a loop. A run that was killed goes on where it stopped."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from time import perf_counter

from nutchpy.config.options.db import SCHEDULE_CLASS
from nutchpy.config.options.fetcher import AHEAD
from nutchpy.config.options.index import EARLY_SECONDS, LOCAL_INDEX
from nutchpy.errors import InputError
from nutchpy.fetching.fetcher import Fetcher
from nutchpy.jobs.ahead.choices import can_foresee, conditions_of
from nutchpy.jobs.ahead.scouts import Scouts
from nutchpy.jobs.context import SHOWN_ELSEWHERE, Context, Watcher
from nutchpy.jobs.dedup import dedup
from nutchpy.jobs.fetch import fetch, new_fetcher
from nutchpy.jobs.generate import Selection, generate
from nutchpy.jobs.generate.candidates import not_tried_since
from nutchpy.jobs.generate.hostlimits import with_host_limits
from nutchpy.jobs.generate.step import count_due
from nutchpy.jobs.holds.news import SiteNews, site_news
from nutchpy.jobs.holds.state import accept, believe_unchecked, standing
from nutchpy.jobs.inject import inject
from nutchpy.jobs.inject.submissions import inject_approved
from nutchpy.jobs.invertlinks import invertlinks
from nutchpy.jobs.parse.pageparser import LinkRules
from nutchpy.jobs.parse.step import ensure_parsed
from nutchpy.jobs.reach import (
    MovedSeed,
    ScriptHost,
    host_beyond_seeds,
    is_unbounded,
    make_shells_due,
    moved_seeds,
    nofollow_seeds,
    script_hosts,
)
from nutchpy.jobs.readdb import stats
from nutchpy.jobs.shared.filterfaults import filter_faults
from nutchpy.jobs.sites.verdicts import probe_for_soft_404s
from nutchpy.jobs.updatedb import updatedb
from nutchpy.model.datum import DAY
from nutchpy.model.paths import AnyPath, OneOrMore, as_strings
from nutchpy.model.reasons import ReasonCode
from nutchpy.model.scope import MODES
from nutchpy.model.status import LIVE
from nutchpy.storage.ahead import AheadStore
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.pending import pending_segments, segments_in
from nutchpy.storage.run import Run, crawl_lock, read_run, write_run
from nutchpy.storage.segment import Segment
from nutchpy.storage.sql import open_sql, sql_budget
from nutchpy.storage.sqltext import Condition, listed

log = logging.getLogger(__name__)

NO_SCOPE = NO_RENDERING = "none"
# For this long after a run began, the same command counts as a rerun of it.
_SAME_NIGHT = DAY // 2
_ANSWERS = ("success", "notmodified", "moved", "temp_moved")
_ERRORS = ("exception", "failed", "retry", "proto_not_found", "left_for_later_total")
_MISSING = ("notfound", "gone", "access_denied")
# Told each step's name and counts as it ends.
Observer = Callable[[str, Mapping[str, int]], None]


@dataclass(frozen=True)
class Plan:
    depth: int | None = 5  # None goes on until nothing is due
    top_n: int | None = None
    threads: int | None = None
    scope: str | None = None  # None keeps the crawl's own; NO_SCOPE ends it
    refetch: bool = False
    sitemaps: bool = False
    index: bool = True
    semantic: bool = False  # true turns search by meaning on; the index remembers that
    accept: Sequence[str] = ()  # hosts whose bad answers are to be believed
    render: str | None = None  # "auto"; None keeps the crawl's own; NO_RENDERING ends it


@dataclass
class Outcome:
    rounds: int = 0
    stopped_because: str = ""  # why nothing was due, if the loop ended early
    counts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    sites: SiteNews = field(default_factory=SiteNews)
    every_fetch_failed: bool = False
    waiting: int = 0  # URLs that were still due when `depth` ended the loop
    refetch_waits: bool = False  # whether some of those are due only to `refetch`
    moved_seeds: list[MovedSeed] = field(default_factory=list)
    nofollow_seeds: list[str] = field(default_factory=list)
    script_hosts: list[ScriptHost] = field(default_factory=list)  # whose pages need `render`


def crawl(
    ctx: Context,
    folder: AnyPath,
    seeds: OneOrMore,
    plan: Plan | None = None,
    observer: Observer = lambda step, counts: None,
) -> Outcome:
    """Each of `seeds` is a file, a folder or a URL. There may be none if the crawl exists."""
    folder, plan = Path(folder), plan or Plan()
    ctx.plugins.require(lambda plugins: plugins.chosen("schedules", SCHEDULE_CLASS))
    ctx.plugins.require(LinkRules.of(ctx.settings, None))
    if plan.index:
        from nutchpy.jobs.shared.maincontent import ContentReader
        from nutchpy.plugins.indexfilters.chain import DocumentMaker

        ctx.plugins.require(ContentReader)  # a wrong selector should not wait for the last step
        ctx.plugins.require(DocumentMaker)
    _check(plan)
    db = CrawlDb(CrawlFolder(folder).crawldb)
    render = plan.render or (db.snapshot().meta.render if db.exists() else None)
    with closing(new_fetcher(ctx, render == "auto")) as fetcher, crawl_lock(folder, create=True):
        return _Crawl(ctx, CrawlFolder(folder), plan, fetcher, observer).run(as_strings(seeds))


def _check(plan: Plan) -> None:
    """The command line has checked these; a Python program has not."""
    for name, choices in (("scope", (*MODES, NO_SCOPE)), ("render", ("auto", NO_RENDERING))):
        if (value := getattr(plan, name)) not in (None, *choices):
            raise InputError(f"{name} is {value!r}: expected {' or '.join(choices)}")
    for name, number in (("depth", plan.depth), ("top_n", plan.top_n)):
        if number is not None and not (isinstance(number, Integral) and number >= 0):
            raise InputError(f"{name} is {number!r}: expected a whole number, 0 or more")


def _once_a_run(run: Run, was_answered: bool) -> Condition:
    """What lets `-depth all` end, though a URL may stay due or soon be due again.

    One that was put off without a request gets another turn, unless the last round had no answer.
    """
    untried = not_tried_since(run.after)
    put_off = listed(code.value for code in ReasonCode if code.skips)
    return Condition(f"({untried} OR reason_code IN {put_off})" if was_answered else untried)


@dataclass
class _Crawl:
    ctx: Context
    folder: CrawlFolder
    plan: Plan
    fetcher: Fetcher
    observer: Observer
    outcome: Outcome = field(default_factory=Outcome)
    _not_found_answers: dict[str, str | None] = field(default_factory=dict)
    _may_stray: bool = False  # whether to warn when the crawl leaves its seeds' sites
    _watchers: Sequence[Watcher] = ()
    _lap: float = field(default_factory=perf_counter)

    def run(self, seeds: Sequence[str]) -> Outcome:
        db = CrawlDb(self.folder.crawldb)
        is_new = not db.exists()
        self._seed(seeds)
        if is_new and self.plan.refetch:
            log.warning(
                "-refetch has nothing to fetch again, as %s is a new crawl; "
                "to bring an earlier one up to date, name it with -dir",
                self.folder.path,
            )
        self._may_stray = self.plan.scope != NO_SCOPE and is_unbounded(self.ctx, db.snapshot())
        self._accept()
        last = self._unfinished_run()
        if last and not self._is_an_earlier_night(last):
            run = last
        else:
            started = self.ctx.now()
            if last:
                self._finish_earlier(last)
            run = self._new_run(started)
            write_run(self.folder, run)
        run = self._run_rounds(run)
        self._note_unreached(run)
        self._index()
        self._embed()
        write_run(self.folder, self._concluded(run))
        return self.outcome

    def _accept(self) -> None:
        ctx, db = self.ctx, CrawlDb(self.folder.crawldb)
        if self.plan.accept or db.snapshot().meta.holds:
            with db.writing(ctx.settings, ctx.engine) as update:
                accept(update, self.plan.accept, ctx.now())

    def _note_unreached(self, run: Run) -> None:
        ctx, folder, outcome = self.ctx, self.folder, self.outcome
        if not outcome.stopped_because:
            due = Selection(condition=_once_a_run(run, True), run_after=run.after)
            outcome.waiting = count_due(ctx, folder.crawldb, folder.segments, due)
            if run.refetch:
                due = replace(due, refetch_through=run.after)
                in_all = count_due(ctx, folder.crawldb, folder.segments, due)
                outcome.waiting, outcome.refetch_waits = in_all, in_all > outcome.waiting
        db = CrawlDb(folder.crawldb).snapshot()
        own = [segment for segment in segments_in(folder.segments) if segment.name > run.after]
        with open_sql(sql_budget(ctx.settings)) as sql:
            outcome.moved_seeds = moved_seeds(ctx, sql, db, own)
            parsed = outcome.counts.get("parse", Counter())
            if any("nofollow" in name for name in parsed):
                outcome.nofollow_seeds = nofollow_seeds(sql, db, own)
            if parsed["script_shells"]:
                outcome.script_hosts = script_hosts(sql, db, own)

    def _concluded(self, run: Run) -> Run:
        ctx, outcome, db = self.ctx, self.outcome, CrawlDb(self.folder.crawldb)
        since = run.changes_since or run.started
        if any(hold.checked_time < since for hold in standing(db.snapshot().meta)):
            with db.writing(ctx.settings, ctx.engine) as update:
                believe_unchecked(ctx.settings, update.meta, since)
        outcome.sites = site_news(ctx, db.path, run.held, since, all_held=True)
        outcome.every_fetch_failed = self._every_fetch_failed()
        has_errors = outcome.counts.get("index", Counter())["errors_total"]
        has_errors = has_errors or filter_faults(*outcome.counts.values()) != ""
        is_good = not (outcome.sites.alerts or outcome.every_fetch_failed or has_errors)
        held = [hold.host for hold in standing(db.snapshot().meta)]
        now = ctx.now()
        return replace(run, finished=now, last_good=now if is_good else run.last_good, held=held)

    def _every_fetch_failed(self) -> bool:
        """A run that found only dead links has failed only if the crawl has no live page at all."""
        fetched = self.outcome.counts.get("fetch", Counter())
        if any(map(fetched.get, _ANSWERS)) or not any(map(fetched.get, _ERRORS + _MISSING)):
            return False
        if any(map(fetched.get, _ERRORS)):
            return True
        statuses = stats(self.ctx, self.folder.crawldb).statuses
        return not any(status in statuses for status in LIVE)

    def _seed(self, seeds: Sequence[str]) -> None:
        ctx, db = self.ctx, CrawlDb(self.folder.crawldb)
        if seeds:
            self._done(
                "inject", inject(ctx, db.path, seeds, keeps_routes=self.plan.render == "auto")
            )
        if approved := inject_approved(ctx, self.folder.path, self.fetcher):
            self._done("submissions", approved)
        scope = None if self.plan.scope == NO_SCOPE else self.plan.scope
        if db.snapshot().meta.scope != scope and self.plan.scope:
            with db.writing(ctx.settings, ctx.engine) as update:
                update.meta.scope = scope
        render = None if self.plan.render == NO_RENDERING else self.plan.render
        if db.snapshot().meta.render != render and self.plan.render:
            with db.writing(ctx.settings, ctx.engine) as update:
                update.meta.render = render
                if render:
                    make_shells_due(update, segments_in(self.folder.segments), ctx.now())
        if self.plan.sitemaps:
            from nutchpy.jobs.inject.sitemap import sitemap

            self._done("sitemap", sitemap(ctx, db.path, fetcher=self.fetcher))

    def _unfinished_run(self) -> Run | None:
        """One with the same plan, whose rounds count towards `depth`."""
        plan, last = self.plan, read_run(self.folder)
        if last is None or last.finished:
            return None
        same = (last.depth, last.top_n, last.refetch) == (plan.depth, plan.top_n, plan.refetch)
        return last if same else None

    def _is_an_earlier_night(self, last: Run) -> bool:
        """Whether this command asks for a new run, and not only for the end of the last."""
        is_old = abs(self.ctx.now() - last.started) > _SAME_NIGHT
        return (last.rounds_done or is_old) if last.refetch else (last.rounds_done and is_old)

    def _finish_earlier(self, last: Run) -> None:
        log.info("finishing the last run first")
        if not last.rounds_done:
            self._run_rounds(last)
        try:
            self._index()
        except Exception as error:
            # Tonight's pages come first. Indexing is tried again after them, and raises then.
            log.warning("%s", error)

    def _new_run(self, started: int) -> Run:
        db, plan = CrawlDb(self.folder.crawldb).snapshot(), self.plan
        after = max(db.meta.last_segment, *(s.name for s in segments_in(self.folder.segments)), "")
        waiting = (s.state() for s in pending_segments(db.path, db.meta, self.folder.segments))
        earlier = [state.generated for state in waiting if state.chunks]
        if (last := read_run(self.folder)) and not last.finished:
            earlier.append(last.changes_since or last.started)
        since = min([started, *earlier])
        run = Run(started, after, plan.depth, plan.top_n, plan.refetch, changes_since=since)
        return replace(run, last_good=last.last_good, held=last.held) if last else run

    def _run_rounds(self, run: Run) -> Run:
        render = CrawlDb(self.folder.crawldb).snapshot().meta.render
        conditions = conditions_of(self.ctx.settings, render, self.plan.refetch)
        ahead = AheadStore(self.folder.ahead, conditions, self.ctx.now())
        with closing(ahead), ExitStack() as stack:
            self.fetcher.keep_ahead_in(ahead)
            self._watchers = [stack.enter_context(closing(w)) for w in self._own_watchers(run)]
            self._rounds(run, ahead)
        ahead.delete()
        run = replace(run, rounds_done=True)
        write_run(self.folder, run)
        return run

    def _own_watchers(self, run: Run) -> list[Watcher]:
        """They use the time that fetching spends waiting."""
        ctx, plan, watchers = self.ctx, self.plan, list[Watcher]()
        if plan.index and ctx.settings[LOCAL_INDEX] and ctx.settings[EARLY_SECONDS]:
            from nutchpy.jobs.index.early import EarlyIndex

            earlier = [s for s in segments_in(self.folder.segments) if s.name > run.after]
            watchers.append(EarlyIndex(ctx, self.folder, earlier))
        is_wanted = ctx.settings[AHEAD] and ctx.engine.is_local
        if is_wanted and plan.top_n is None and can_foresee(ctx.settings):
            told = replace(ctx, watchers=[*ctx.watchers, *watchers])
            db = CrawlDb(self.folder.crawldb)
            watchers.append(Scouts(told, db, self.fetcher, plan.depth, self._not_found_answers))
        return watchers

    def _rounds(self, run: Run, ahead: AheadStore) -> None:
        db, folder = CrawlDb(self.folder.crawldb), self.folder
        own = sorted(s.name for s in segments_in(folder.segments) if s.name > run.after)
        for segment in pending_segments(db.path, db.snapshot().meta, folder.segments):
            log.info("finishing %s, which an earlier run left", segment.path)
            self._work_through(segment, len(own) if own[-1:] == [segment.name] else 0, True)
        self.outcome.rounds = len(own)
        through = run.after if run.refetch else None
        selection = Selection(self.plan.top_n, refetch_through=through, run_after=run.after)
        depth, was_answered = self.plan.depth, True
        while depth is None or self.outcome.rounds < depth:
            if depth is None:
                selection = replace(selection, condition=_once_a_run(run, was_answered))
            answers = self._answers()
            if not self._round(selection):
                break
            self.outcome.rounds += 1
            was_answered = self._answers() > answers
            ahead.forget_adopted()

    def _answers(self) -> int:
        fetched = self.outcome.counts.get("fetch", Counter())
        return sum(fetched[name] for name in _ANSWERS + _MISSING)

    def _round(self, selection: Selection) -> bool:
        selection = with_host_limits(self.ctx, selection)
        generated = generate(self.ctx, self.folder.crawldb, self.folder.segments, selection)
        self.outcome.stopped_because = generated.why_none
        if (tried := generated.counts.pop("expr_rejected_total", 0)) and not generated.segments:
            self.outcome.stopped_because = f"{tried} are due, but this run has tried them already"
        self._done("generate", generated.counts)
        for path in generated.segments:
            log.info("round %d: %s", self.outcome.rounds + 1, path, extra=SHOWN_ELSEWHERE)
            self._work_through(Segment(path), self.outcome.rounds + 1)
        return bool(generated.segments)

    def _warn_if_straying(self, segment: Segment) -> None:
        with open_sql(sql_budget(self.ctx.settings)) as sql:
            host = host_beyond_seeds(sql, CrawlDb(self.folder.crawldb).snapshot(), segment)
        if host:
            self._may_stray = False
            log.warning(
                "this crawl is leaving its seeds' sites, for %s, and no filter limits it. "
                "`-scope host` keeps it to them; `-scope none` ends this warning",
                host,
            )

    def _work_through(self, segment: Segment, round: int, is_left_over: bool = False) -> None:
        """`round` is 0 unless this run's next round comes straight after it."""
        state = segment.state()
        if not state.is_fetched or state.needs_review:
            if self._may_stray:
                self._warn_if_straying(segment)
            ctx = replace(self.ctx, watchers=[*self.ctx.watchers, *self._watchers])
            for watcher in self.ctx.watchers:
                watcher.listed(segment, 0 if is_left_over else round)
            for watcher in self._watchers:
                watcher.listed(segment, round)
            threads = self.plan.threads
            counts = fetch(ctx, segment.path, threads=threads, parse=True, fetcher=self.fetcher)
            self._done("fetch", counts.fetch)
            self._done("parse", counts.parse)
        elif state.unparsed:
            self._done("parse", ensure_parsed(self.ctx, [segment]))
        updated = updatedb(self.ctx, self.folder.crawldb, [segment.path])
        db = CrawlDb(self.folder.crawldb)
        updated += probe_for_soft_404s(self.ctx, db, self.fetcher, self._not_found_answers)
        self._done("updatedb", updated)

    def _index(self) -> None:
        if not self.plan.index:
            return
        from nutchpy.jobs.index.step import sync_index

        ctx, folder = self.ctx, self.folder
        paths = [segment.path for segment in segments_in(folder.segments)]
        # Parsing has normalized and filtered these links already.
        links = invertlinks(ctx, folder.linkdb, paths, normalize=False, filter=False, only_new=True)
        self._done("invertlinks", links)
        self._done("dedup", dedup(ctx, folder.crawldb))
        self._done("index", sync_index(ctx, folder.path))

    def _embed(self) -> None:
        if not self.plan.index or not self.ctx.settings[LOCAL_INDEX]:
            return
        from nutchpy.jobs.index.embed import embed

        if (counts := embed(self.ctx, self.folder.index, self.plan.semantic)) is not None:
            self._done("embed", counts)

    def _done(self, step: str, counts: Counter[str]) -> None:
        now = perf_counter()
        self.outcome.seconds[step] += now - self._lap
        self._lap = now
        self.outcome.counts[step] += counts
        self.observer(step, counts)
