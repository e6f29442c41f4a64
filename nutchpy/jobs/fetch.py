"""Fetch what is left of a segment's lists, committing as it goes."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from nutchpy.config.options import parse as options
from nutchpy.config.options.fetcher import SERVER_DELAY
from nutchpy.engine.local import LocalEngine
from nutchpy.errors import ConfigError, NutchError
from nutchpy.fetching.fetcher import Fetched, Fetcher
from nutchpy.fetching.redirects import admit
from nutchpy.fetching.resources import LocalResourceError, raise_if_local
from nutchpy.jobs.context import Context
from nutchpy.jobs.holds.review import Review, reviewing
from nutchpy.jobs.parse.pageparser import LinkRules
from nutchpy.jobs.parse.step import ChunkParser
from nutchpy.model.datum import CrawlDatum
from nutchpy.model.plugins import Rejected
from nutchpy.model.reasons import ReasonCode, reason_of
from nutchpy.model.status import ProtocolStatus, Status
from nutchpy.plugins.registry import Plugins
from nutchpy.plugins.urlrules.linkpolicy import LinkPolicy
from nutchpy.plugins.urlrules.urlpolicy import UrlPolicy
from nutchpy.storage.chunks import FetchWriter
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.fetchlist import remaining
from nutchpy.storage.hostdelays import read_delays
from nutchpy.storage.lineage import names_with_copies
from nutchpy.storage.lock import exclusive
from nutchpy.storage.segment import GENERATE, Segment

log = logging.getLogger(__name__)

_VISIT_HOPS = 3
# With no delay, so many pages come faster than one worker can parse them.
_MANY_URLS = 50
# Probes get this long even after the time limit, since without them pages would be lost.
_PROBE_SECONDS = 60


@dataclass(frozen=True)
class FetchCounts:
    fetch: Counter[str]
    parse: Counter[str]


def new_fetcher(ctx: Context, renders: bool = False) -> Fetcher:
    """One that `renders` uses the browser for pages that are empty without it."""
    protocols = ctx.plugins.instances("protocols")
    if renders:
        from nutchpy.plugins.protocols.rendering.protocol import rendering_shells

        protocols = rendering_shells(ctx.settings, protocols)
    return Fetcher(ctx.settings, protocols, ctx.now)


def _fetcher_for(ctx: Context, segment: Segment) -> Fetcher:
    """It renders if the segment's crawl remembers `-render`."""
    db = CrawlDb(segment.path.resolve() / str(segment.state().crawldb))
    return new_fetcher(ctx, renders=db.exists() and bool(db.snapshot().meta.render))


def fetch(
    ctx: Context,
    segment: Path | str,
    *,
    threads: int | None = None,
    parse: bool | None = None,
    fetcher: Fetcher | None = None,
) -> FetchCounts:
    """`parse` defaults to `fetcher.parse`. Pass one `fetcher` to keep delays between segments."""
    segment = Path(segment)
    target = Segment(segment.absolute())
    parse = ctx.settings[options.FETCHER_PARSE] if parse is None else parse
    parse = parse or not ctx.settings[options.STORE_CONTENT]
    with Segment(segment).locked(), ExitStack() as stack:
        fetcher = fetcher or stack.enter_context(closing(_fetcher_for(ctx, target)))
        ctx.plugins.require(UrlPolicy)
        state = target.state()
        lists = [n for n in range(len(state.lists)) if state.is_fetched or n not in state.finished]
        with ExitStack() as locks:
            # A cluster's tasks can outlive the command that started them.
            for number in () if ctx.engine.is_local else lists:
                locks.enter_context(exclusive(target.path, _list_lock(number), wait=-1))
            target.remove_strays()
        if ctx.engine.is_local:
            if parse and not ctx.settings[SERVER_DELAY] and state.count(GENERATE) >= _MANY_URLS:
                ctx.engine.warm_up(ChunkParser.__module__, workers=2)
            parser = ChunkParser(ctx, target) if parse else None
            counts = _Passes(ctx, target, fetcher, threads, parser).over_lists(lists)
        else:
            if parse:
                ctx.plugins.require(LinkRules.of(ctx.settings, target.scope()))
            counts = _fetch_on_cluster(ctx, target, lists, threads)
            parser = ChunkParser(ctx, target) if parse else None
        if not counts and state.chunks:
            log.warning("%s is already fetched", segment)
        with reviewing(ctx, target) as review:
            if review:
                counts += _Passes(ctx, target, fetcher, threads, parser).for_review(review)
            parsed = parser.finish() if parser else Counter()
            if review:
                counts += review.settle()
        return FetchCounts(counts, parsed)


