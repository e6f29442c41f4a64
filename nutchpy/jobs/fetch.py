"""Fetch what is left of a segment's lists, committing as it goes."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from nutchpy.config.options import parse as options
from nutchpy.config.options.fetcher import SERVER_DELAY
from nutchpy.engine.local import LocalEngine
from nutchpy.errors import ConfigError, NutchError
from nutchpy.fetching.fetcher import Fetched, Fetcher
from nutchpy.fetching.resources import LocalResourceError, raise_if_local
from nutchpy.jobs.context import Context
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
from nutchpy.storage.fetchlist import remaining
from nutchpy.storage.hostdelays import read_delays
from nutchpy.storage.lineage import names_with_copies
from nutchpy.storage.lock import exclusive
from nutchpy.storage.segment import Segment

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FetchCounts:
    fetch: Counter[str]
    parse: Counter[str]


def new_fetcher(ctx: Context) -> Fetcher:
    return Fetcher(ctx.settings, ctx.plugins.instances("protocols"), ctx.now)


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
        fetcher = fetcher or stack.enter_context(closing(new_fetcher(ctx)))
        ctx.plugins.require(UrlPolicy)
        state = target.state()
        lists = [n for n in range(len(state.lists)) if state.is_fetched or n not in state.finished]
        with ExitStack() as locks:
            # A cluster's tasks can outlive the command that started them.
            for number in () if ctx.engine.is_local else lists:
                locks.enter_context(exclusive(target.path, _list_lock(number), wait=-1))
            target.remove_strays()
        if ctx.engine.is_local:
            parser = ChunkParser(ctx, target) if parse else None
            counts = _fetch_lists(ctx, target, lists, fetcher, threads, parser)
        else:
            if parse:
                ctx.plugins.require(LinkRules.of(ctx.settings, target.scope()))
            counts = _fetch_on_cluster(ctx, target, lists, threads)
            parser = ChunkParser(ctx, target) if parse else None
        if not counts and state.chunks:
            log.warning("%s is already fetched", segment)
        return FetchCounts(counts, parser.finish() if parser else Counter())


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
    with exclusive(segment.path, _list_lock(number), wait=-1), closing(new_fetcher(ctx)) as fetcher:
        # Another worker may have asked these hosts a moment ago.
        time.sleep(ctx.settings[SERVER_DELAY])
        return _fetch_lists(ctx, segment, [number], fetcher, threads, None, same_host_hops=True)


def _fetch_lists(
    ctx: Context,
    segment: Segment,
    lists: Sequence[int],
    fetcher: Fetcher,
    threads: int | None,
    parser: ChunkParser | None,
    same_host_hops: bool = False,
) -> Counter[str]:
    counts: Counter[str] = Counter()
    writer = FetchWriter(segment, parser.add if parser else None)
    follow = LinkPolicy(ctx.plugins, segment.scope()).redirect
    with remaining(ctx.settings, segment, lists) as (total, listed):
        entries = _screened(ctx, _with_usable_copies(ctx, segment, listed), counts)
        batches = fetcher.run(
            entries,
            follow,
            ctx.stop,
            threads,
            delays=read_delays(segment),
            same_host_hops=same_host_hops,
        )
        done, ctx.stop.listening = 0, True
        try:
            for batch in batches:
                for fetched in batch:
                    writer.add(fetched.record, fetched.content)
                    _count(counts, fetched)
                done += len(batch)
                writer.commit_if_due(total - done)
                if parser:
                    parser.collect()
                ctx.progress("fetching", min(done, total - 1), total)
            writer.flush()
        except (LocalResourceError, ConfigError, MemoryError) as error:
            fetcher.close()  # its idle connections may hold the files that the commit needs
            with suppress(NutchError, OSError, MemoryError):
                writer.flush()
            raise_if_local(error)
            raise
        finally:
            ctx.stop.listening = False
            ctx.progress("fetching", total, total)
    if ctx.stop.is_set():
        raise KeyboardInterrupt
    with segment.editing() as state:
        state.finished = sorted({*state.finished, *lists})
        state.given_up = sorted({*state.given_up, *fetcher.given_up})
    return counts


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
    admit: Callable[..., str | Rejected] = ctx.plugins.shared(UrlPolicy).admit
    for entry in entries:
        url = admit(entry.url, "fetcher", normalize, filter) if normalize or filter else entry.url
        if isinstance(url, Rejected):
            counts[f"filtered.{url.reason}"] += 1
        else:
            yield entry if url == entry.url else replace(entry, url=url)


def _count(counts: Counter[str], fetched: Fetched) -> None:
    record = fetched.record
    reason = reason_of(record)
    code = reason.code if reason else None
    if record.status == Status.FETCH_SKIPPED:
        by_time = code is ReasonCode.TIME_LIMIT
        counts["hit_by_timelimit_total" if by_time else "left_for_later_total"] += 1
        return
    outcome = ProtocolStatus(record.protocol_status or ProtocolStatus.FAILED)
    counts[outcome.label] += 1
    if outcome is ProtocolStatus.ROBOTS_DENIED:
        counts["robots_denied_total"] += 1
    elif code is ReasonCode.REDIRECT_DROPPED:
        counts["redirects_not_followed_total"] += 1
    if fetched.content:
        counts["bytes_downloaded_total"] += len(fetched.content.body)
        counts["truncated_total"] += fetched.content.truncated
