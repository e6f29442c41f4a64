"""Bring the local index, and every other enabled writer, into line with a crawl."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from nutchpy.config.options.index import LOCAL_INDEX, SKIP_NOT_MODIFIED
from nutchpy.errors import ConfigError, InputError, NutchError
from nutchpy.jobs.context import Context
from nutchpy.jobs.index import changes, local, remote
from nutchpy.jobs.index.changes import Scope
from nutchpy.jobs.index.documents import PageTask, Tally, share_out, with_inlinks
from nutchpy.jobs.parse.step import ensure_parsed
from nutchpy.model.document import IndexWriter
from nutchpy.plugins.indexfilters.chain import DocumentMaker
from nutchpy.search.folder import DONE, IndexFolder, backend, naming_damage
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.lineage import names_of
from nutchpy.storage.linkdb import LinkDb
from nutchpy.storage.pages import PageBatch, plan_pages
from nutchpy.storage.pending import open_segments, segments_in
from nutchpy.storage.segment import FETCH, Segment
from nutchpy.storage.sql import Sql, open_sql, sql_budget

log = logging.getLogger(__name__)

ERRORS = "errors_total"
_FAILURES_LOGGED = 20
# With this many pages, a worker is sure to be needed, and can start while they are chosen.
_WORTH_WARMING = 500

Write = Callable[[list[PageTask], Iterable[str]], Sequence[Tally]]


@dataclass(frozen=True)
class IndexOptions:
    delete_gone: bool = False
    commit: bool = True
    filter: bool = False
    normalize: bool = False
    binary: str = ""  # `text` or `base64` adds each page's body as `binaryContent`
    params: dict[str, str] = field(default_factory=dict)


def sync_index(ctx: Context, crawl_dir: Path) -> Counter[str]:
    """Make the indexes match the whole crawl. Only pages that have changed are read."""
    crawl = CrawlFolder(crawl_dir)
    segments = segments_in(crawl.segments)
    linkdb = LinkDb(crawl.linkdb)
    run = _Run(ctx, CrawlDb(crawl.crawldb), linkdb if linkdb.exists() else None, Scope(), segments)
    return run.everywhere(crawl)


def index(
    ctx: Context,
    crawldb: Path | None,
    segment_paths: Sequence[Path],
    linkdb: Path | None = None,
    options: IndexOptions | None = None,
    indexes: Path | None = None,
) -> Counter[str]:
    """Add the segments' pages to the index beside the crawldb, and to the other writers.

    Given `indexes`, they go to a shard in that folder and nowhere else, as in Nutch 1.2.
    """
    options = options or IndexOptions()
    db = CrawlDb(crawldb) if crawldb else None
    if db:
        db.require()
    links = _linkdb(linkdb)
    segments = _fetched(open_segments(segment_paths))
    ctx.plugins.shared(DocumentMaker)
    if sum(segment.state().count(FETCH) for segment in segments) > _WORTH_WARMING:
        ctx.engine.warm_up(local.__name__)
    ensure_parsed(ctx, segments)
    names = {name for segment in segments for name in names_of(segment)}
    scope = Scope(names, options.delete_gone, resend=not ctx.settings[SKIP_NOT_MODIFIED])
    folders = list(dict.fromkeys(segment.path.resolve().parent for segment in segments))
    siblings = [segment for folder in folders for segment in segments_in(folder)]
    run = _Run(ctx, db, links, scope, siblings, segments, options)
    if indexes is None:
        return run.everywhere(CrawlFolder(_beside(db.path if db else folders[0])))
    shard = indexes / "part-00000"
    counts = run.locally(shard)
    (shard / DONE).touch()
    return counts


def clean(ctx: Context, crawldb: Path, commit: bool = True) -> Counter[str]:
    """Delete gone, moved, duplicate and `noindex` pages from the indexes."""
    db = CrawlDb(crawldb)
    db.require()
    crawl = CrawlFolder(_beside(db.path))
    run = _Run(ctx, db, None, Scope(segments=()), [], options=IndexOptions(commit=commit))
    has_index = IndexFolder(crawl.index).exists()
    if not has_index and not remote.destinations(ctx, {}):
        log.warning("%s: no index to clean", crawl.index)
    return run.everywhere(crawl, with_local=has_index)


def _beside(path: Path) -> Path:
    return path.parent if path.name not in ("", "..") else path.resolve().parent


def _linkdb(path: Path | None) -> LinkDb | None:
    if path is None:
        return None
    if not path.exists():
        log.warning("%s: no such linkdb; indexing without link texts", path)
        return None
    LinkDb(path).require()
    return LinkDb(path)


def _fetched(segments: Sequence[Segment]) -> list[Segment]:
    kept = []
    for segment in segments:
        state = segment.state()
        if state.chunks or state.is_fetched:
            kept.append(segment)
        else:
            log.warning("%s: not fetched yet; skipping it", segment.path)
    if not kept:
        raise InputError("no fetched segment to index")
    return kept


@dataclass(frozen=True)
class _Run:
    ctx: Context
    crawldb: CrawlDb | None
    linkdb: LinkDb | None
    scope: Scope
    stored_in: Sequence[Segment]
    named: Sequence[Segment] = ()
    options: IndexOptions = field(default_factory=IndexOptions)

    def everywhere(self, crawl: CrawlFolder, with_local: bool = True) -> Counter[str]:
        """The counts are the first destination's. Others' names begin with their plugin's id."""
        others = remote.destinations(self.ctx, self.options.params)
        is_local = self.ctx.settings[LOCAL_INDEX]
        if not others and not is_local:
            raise ConfigError(f"{LOCAL_INDEX.name} is false and no other indexer is set up")
        counts = self.locally(crawl.index) if is_local and with_local else None
        failures = []
        for other in others:
            try:
                with closing(other.writer):
                    sent = self._remotely(crawl, other.plugin_id, other.writer)
            except NutchError as error:  # one server that is down must not starve the rest
                failures.append(f"{other.name}: {error}")
                continue
            if counts is None:
                counts = sent
            else:
                counts[ERRORS] += sent.pop(ERRORS, 0)
                counts.update({f"{other.name}.{key}": n for key, n in sent.items()})
        if failures:
            rest = [] if counts is None else ["the other indexes are written"]
            raise NutchError("; ".join(failures + rest))
        return +(counts or Counter())

    def locally(self, path: Path) -> Counter[str]:
        ctx = self.ctx
        with (
            local.open_index(ctx, path) as writing,
            open_sql(sql_budget(ctx.settings, 2), writing.work) as sql,
        ):
            versions = () if writing.is_new else writing.folder.reader().versions()
            with naming_damage(path):
                sql.view("held", changes.stage_versions(sql, versions))

            def write(tasks: list[PageTask], deleted: Iterable[str]) -> Sequence[Tally]:
                return local.write(ctx, writing, tasks, deleted, sum(task.count for task in tasks))

            seen = writing.seen_segments()
            counts = self._reconcile(sql, seen, write, backend(writing.kind).TASK_BYTES, False)
            writing.note_segments(self._seen_after(seen))
        return counts

    def _remotely(self, crawl: CrawlFolder, name: str, writer: IndexWriter) -> Counter[str]:
        ctx = self.ctx
        ledger = remote.ledger(crawl.path, name, writer.open(self.options.params))
        with ledger.writing(ctx.settings, ctx.engine, create=True) as update:
            update.sql.view("held", f"(SELECT url AS id, version FROM {update.scan()})")

            def write(tasks: list[PageTask], deleted: Iterable[str]) -> Sequence[Tally]:
                tallies = remote.send(ctx, writer, update, tasks, deleted)
                if self.options.commit:
                    writer.commit()
                return tallies

            seen = update.meta.segments
            counts = self._reconcile(update.sql, seen, write, remote.TASK_BYTES, True)
            update.meta.segments = self._seen_after(seen)
        return counts

    def _seen_after(self, seen: Collection[str]) -> list[str]:
        given = self.scope.segments
        return sorted({*seen, *([s.name for s in self.stored_in] if given is None else given)})

    def _reconcile(
        self, sql: Sql, seen: Collection[str], write: Write, task_bytes: int, blind: bool
    ) -> Counter[str]:
        options = self.options
        changes.view_pages(sql, self.crawldb, self.named)
        counts = changes.count_skipped(sql, self.scope)
        if options.filter or options.normalize:
            counts["skipped_by_url_filter_total"] = changes.screen_pages(
                self.ctx, sql, normalize=options.normalize, filter=options.filter
            )
        doomed = sql.keep("doomed", changes.deletions(self.scope, blind))
        reasons = "SELECT 'deleted_' || reason || '_total', count(*) FROM doomed GROUP BY 1"
        counts.update(dict(sql.all(reasons)))
        # A segment with no fetch list holds copies that `prune` moved out of older ones.
        known = [*seen, *(s.name for s in self.stored_in if not s.state().lists)]
        batches, lost = plan_pages(sql, changes.additions(self.scope, known), self.stored_in)
        if lost:
            log.warning("%d pages are not indexed: the segments that held them are gone", lost)
            counts["skipped_segment_missing_total"] = lost
        if batches or doomed:
            tallies = write(
                self._tasks(sql, share_out(batches, self.ctx.engine.slots, task_bytes)),
                (url for (url,) in sql.rows("SELECT id FROM doomed")),
            )
            counts.update(_summed(tallies))
        return +counts

    def _tasks(self, sql: Sql, groups: Sequence[Sequence[PageBatch]]) -> list[PageTask]:
        plugins = self.ctx.plugins
        plugins.shared(DocumentMaker)  # read the rule files here, so that workers get them
        tasks = [PageTask(plugins, group, self.options.binary) for group in groups]
        return with_inlinks(sql, tasks, self.linkdb) if self.linkdb else tasks


def _summed(tallies: Sequence[Tally]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for tally in tallies:
        counts.update(tally.counts)
        counts["skipped_by_indexing_filter_total"] += len(tally.dropped)
        for url, reason in tally.failures:
            counts[ERRORS] += 1
            if counts[ERRORS] <= _FAILURES_LOGGED:
                log.warning("cannot index %s: %s", url, reason)
    return counts
