"""Choose the URLs to fetch next, and make segments of them."""

import logging
import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from nutchpy.config.options import generate as options
from nutchpy.config.options.db import INTERVAL_MAX
from nutchpy.config.options.outages import HOLD_DAYS
from nutchpy.jobs.context import Context
from nutchpy.jobs.generate.candidates import (
    BY_PATTERN,
    HELD,
    NOT_DUE,
    REFUSED,
    WAITING,
    Candidates,
    DueTest,
    judging_columns,
)
from nutchpy.jobs.generate.partitioner import SegmentPartitioner
from nutchpy.jobs.holds.state import standing
from nutchpy.jobs.shared.domains import with_domain
from nutchpy.jobs.shared.refusals import refused_urls
from nutchpy.model.clock import is_future, is_future_sql
from nutchpy.model.datum import DAY
from nutchpy.model.javatext import java_date
from nutchpy.model.layouts import GENERATE_TIME
from nutchpy.model.paths import AnyPath
from nutchpy.model.plugins import Rejected
from nutchpy.model.scope import CrawlScope
from nutchpy.model.urls import domain_of, host_of
from nutchpy.plugins.urlrules.urlpolicy import UrlPolicy
from nutchpy.storage.crawldb import CrawlDb, crawl_scope
from nutchpy.storage.fetchlist import write_lists
from nutchpy.storage.hostdelays import write_delays
from nutchpy.storage.pending import pending_segments
from nutchpy.storage.segment import GENERATE, Drafts, Segment, drafting, scan_part
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import ALWAYS, Condition, Relation, scan, subquery
from nutchpy.storage.table import Transaction

log = logging.getLogger(__name__)

_FILTERED = "url_filters_rejected_total"
_OVERFLOW = "urls_skipped_per_host_overflow_total"
_LEFT_OVER = "left_for_later_rounds_total"
_COUNTED_EXACTLY = 20_000
# Single steps belong to no run, so a held host is left alone for an hour.
_HELD_REST = DAY // 24


@dataclass(frozen=True)
class Selection:
    top_n: int | None = None
    fetchers: int | None = None
    max_segments: int = 1
    add_days: float = 0
    force: bool = False
    filter: bool = True
    normalize: bool = True
    # URLs last tried in this segment or an earlier one are due, whatever their schedule.
    refetch_through: str | None = None
    # SQL that a crawldb row must satisfy.
    condition: Condition | str | None = None
    # Replaces `generate.max.count` for these hosts.
    host_caps: Mapping[str, int] = field(default_factory=dict)
    # Replaces `fetcher.server.delay` for these hosts.
    host_delays: Mapping[str, float] = field(default_factory=dict)
    # The last segment before this run of `crawl`. A host held since then is left alone.
    run_after: str | None = None


@dataclass(frozen=True)
class Generated:
    segments: list[Path]
    counts: Counter[str]
    why_none: str = ""


def generate(
    ctx: Context, crawldb: AnyPath, segments: AnyPath, selection: Selection | None = None
) -> Generated:
    """Make up to `selection.max_segments` segments in the folder `segments`."""
    selection = selection or Selection()
    db, segments, now = CrawlDb(Path(crawldb)), Path(segments), ctx.now()
    db.require()
    ctx.plugins.require(UrlPolicy)
    with drafting(segments) as drafts:
        with db.writing(ctx.settings, ctx.engine) as update:
            pending = pending_segments(db.path, update.meta, segments)
            test = _due_test(ctx, update, selection, pending, now)
            candidates = Candidates(ctx, update.sql, update.files, judging_columns(ctx, test))
            scope = crawl_scope(update.sql, update)
            partitioner, counts = _select(ctx, update, candidates, selection, scope)
            if not partitioner.sizes:
                return Generated([], counts, _why_none(update, counts, pending, now))
            drafted = _draft(ctx, update, drafts, partitioner, selection, scope, now)
            paths = [*(segment.path for segment in pending), *(segments / n for n in drafted)]
            here = db.path.resolve()
            update.meta.pending = [os.path.relpath(path.resolve(), here) for path in paths]
        # The crawldb is committed first, since it ignores a pending segment that never appears.
        published = [drafts.publish(draft, name).path for name, draft in drafted.items()]
    return Generated(published, counts)


