"""Rebuilding an index whose terms or fields are out of date.

A rebuild neither adds nor deletes a page. One that cannot be made again from a segment is copied
from the old index, which gives it today's terms for the fields that it had.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from nutchpy.jobs.context import Context
from nutchpy.jobs.index.changes import HOLDS_THE_SAME, current_pages
from nutchpy.jobs.index.documents import PageTask, Tally, page_tasks
from nutchpy.jobs.index.inputs import with_inputs
from nutchpy.jobs.index.local import CopyTask, build, copy_tasks, held_in
from nutchpy.jobs.shared.templates import share_templates, template_rows
from nutchpy.model.document import Document
from nutchpy.search.folder import IndexFolder, LockedIndex, backend, verify_on_error
from nutchpy.storage import schemas
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.linkdb import LinkDb
from nutchpy.storage.pages import plan_pages
from nutchpy.storage.segment import Segment
from nutchpy.storage.sql import open_sql, sql_budget
from nutchpy.storage.sqltext import scan, subquery

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _RemakeTask:
    old: IndexFolder
    pages: PageTask

    def documents(self, tally: Tally) -> Iterator[Document]:
        left = {url for batch in self.pages.batches for url in batch.urls()}
        reader = self.old.reader()
        for document in self.pages.documents(Tally()):
            if document.id not in left:  # an index filter has renamed it
                continue
            left.remove(document.id)
            # This run may lack the linkdb, flag or setting that gave the page one of its fields.
            with verify_on_error(self.old):
                if address := reader.find(document.id):
                    document.fields = reader.document(address).fields | document.fields
            tally.made += 1
            yield document
        # An index filter dropped these, or failed on them.
        yield from CopyTask(self.old, list(left)).documents(tally)


def rebuild(
    ctx: Context,
    index: LockedIndex,
    crawldb: CrawlDb,
    linkdb: LinkDb | None,
    segments: Sequence[Segment],
) -> Counter[str]:
    """Replace the index, in one commit, with one of the same pages in today's layout."""
    path, old = index.folder.path, IndexFolder(index.folder.path.absolute())
    log.warning("%s: made by an older nutchpy; rebuilding it from the segments", path)
    tallies: list[Tally] = []
    with open_sql(sql_budget(ctx.settings, 2), index.work) as sql:
        held = held_in(sql, old)
        pages = current_pages(sql, crawldb, (), ctx.now())
        templates = template_rows(ctx, sql, pages, segments)
        unchanged = subquery(f"""
            SELECT p.* FROM {with_inputs(ctx, sql, pages, linkdb, templates)} p
            JOIN {held} h ON h.url = p.url AND {HOLDS_THE_SAME}""")
        batches, _ = plan_pages(sql, unchanged, segments)
        tasks = page_tasks(
            ctx,
            sql,
            batches,
            linkdb,
            backend(index.kind).TASK_BYTES,
            share_templates(sql, templates),
        )
        found = scan((path for batch in batches for path in batch.datum_files), schemas.URL_ONLY)
        rest = sql.rows(f"SELECT url FROM {held} ANTI JOIN {found} USING (url) ORDER BY url")
        every: Iterator[_RemakeTask | CopyTask] = chain(
            (_RemakeTask(old, task) for task in tasks), copy_tasks(old, (url for (url,) in rest))
        )
        index.replace(build(ctx, index, every, tallies, sql.count(held)))
    if copied := sum(tally.copied for tally in tallies):
        log.warning(
            "%s: %d pages could not be made again from the segments; they stay in the index, with "
            "the fields that they had, until they are next indexed",
            path,
            copied,
        )
    made = sum(tally.made for tally in tallies)
    return Counter(rebuilt_from_segments_total=made, rebuilt_from_index_total=copied)
