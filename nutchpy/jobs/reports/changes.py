"""Which pages a crawl added, changed and found gone since some moment."""

import difflib
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import islice, starmap, takewhile
from pathlib import Path

from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.view import CrawlView, reading
from nutchpy.model.status import Status
from nutchpy.storage.crawldb import DATUM_COLUMNS, CrawlDb
from nutchpy.storage.pages import HAS_COPY, plan_pages
from nutchpy.storage.previous import previous_texts
from nutchpy.storage.records import Staging
from nutchpy.storage.schemas import URL_ONLY
from nutchpy.storage.segment import FETCH, scan_part
from nutchpy.storage.sqltext import Condition, Relation, scan, subquery

# Comparing takes time that can grow with the square of the lines between the first and the last
# difference.
MAX_DIFF_LINES = 5_000
_CONTEXT_LINES = 1
_DIFF_BATCH = 100
_LINE_END = re.compile(r"\n|(?<=[.!?]) +|(?<=[。！？])")


@dataclass(frozen=True)
class Diff:
    url: str
    lines: list[str] | None  # None if either text is no longer stored


@dataclass(frozen=True)
class Changes:
    """Each stream is sorted by URL."""

    since_time: int
    added: Iterator[str]
    changed: Iterator[str]
    gone: Iterator[str]
    diffs: Iterator[Diff]  # on request, one for each changed URL


def changes(
    ctx: Context, crawl: Path, since: int | None = None, diff: bool = False
) -> AbstractContextManager[Changes]:
    """`since` is in epoch milliseconds, and defaults to the start of the last run."""

    def read(view: CrawlView) -> Changes:
        sql, start = view.sql, view.last_run_time() if since is None else since

        def urls(rows: Relation) -> Iterator[str]:
            found = sql.store(f"SELECT DISTINCT url FROM {rows}")
            return (url for (url,) in sql.rows(f"FROM {found} ORDER BY url"))

        return Changes(
            start,
            urls(view.crawldb.scan().where(HAS_COPY & Condition(f"added_time >= {start}"))),
            urls(changed_rows(view, start)),
            urls(_gone(view, start)),
            _diffs(view, start) if diff else iter(()),
        )

    return reading(ctx, crawl, read)


def changed_rows(view: CrawlView, since: int) -> Relation:
    """The crawldb's rows for pages that were there before and differ now."""
    return subquery(f"""
        SELECT {DATUM_COLUMNS} FROM {view.crawldb.scan()}
        WHERE {HAS_COPY} AND changed_time >= {since} AND coalesce(added_time, -1) < {since}""")


def purged_fetches(view: CrawlView, fetches: Relation, since: int) -> Relation:
    """Those `fetches` that found a page gone, where its record has since been purged."""
    purged = CrawlDb(view.crawldb.path).purged
    urls = scan(purged.snapshot().files if purged.exists() else [], URL_ONLY)
    return subquery(f"""
        FROM {fetches} SEMI JOIN {urls} USING (url) ANTI JOIN {view.crawldb.scan()} USING (url)
        WHERE status = {Status.FETCH_GONE:d} AND copy_time > 0 AND fetch_time >= {since}""")


def _gone(view: CrawlView, since: int) -> Relation:
    purged = purged_fetches(view, scan_part(FETCH, view.segments), since)
    return subquery(f"""
        SELECT url FROM {view.crawldb.scan()} WHERE segment IS NULL AND gone_time >= {since}
        UNION ALL SELECT url FROM {purged}""")


def _diffs(view: CrawlView, since: int) -> Iterator[Diff]:
    sql = view.sql
    changed = sql.store(f"FROM {changed_rows(view, since)}")
    old = previous_texts(sql, view.folder, changed, view.segments)
    wanted = subquery(f"SELECT c.*, text AS old_text FROM {changed} c JOIN {old} USING (url)")
    diffs = Staging(sql.scratch_path(), Diff, _DIFF_BATCH)
    batches, _ = plan_pages(sql, wanted, view.segments)
    for batch in batches:
        for page in batch.read(with_links=False):
            diffs.add(Diff(page.datum.url, text_diff(page.extra["old_text"], page.text)))
    joined = f"SELECT url, lines FROM {changed} LEFT JOIN {diffs.finish()} USING (url) ORDER BY url"
    return starmap(Diff, sql.rows(joined, _DIFF_BATCH))


def text_diff(old: str, new: str) -> list[str]:
    """Lines that begin with `-`, `+` or a space, a sentence each; `...` stands between places."""
    before, after = (list(filter(None, _LINE_END.split(text))) for text in (old, new))
    head = max(0, _common(iter(before), iter(after)) - _CONTEXT_LINES)
    before, after = before[head:], after[head:]
    if tail := max(0, _common(reversed(before), reversed(after)) - _CONTEXT_LINES):
        before, after = before[:-tail], after[:-tail]
    if max(len(before), len(after)) > MAX_DIFF_LINES:
        # This takes linear time, but misses moved lines and gives no context.
        kept = set(before) & set(after)
        sides = (("-", before), ("+", after))
        return [sign + line for sign, lines in sides for line in lines if line not in kept]
    lines = difflib.unified_diff(before, after, n=_CONTEXT_LINES, lineterm="")
    return ["..." if line.startswith("@@") else line for line in islice(lines, 3, None)]


def _common(one: Iterator[str], other: Iterator[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(str.__eq__, one, other)))
