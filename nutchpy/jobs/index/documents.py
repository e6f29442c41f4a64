"""Turning stored pages into documents, in tasks that any worker can run."""

import base64
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from nutchpy.content.altered import cut_to, judged_like
from nutchpy.engine.base import Engine
from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.maincontent import ContentReader
from nutchpy.jobs.shared.templates import Templates
from nutchpy.model.content import CREDENTIALS_FIELD, CREDENTIALS_HEADER, Parse, header
from nutchpy.model.document import Document, IndexSource
from nutchpy.model.maincontent import MainContent
from nutchpy.model.plugins import Rejected
from nutchpy.plugins.indexfilters.chain import DocumentMaker
from nutchpy.plugins.parsers import media
from nutchpy.plugins.registry import Plugins
from nutchpy.storage import schemas
from nutchpy.storage.linkdb import LinkDb
from nutchpy.storage.pages import WORTH_A_WORKER, Page, PageBatch, balanced, dealt_out
from nutchpy.storage.records import read_records
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import host_sql, scan


@dataclass
class Tally:
    """What came of one task's pages."""

    made: int = 0  # from a segment
    copied: int = 0  # from an index
    unrouted: int = 0  # that the exchanges do not send to this writer
    # Pages that a filter keeps out, which must also go if they are there from before.
    dropped: list[str] = field(default_factory=list)
    dropped_by: Counter[str] = field(default_factory=Counter)  # by the filter's id
    failures: list[tuple[str, str]] = field(default_factory=list)


@dataclass(frozen=True)
class PageTask:
    plugins: Plugins
    batches: Sequence[PageBatch]
    binary: str = ""  # `text` or `base64` adds the page's body
    link_files: Sequence[Path] = ()
    templates: Templates | None = None  # None for a destination that takes no main content

    @property
    def count(self) -> int:
        return sum(batch.count for batch in self.batches)

    def documents(self, tally: Tally) -> Iterator[Document]:
        needs_links = self.plugins.shared(DocumentMaker).needs_links
        read = (
            batch.read(bool(self.binary or self.templates), needs_links) for batch in self.batches
        )
        return self.made_from(chain.from_iterable(read), tally)

    def made_from(self, pages: Iterable[Page], tally: Tally) -> Iterator[Document]:
        maker = self.plugins.shared(DocumentMaker)
        inlinks: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for path in self.link_files:
            for link in read_records(path, schemas.Inlink):
                inlinks[link.url].append((link.from_url, link.anchor))
        for page in pages:
            links = sorted(inlinks.pop(page.datum.url, []))
            page.datum.url = page.extra["id"]
            try:
                document = maker.judge(index_source(page, links, maker.needs_links))
                if isinstance(document, Document) and self.templates:
                    document.main = self._main_content(page, document, self.templates)
                    # Only in a local index: a server with Nutch's schema would refuse the field.
                    if header(page.data.headers, CREDENTIALS_HEADER):
                        document.add(CREDENTIALS_FIELD, "credentials")
            except Exception as error:  # a plugin's fault costs one page
                tally.failures.append((page.datum.url, f"{type(error).__name__}: {error}"))
                continue
            if isinstance(document, Rejected):
                tally.dropped_by[document.reason] += 1
                tally.dropped.append(page.datum.url)
                continue
            document.inputs = page.extra["inputs"]
            if page.content and self.binary:
                body = page.content.body
                body = base64.b64encode(body) if self.binary == "base64" else body
                document.add("binaryContent", body.decode(errors="replace"))
            tally.made += 1
            yield document

    def _main_content(self, page: Page, document: Document, templates: Templates) -> MainContent:
        content = "\n".join(document.fields.get("content", ()))
        reader = self.plugins.shared(ContentReader)
        if content == page.text:
            return reader.read(page, templates)
        if page.text.startswith(content):
            return cut_to(reader.read(page, templates), content, page.text)
        plain = reader.read(replace(page, text=content, content=None, page_starts=()), templates)
        if page.data.content_type not in (media.HTML, media.XHTML):
            return plain
        return judged_like(plain, reader.read(page, templates), page.text, page.data.title)


def index_source(page: Page, inlinks: list[tuple[str, str]], with_outlinks: bool) -> IndexSource:
    data = page.data
    outlinks = zip(data.outlink_urls, data.outlink_anchors, strict=True) if with_outlinks else ()
    parse = Parse(
        data.title,
        page.text,
        list(outlinks),
        metadata=data.metadata,
        content_type=data.content_type,
        noarchive=data.noarchive,
    )
    return IndexSource(page.datum, parse, data.headers, data.content_length, inlinks)


def page_tasks(
    ctx: Context,
    sql: Sql,
    batches: Sequence[PageBatch],
    linkdb: LinkDb | None,
    task_bytes: int,
    templates: Templates | None,
    binary: str = "",
) -> list[PageTask]:
    """Share the batches out among tasks, which last as long as the session."""
    maker = ctx.plugins.shared(DocumentMaker)  # this reads the rule files, so workers get them
    groups = _balanced_groups(batches, ctx.engine, task_bytes)
    links = _scatter_inlinks(sql, groups, linkdb, maker.needs_links) if linkdb and groups else {}
    return [
        PageTask(ctx.plugins, group, binary, links.get(n, ()), templates)
        for n, group in enumerate(groups)
    ]


def _balanced_groups(
    batches: Sequence[PageBatch], engine: Engine, most: int
) -> list[list[PageBatch]]:
    """Groups of about equal work and at most about `most` bytes, a whole number for each slot."""
    total, slots = sum(batch.work for batch in batches), engine.slots
    rounds = int(total // (most * slots)) + 1
    count = min(rounds * slots, int(total // WORTH_A_WORKER))
    if count <= 1:
        return dealt_out(batches, engine.slots_at_hand)
    return balanced(batches, count, lambda batch: batch.work)


def _scatter_inlinks(
    sql: Sql, groups: list[list[PageBatch]], linkdb: LinkDb, every_link: bool
) -> dict[int, list[Path]]:
    """Write each group's inlinks to files of its own, so that no process holds them all."""
    files = [(n, path) for n, group in enumerate(groups) for b in group for path in b.datum_files]
    numbers = [number for number, _ in files]
    owners = f"""(SELECT url, ({numbers})[file_index::INTEGER + 1] AS _task
                  FROM {scan((path for _, path in files), numbered=True)})"""
    links = f"{linkdb.snapshot().scan()} JOIN {owners} USING (url)"
    query = f"SELECT url, from_url, anchor, _task FROM {links}"
    if not every_link:
        query = f"""SELECT url, min(from_url) AS from_url, anchor, _task FROM {links}
                    GROUP BY url, anchor, _task, {host_sql("from_url")}"""
    return sql.scatter(query, "_task")