def count_due(ctx: Context, crawldb: Path, segments: Path, selection: Selection) -> int:
    """How many URLs rounds with this selection would take, whatever its `top_n`.

    Only the best are put to the URL filters, so a larger count may be a little high.
    """
    db = CrawlDb(crawldb)
    with db.writing(ctx.settings, ctx.engine) as update:
        pending = pending_segments(db.path, update.meta, segments)
        test = _due_test(ctx, update, selection, pending, ctx.now())
        candidates = Candidates(ctx, update.sql, update.files, judging_columns(ctx, test))
        best, scope = replace(selection, top_n=_COUNTED_EXACTLY), crawl_scope(update.sql, update)
        _, counts = _select(ctx, update, candidates, best, scope)
    return counts["selected_total"] + counts[_OVERFLOW] + counts[_LEFT_OVER]


def _due_test(
    ctx: Context, update: Transaction, selection: Selection, pending: list[Segment], now: int
) -> DueTest:
    moment = now + round(selection.add_days * DAY)
    expiry = moment - ctx.settings[options.GEN_DELAY]
    made = ((segment, segment.state().generated) for segment in pending if not selection.force)
    fresh = [segment for segment, time in made if time > expiry and not is_future(time, now)]
    return DueTest(
        moment,
        scan_part(GENERATE, fresh) if fresh else None,
        selection.refetch_through,
        Condition(str(selection.condition or ALWAYS)),
        update.meta.resting_hosts,
        _held_for_now(ctx, update, selection, moment),
        selection.run_after,
        refused_urls(ctx, update.sql, update.before.path.parent, update.scan()),
    )


def _held_for_now(ctx: Context, update: Transaction, selection: Selection, now: int) -> list[str]:
    holds = standing(update.meta) if ctx.settings[HOLD_DAYS] and not selection.force else []
    if selection.run_after is not None:
        return [hold.host for hold in holds if hold.segment > selection.run_after]
    return [hold.host for hold in holds if 0 <= now - hold.checked_time < _HELD_REST]


def _select(
    ctx: Context,
    update: Transaction,
    candidates: Candidates,
    selection: Selection,
    scope: CrawlScope | None,
) -> tuple[SegmentPartitioner, Counter[str]]:
    policy, cap = ctx.plugins.shared(UrlPolicy), ctx.settings[options.MAX_COUNT] or None
    by_domain = ctx.settings[options.COUNT_MODE] == "domain"
    top_n, caps = selection.top_n, selection.host_caps
    partitioner = SegmentPartitioner(
        update.sql, selection.max_segments, top_n, lambda group: caps.get(group, cap)
    )
    counts = candidates.rejected.copy()
    expected = top_n and top_n * selection.max_segments
    dropped = overflowed = 0
    for url, host in candidates.best_first(expected, partitioner.full_hosts):
        rejected = policy.check(url) if selection.filter else None
        if rejected or (scope and scope.check(url)):
            counts[_FILTERED if rejected else "out_of_scope_total"] += 1
            dropped += 1
            continue
        group = host
        if cap or caps:
            normalized = (
                policy.normalize(url, "generate_host_count") if selection.normalize else url
            )
            group = host if isinstance(normalized, Rejected) else host_of(normalized)
            group = domain_of(group) if by_domain else group
        overflowed += not partitioner.add(url, host, group)
        if partitioner.is_full:
            break
    counts["selected_total"] = sum(partitioner.sizes)
    unchosen = candidates.count - dropped - counts["selected_total"]
    counts[_OVERFLOW] = overflowed if partitioner.is_full else unchosen
    counts[_LEFT_OVER] = unchosen - counts[_OVERFLOW]
    counts["hosts_affected_per_host_overflow_total"] = partitioner.groups_overflowing
    return partitioner, +counts