def _list_lock(number: int) -> str:
    return f".list-{number}"


def _fetch_on_cluster(
    ctx: Context, segment: Segment, lists: Sequence[int], threads: int | None
) -> Counter[str]:
    tasks = [ctx.engine.submit(_fetch_one_list, ctx.plugins, segment, n, threads) for n in lists]
    return sum((task.result() for task in tasks), Counter[str]())


def _fetch_one_list(
    plugins: Plugins, segment: Segment, number: int, threads: int | None
) -> Counter[str]:
    ctx = Context(plugins, LocalEngine(1))
    # The lock keeps a list, and so its hosts, with one worker even if its task is run twice.
    with (
        exclusive(segment.path, _list_lock(number), wait=-1),
        closing(_fetcher_for(ctx, segment)) as fetcher,
    ):
        # Another worker may have asked these hosts a moment ago.
        time.sleep(ctx.settings[SERVER_DELAY])
        return _Passes(ctx, segment, fetcher, threads, same_host_hops=True).over_lists([number])


@dataclass(frozen=True)
class _Passes:
    ctx: Context
    segment: Segment
    fetcher: Fetcher
    threads: int | None
    parser: ChunkParser | None = None
    same_host_hops: bool = False

    def over_lists(self, lists: Sequence[int]) -> Counter[str]:
        with remaining(self.ctx.settings, self.segment, lists) as (total, listed):
            counts = self._fetch(listed, total, is_first=True)
        with self.segment.editing() as state:
            state.finished = sorted({*state.finished, *lists})
        return counts

    def for_review(self, review: Review) -> Counter[str]:
        """Ask the hosts in doubt for other pages, and go on with those that are not down."""
        review.check_moves(self._visit)
        counts = self._probe(review)
        total, paused = review.to_resume()
        if total:
            counts += self._fetch(paused, total)
            review.read_again()
            counts += self._probe(review)
        return counts

    def _visit(self, source: str, url: str, trusted: bool) -> Fetched | None:
        """Nothing is stored: a URL that the crawl wants gets its own turn."""
        follow = LinkPolicy(self.ctx.plugins, self.segment.scope()).redirect
        if isinstance(target := admit(source, url, follow), Rejected):
            return None
        self._wait_for_workers()
        return self.fetcher.get(target, trusted=trusted, redirects=_VISIT_HOPS, follow=follow)

    def _wait_for_workers(self) -> None:
        """A cluster's worker may have just asked the same hosts."""
        if not self.ctx.engine.is_local:
            time.sleep(self.ctx.settings[SERVER_DELAY])

    def _probe(self, review: Review) -> Counter[str]:
        if not (probes := review.probes()):
            return Counter()
        self._wait_for_workers()
        counts = self._fetch(probes, len(probes), probed={datum.url for datum in probes})
        review.read_again()
        return counts + Counter(probes_total=len(probes))

    def _fetch(
        self,
        listed: Iterable[CrawlDatum],
        total: int,
        is_first: bool = False,
        probed: Container[str] = (),
    ) -> Counter[str]:
        ctx, segment, fetcher, parser = self.ctx, self.segment, self.fetcher, self.parser
        counts: Counter[str] = Counter()
        writer = FetchWriter(segment, parser.add if parser else None)
        batches = fetcher.run(
            _screened(ctx, _with_usable_copies(ctx, segment, listed), counts),
            LinkPolicy(ctx.plugins, segment.scope()).redirect,
            ctx.stop,
            self.threads,
            delays=read_delays(segment),
            same_host_hops=self.same_host_hops,
            is_first=is_first,
            least_seconds=_PROBE_SECONDS if probed else 0,
        )
        done, ctx.stop.listening = 0, True
        try:
            for batch in batches:
                for fetched in batch:
                    fetched.record.probe = fetched.record.url in probed
                    writer.add(fetched.record, fetched.content)
                    _count(counts, fetched)
                done += len(batch)
                writer.commit_if_due(total - done)
                if parser:
                    parser.collect()
                self._tell_watchers(batch, writer)
                ctx.progress("fetching", min(done, total - 1), total)
            writer.flush()
        except (LocalResourceError, ConfigError, MemoryError) as error:
            fetcher.close()  # its idle connections may hold the files that the commit needs
            with suppress(NutchError, OSError, MemoryError):
                writer.flush()
            raise_if_local(error)
            raise
        finally:
            batches.close()  # or its threads would go on for as long as a traceback is kept
            ctx.stop.listening = False
            ctx.progress("fetching", total, total)
        if ctx.stop.is_set():
            raise KeyboardInterrupt
        if fetcher.given_up:
            with segment.editing() as state:
                state.given_up = sorted({*state.given_up, *fetcher.given_up})
        return counts

    def _tell_watchers(self, batch: Sequence[Fetched], writer: FetchWriter) -> None:
        watchers = self.ctx.watchers
        try:
            for watcher in watchers:
                watcher.fetched(batch)
        except Exception:  # a caller's own; the pages themselves are sound
            writer.flush()
            raise
        if self.parser and self.parser.is_idle and sum(watcher.idle() for watcher in watchers):
            writer.flush()


