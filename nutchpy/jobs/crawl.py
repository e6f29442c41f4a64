"""The whole cycle: the steps in a loop. A run that was killed goes on where it stopped."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import perf_counter

from nutchpy.config.options.db import SCHEDULE_CLASS
from nutchpy.config.options.index import LOCAL_INDEX
from nutchpy.fetching.fetcher import Fetcher
from nutchpy.jobs.context import Context
from nutchpy.jobs.dedup import dedup
from nutchpy.jobs.fetch import fetch, new_fetcher
from nutchpy.jobs.generate import Selection, generate
from nutchpy.jobs.generate.hostlimits import with_host_limits
from nutchpy.jobs.inject import inject
from nutchpy.jobs.inject.submissions import inject_approved
from nutchpy.jobs.invertlinks import invertlinks
from nutchpy.jobs.parse.pageparser import LinkRules
from nutchpy.jobs.updatedb import updatedb
from nutchpy.model.datum import DAY
from nutchpy.model.paths import AnyPath, OneOrMore, as_strings
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.pending import pending_segments, segments_in
from nutchpy.storage.run import Run, crawl_lock, read_run, write_run
from nutchpy.storage.segment import Segment

log = logging.getLogger(__name__)

NO_SCOPE = "none"
# For this long after a run began, the same command counts as a rerun of it.
_SAME_NIGHT = DAY // 2
# Told each step's name and counts as it ends.
Observer = Callable[[str, Mapping[str, int]], None]


@dataclass(frozen=True)
class Plan:
    depth: int = 5
    top_n: int | None = None
    threads: int | None = None
    scope: str | None = None  # None keeps the crawl's own; NO_SCOPE ends it
    refetch: bool = False
    sitemaps: bool = False
    index: bool = True
    semantic: bool = False  # true turns search by meaning on; the index remembers that


@dataclass
class Outcome:
    rounds: int = 0
    stopped_because: str = ""  # why nothing was due, if the loop ended early
    counts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))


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

        ctx.plugins.require(ContentReader)  # a wrong selector should not wait for the last step
    with closing(new_fetcher(ctx)) as fetcher, crawl_lock(folder, create=True):
        return _Crawl(ctx, CrawlFolder(folder), plan, fetcher, observer).run(as_strings(seeds))


@dataclass
class _Crawl:
    ctx: Context
    folder: CrawlFolder
    plan: Plan
    fetcher: Fetcher
    observer: Observer
    outcome: Outcome = field(default_factory=Outcome)
    _lap: float = field(default_factory=perf_counter)

    def run(self, seeds: Sequence[str]) -> Outcome:
        self._seed(seeds)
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
        self._index()
        self._embed()
        write_run(self.folder, replace(run, finished=self.ctx.now()))
        return self.outcome

    def _seed(self, seeds: Sequence[str]) -> None:
        ctx, db = self.ctx, CrawlDb(self.folder.crawldb)
        if seeds:
            self._done("inject", inject(ctx, db.path, seeds))
        if approved := inject_approved(ctx, self.folder.path):
            self._done("submissions", approved)
        scope = None if self.plan.scope == NO_SCOPE else self.plan.scope
        if db.snapshot().meta.scope != scope and self.plan.scope:
            with db.writing(ctx.settings, ctx.engine) as update:
                update.meta.scope = scope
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
        return Run(started, after, plan.depth, plan.top_n, plan.refetch, changes_since=since)

    def _run_rounds(self, run: Run) -> Run:
        db, folder = CrawlDb(self.folder.crawldb), self.folder
        for segment in pending_segments(db.path, db.snapshot().meta, folder.segments):
            log.info("finishing %s, which an earlier run left", segment.path)
            self._work_through(segment)
        self.outcome.rounds = sum(s.name > run.after for s in segments_in(folder.segments))
        selection = Selection(self.plan.top_n, refetch_through=run.after if run.refetch else None)
        while self.outcome.rounds < self.plan.depth and self._round(selection):
            self.outcome.rounds += 1
        run = replace(run, rounds_done=True)
        write_run(folder, run)
        return run

    def _round(self, selection: Selection) -> bool:
        selection = with_host_limits(self.ctx, selection)
        generated = generate(self.ctx, self.folder.crawldb, self.folder.segments, selection)
        self.outcome.stopped_because = generated.why_none
        self._done("generate", generated.counts)
        for path in generated.segments:
            log.info("round %d: %s", self.outcome.rounds + 1, path)
            self._work_through(Segment(path))
        return bool(generated.segments)

    def _work_through(self, segment: Segment) -> None:
        if not segment.state().is_fetched:
            threads = self.plan.threads
            counts = fetch(
                self.ctx, segment.path, threads=threads, parse=True, fetcher=self.fetcher
            )
            self._done("fetch", counts.fetch)
            self._done("parse", counts.parse)
        self._done("updatedb", updatedb(self.ctx, self.folder.crawldb, [segment.path]))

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
