"""The main content that one page would have in a crawl."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nutchpy.jobs.checkers.pagecheck import CheckedPage
from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.maincontent import ContentReader
from nutchpy.jobs.shared.templates import Templates, find_templates
from nutchpy.model.maincontent import MainContent
from nutchpy.plugins.parsers import media
from nutchpy.plugins.parsers.html.maincontent import HtmlExtractor
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.pages import Page
from nutchpy.storage.segment import list_segments
from nutchpy.storage.sql import open_sql, sql_budget

log = logging.getLogger(__name__)


@contextmanager
def templates_of(ctx: Context, crawl: Path | None) -> Iterator[Templates]:
    if crawl is None:
        yield Templates()
        return
    folder = CrawlFolder(crawl)
    crawldb = CrawlDb(folder.crawldb)
    crawldb.require()
    segments = list_segments(folder.segments) if folder.segments.exists() else []
    with open_sql(sql_budget(ctx.settings)) as sql:
        yield crawldb.read(lambda db: find_templates(ctx, sql, db.scan(), segments))


def main_content(ctx: Context, page: CheckedPage, templates: Templates) -> MainContent:
    is_html = page.data.content_type in (media.HTML, media.XHTML)
    if is_html and (selector := HtmlExtractor(ctx.settings).unmatched_selector(page.content)):
        log.warning("parser.content.selector %r matches nothing here, so it is ignored", selector)
    stored = Page(page.record, page.data, page.text, page.content, page_starts=page.page_starts)
    return ctx.plugins.shared(ContentReader).read(stored, templates)
