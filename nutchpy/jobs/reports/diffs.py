"""How a changed page's own text differs from the one before. Menus and the template do not count."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, starmap, takewhile

from nutchpy.engine.batches import map_batches
from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.maincontent import ContentReader
from nutchpy.jobs.shared.templates import Templates, find_templates
from nutchpy.jobs.shared.view import CrawlView
from nutchpy.plugins.registry import Plugins
from nutchpy.storage.pages import Page, PageBatch, plan_pages
from nutchpy.storage.previous import PreviousText, previous_copies, saved_texts
from nutchpy.storage.records import Staging
from nutchpy.storage.sql import TempTable
from nutchpy.storage.sqltext import Relation, subquery

# Comparing takes time that can grow with the square of the lines between the first and the last
# difference.
MAX_DIFF_LINES = 5_000
_CONTEXT_LINES = 1
_BATCH_ROWS = 100
_LINE_END = re.compile(r"\n|(?<=[.!?]) +|(?<=[。！？])")


@dataclass(frozen=True)
class Diff:
    url: str
    lines: list[str] | None  # None if either text is no longer stored


@dataclass(frozen=True)
class _Texts:
    """Reads pages in any process."""

    plugins: Plugins
    templates: Templates

    def previous(self, batch: PageBatch) -> list[PreviousText]:
        return [
            PreviousText(page.datum.url, page.datum.changed_time or 0, self._own(page), is_own=True)
            for page in batch.read(with_content=True, with_links=False)
        ]

    def diffs(self, batch: PageBatch) -> list[Diff]:
        found = []
        for page in batch.read(with_content=True, with_links=False):
            text = self._own(page) if page.extra["is_own"] else page.text
            found.append(Diff(page.datum.url, text_diff(page.extra["text"], text)))
        return found

    def _own(self, page: Page) -> str:
        main = self.plugins.shared(ContentReader).read(page, self.templates)
        return "\n".join([page.data.title, main.text, *main.aside])


@dataclass(frozen=True)
class ChangedPages:
    ctx: Context
    view: CrawlView
    rows: TempTable  # of the crawldb

    def previous_texts(self) -> Relation:
        """A PreviousText for each page whose earlier text is still stored."""
        sql, segments = self.view.sql, self.view.segments
        saved = saved_texts(self.view.folder, self.rows)
        unsaved = subquery(f"FROM {self.rows} ANTI JOIN {saved} USING (url)")
        batches, _ = plan_pages(sql, previous_copies(sql, unsaved, segments), segments)
        staging = Staging(sql.scratch_path(), PreviousText, _BATCH_ROWS)
        for texts in map_batches(self.ctx.engine, self._texts.previous, batches) if batches else ():
            for text in texts:
                staging.add(text)
        return subquery(f"FROM {saved} UNION ALL FROM {staging.finish()}")

    def diffs(self) -> Iterator[Diff]:
        """One for each page, by URL."""
        sql, old = self.view.sql, self.previous_texts()
        wanted = subquery(f"SELECT c.*, text, is_own FROM {self.rows} c JOIN {old} USING (url)")
        batches, _ = plan_pages(sql, wanted, self.view.segments)
        staging = Staging(sql.scratch_path(), Diff, _BATCH_ROWS)
        for diffs in map_batches(self.ctx.engine, self._texts.diffs, batches) if batches else ():
            for diff in diffs:
                staging.add(diff)
        joined = f"SELECT url, lines FROM {self.rows} LEFT JOIN {staging.finish()} USING (url)"
        return starmap(Diff, sql.rows(f"{joined} ORDER BY url", _BATCH_ROWS))

    @cached_property
    def _texts(self) -> _Texts:
        ctx, view = self.ctx, self.view
        return _Texts(
            ctx.plugins, find_templates(ctx, view.sql, view.crawldb.scan(), view.segments)
        )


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