def _with_usable_copies(
    ctx: Context, segment: Segment, entries: Iterable[CrawlDatum]
) -> Iterator[CrawlDatum]:
    """Send a conditional request only if the stored copy exists and was parsed by these rules."""
    rules = LinkRules.of(ctx.settings, segment.scope()).digest(ctx.plugins)
    present = names_with_copies(segment.path.resolve().parent)
    for entry in entries:
        if entry.segment not in present or entry.parse_rules != rules:
            entry.segment = entry.etag = entry.last_modified = None
        yield entry


def _screened(
    ctx: Context, entries: Iterable[CrawlDatum], counts: Counter[str]
) -> Iterator[CrawlDatum]:
    normalize = ctx.settings[options.NORMALIZE_FETCH_LIST]
    filter = ctx.settings[options.FILTER_FETCH_LIST]
    screen: Callable[..., str | Rejected] = ctx.plugins.shared(UrlPolicy).admit
    for entry in entries:
        url = screen(entry.url, "fetcher", normalize, filter) if normalize or filter else entry.url
        if isinstance(url, Rejected):
            counts[f"filtered.{url.reason}"] += 1
        else:
            yield entry if url == entry.url else replace(entry, url=url)


def _count(counts: Counter[str], fetched: Fetched) -> None:
    record = fetched.record
    reason = reason_of(record)
    code = reason.code if reason else None
    if code is ReasonCode.PAUSED:
        return  # it is asked for or held before the step ends
    if record.status == Status.FETCH_SKIPPED:
        by_time = code is ReasonCode.TIME_LIMIT
        counts["hit_by_timelimit_total" if by_time else "left_for_later_total"] += 1
        return
    outcome = ProtocolStatus(record.protocol_status or ProtocolStatus.FAILED)
    counts[outcome.label] += 1
    if outcome is ProtocolStatus.ROBOTS_DENIED:
        counts["robots_denied_total"] += 1
    elif code in (ReasonCode.CHALLENGE, ReasonCode.LOGIN):
        counts[f"{code.value}_pages_total"] += 1
    elif code is ReasonCode.REDIRECT_DROPPED:
        counts["redirects_not_followed_total"] += 1
    if fetched.content:
        counts["bytes_downloaded_total"] += len(fetched.content.body)
        counts["truncated_total"] += fetched.content.truncated