def _draft(
    ctx: Context,
    update: Transaction,
    drafts: Drafts,
    partitioner: SegmentPartitioner,
    selection: Selection,
    scope: CrawlScope | None,
    now: int,
) -> dict[str, Segment]:
    """The new segments by name, not yet in their folder."""
    sql, longest = update.sql, ctx.settings[INTERVAL_MAX]
    listed = subquery(f"""
        SELECT * REPLACE (
            if("interval" > {longest}, {int(0.9 * longest)}, "interval") AS "interval",
            if({is_future_sql("copy_time", now)}, NULL, parse_rules) AS parse_rules,
            map_concat(map {{'{GENERATE_TIME}': '{now}'}}, metadata,
                       map {{'{GENERATE_TIME}': '{now}'}}) AS metadata)
        FROM {update.scan()} JOIN {partitioner.chosen()} USING (url)""")
    lists = selection.fetchers or (1 if ctx.engine.is_local else ctx.engine.slots)
    if lists * len(partitioner.sizes) > 1:
        listed = sql.store(f"FROM {listed}")
    by_domain = lists > 1 and ctx.settings[options.PARTITION_MODE] != "byHost"
    source = with_domain(sql, listed) if by_domain else listed
    drafted = {}
    for number in range(len(partitioner.sizes)):
        draft = drafts.start()
        rows = source.where(Condition(f"number = {number}"))
        files = write_lists(sql, draft, rows, lists, "domain" if by_domain else "host")
        write_delays(draft, selection.host_delays)
        name = drafts.next_name(now, update.meta.last_segment)
        crawldb = os.path.relpath(update.before.path.resolve(), drafts.folder.resolve() / name)
        drafts.describe(draft, files, now, scope, crawldb, selection.refetch_through is not None)
        update.meta.last_segment = name
        drafted[name] = draft
    written = scan(path for draft in drafted.values() for path in draft.files(GENERATE))
    _warn_of_future_times(sql, written, now)
    if ctx.settings[options.UPDATE_CRAWLDB]:
        update.update(subquery(f"SELECT url, metadata FROM {written}"), "metadata")
    return drafted


def _warn_of_future_times(sql: Sql, listed: Relation, now: int) -> None:
    future = listed.where(Condition(is_future_sql("last_fetch_time", now)))
    ((count, latest),) = sql.all(f"SELECT count(*), max(last_fetch_time) FROM {future}")
    if count:
        log.warning(
            "%d URLs were last fetched in the future (up to %s), so this machine's clock was or is "
            "wrong; fetching them again",
            count,
            java_date(latest),
        )


def _why_none(update: Transaction, counts: Counter[str], pending: list[Segment], now: int) -> str:
    reasons = []
    for name, count in sorted(counts.items()):
        if name == NOT_DUE:
            first = update.sql.value(
                f"SELECT min(fetch_time) FILTER (fetch_time > {now}) FROM {update.scan()}"
            )
            when = f" (the first is due {java_date(first)})" if first else ""
            reasons.append(f"{count} not due yet{when}")
        elif name == WAITING:
            names = ", ".join(segment.name for segment in pending)
            reasons.append(f"{count} in segments that wait for updatedb ({names}; or use -force)")
        elif name in _CAUSES:
            reasons.append(f"{count} {_CAUSES[name]}")
    return "; ".join(reasons) or "the crawldb is empty"


_CAUSES = {
    HELD: "on held hosts, which are tried again later (`nutchpy status` names them)",
    BY_PATTERN: "of patterns that bring nothing new (`nutchpy status` names them)",
    REFUSED: "submitted and rejected (`nutchpy submissions list -all` names them)",
    _FILTERED: "rejected by the URL filters",
    _OVERFLOW: f"over {options.MAX_COUNT.name}",
    "out_of_scope_total": "outside the crawl's -scope",
    "expr_rejected_total": "rejected by -expr",
    "status_rejected_total": f"rejected by {options.RESTRICT_STATUS.name}",
    "score_too_low_total": f"below {options.MIN_SCORE.name}",
    "interval_rejected_total": f"above {options.MIN_INTERVAL.name}",
    "distance_rejected_total": f"beyond {options.MAX_DISTANCE.name}",
}
