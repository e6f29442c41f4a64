"""Bring the local index, and every other enabled writer, into line with a crawl."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from nutchpy.config.options.index import LOCAL_INDEX, SKIP_NOT_MODIFIED
from nutchpy.errors import ConfigError, InputError, NutchError
from nutchpy.jobs.context import Context
from nutchpy.jobs.index import changes, local, remote
from nutchpy.jobs.index.changes import IndexScope
from nutchpy.jobs.index.documents import PageTask, Tally, page_tasks
from nutchpy.jobs.index.inputs import with_inputs
from nutchpy.jobs.index.rebuild import rebuild
from nutchpy.jobs.parse.step import ensure_parsed
from nutchpy.jobs.shared.filterfaults import EMPTIED_BY
from nutchpy.jobs.shared.maincontent import ContentReader
from nutchpy.jobs.shared.templates import share_templates, template_rows
from nutchpy.model.document import IndexWriter
from nutchpy.model.paths import AnyPath, OneOrMore, as_paths
from nutchpy.plugins.indexfilters.chain import DocumentMaker
from nutchpy.search.folder import DONE, IndexFolder, LockedIndex, backend
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.lineage import names_of
from nutchpy.storage.linkdb import LinkDb
from nutchpy.storage.pages import INDEXABLE, plan_pages
from nutchpy.storage.pending import open_segments, pending_segments, segments_in
from nutchpy.storage.schemas import URL_ONLY
from nutchpy.storage.segment import FETCH, Segment
from nutchpy.storage.sql import Sql, open_sql, sql_budget
from nutchpy.storage.sqltext import Relation, scan
from nutchpy.storage.table import Snapshot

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


def sync_index(ctx: Context, crawl_dir: AnyPath) -> Counter[str]:
    """Make the indexes match the whole crawl. Only pages that have changed are read."""
    crawl = CrawlFolder(Path(crawl_dir))
    linkdb = LinkDb(crawl.linkdb)
    indexer = _Indexer(
        ctx,
        CrawlDb(crawl.crawldb),
        linkdb if linkdb.exists() else None,
        IndexScope(),
        [crawl.segments],
    )
    return indexer.update_all(crawl)


def index(
    ctx: Context,
    crawldb: AnyPath | None,
    segment_paths: OneOrMore,
    linkdb: AnyPath | None = None,
    options: IndexOptions | None = None,
    indexes: AnyPath | None = None,
) -> Counter[str]:
    """Add the segments' pages to the index beside the crawldb, and to the other writers.

    Given `indexes`, they go to a shard in that folder and nowhere else, as in Nutch 1.2.
    """
    options = options or IndexOptions()
    db = CrawlDb(Path(crawldb)) if crawldb else None
    if db:
        db.require()
    links = _existing_linkdb(Path(linkdb)) if linkdb else None
    segments = _fetched(open_segments(as_paths(segment_paths)))
    ctx.plugins.require(DocumentMaker)
    ctx.plugins.require(ContentReader)
    if sum(segment.state().count(FETCH) for segment in segments) > _WORTH_WARMING:
        ctx.engine.warm_up(local.__name__)
    ensure_parsed(ctx, segments)
    names = {name for segment in segments for name in names_of(segment)}
    scope = IndexScope(names, options.delete_gone, resend=not ctx.settings[SKIP_NOT_MODIFIED])
    folders = [segment.path.resolve().parent for segment in segments]
    indexer = _Indexer(ctx, db, links, scope, folders, segments, options)
    if indexes is None:
        return indexer.update_all(CrawlFolder(_parent(db.path if db else folders[0])))
    shard = Path(indexes, "part-00000")
    counts = indexer.update_local(shard)
    (shard / DONE).touch()
    return counts


def clean(ctx: Context, crawldb: AnyPath, commit: bool = True) -> Counter[str]:
    """Delete gone, moved, duplicate and `noindex` pages from the indexes."""
    db = CrawlDb(Path(crawldb))
    db.require()
    crawl = CrawlFolder(_parent(db.path))
    indexer = _Indexer(
        ctx, db, None, IndexScope(segments=()), [], options=IndexOptions(commit=commit)
    )
    has_index = IndexFolder(crawl.index).exists()
    if not has_index and not remote.destinations(ctx, {}):
        log.warning("%s: no index to clean", crawl.index)
    return indexer.update_all(crawl, with_local=has_index)


def _parent(path: Path) -> Path:
    return path.parent if path.name not in ("", "..") else path.resolve().parent


def _existing_linkdb(path: Path) -> LinkDb | None:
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


def _segments_in_all(folders: Iterable[Path]) -> list[Segment]:
    distinct = dict.fromkeys(folder.resolve() for folder in folders)
    return [segment for folder in distinct for segment in segments_in(folder)]


@dataclass(frozen=True)
class _Indexer:
    ctx: Context
    crawldb: CrawlDb | None
    linkdb: LinkDb | None
    scope: IndexScope
    segment_folders: Sequence[Path]  # where pages' copies are looked for
    named: Sequence[Segment] = ()  # the segments that the command was given
    options: IndexOptions = field(default_factory=IndexOptions)

    @cached_property
    def segments(self) -> list[Segment]:
        return _segments_in_all(self.segment_folders)

    def update_all(self, crawl: CrawlFolder, with_local: bool = True) -> Counter[str]:
        """The counts are the first destination's. Others' names begin with their plugin's id."""
        others = remote.destinations(self.ctx, self.options.params)
        is_local = self.ctx.settings[LOCAL_INDEX]
        if not others and not is_local:
            raise ConfigError(f"{LOCAL_INDEX.name} is false and no other indexer is set up")
        counts = self.update_local(crawl.index) if is_local and with_local else None
        if counts is not None:
            IndexFolder(crawl.early_index).delete()
        failures = []
        for other in others:
            try:
                with closing(other.writer):
                    sent = self._update_remote(crawl, other.plugin_id, other.writer)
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

    def update_local(self, path: Path) -> Counter[str]:
        ctx = self.ctx
        counts: Counter[str] = Counter()

        def rebuild_outdated(index: LockedIndex) -> None:
            counts.update(self._rebuild(index))

        with (
            local.open_index(ctx, path, None, rebuild_outdated if self.crawldb else None) as index,
            open_sql(sql_budget(ctx.settings, 2), index.work) as sql,
        ):

            def write(tasks: list[PageTask], deleted: Iterable[str]) -> Sequence[Tally]:
                return local.write(ctx, index, tasks, deleted, sum(task.count for task in tasks))

            held = local.held_in(sql, index.folder)
            seen, task_bytes = index.folder.seen_segments(), backend(index.kind).TASK_BYTES
            counts += self._reconcile(sql, held, seen, write, task_bytes, is_remote=False)
            index.note_segments(self._seen_after(sql, seen))
        return counts

    def _rebuild(self, index: LockedIndex) -> Counter[str]:
        """With the segments and linkdb beside the crawldb, whatever the command was given."""
        assert self.crawldb
        crawl = CrawlFolder(_parent(self.crawldb.path))
        linkdb = self.linkdb or LinkDb(crawl.linkdb)
        segments = _segments_in_all([*self.segment_folders, crawl.segments])
        return rebuild(self.ctx, index, self.crawldb, linkdb if linkdb.exists() else None, segments)

    def _update_remote(self, crawl: CrawlFolder, name: str, writer: IndexWriter) -> Counter[str]:
        ctx = self.ctx
        ledger = remote.ledger(crawl.path, name, writer.open(self.options.params))
        with ledger.writing(ctx.settings, ctx.engine, create=True) as update:

            def write(tasks: list[PageTask], deleted: Iterable[str]) -> Sequence[Tally]:
                tallies = remote.send(ctx, writer, update, tasks, deleted)
                if self.options.commit:
                    writer.commit()
                return tallies

            seen = update.meta.segments
            counts = self._reconcile(
                update.sql, update.scan(), seen, write, remote.TASK_BYTES, is_remote=True
            )
            update.meta.segments = self._seen_after(update.sql, seen)
        return counts

    def _seen_after(self, sql: Sql, seen: Collection[str]) -> list[str]:
        """A name is forgotten once no page points to it, or can come to."""
        given = self.scope.segments
        names = {*seen, *([s.name for s in self.segments] if given is None else given)}
        if self.crawldb:
            names &= self.crawldb.read(partial(self._names_in_use, sql))
        return sorted(names)

    def _names_in_use(self, sql: Sql, db: Snapshot) -> set[str]:
        folders = {*self.segment_folders, CrawlFolder(_parent(db.path)).segments}
        pending = (s for folder in folders for s in pending_segments(db.path, db.meta, folder))
        pairs = f"SELECT DISTINCT segment, last_segment FROM {db.scan()} WHERE segment IS NOT NULL"
        return set().union(*sql.all(pairs), *map(names_of, pending))

    def _reconcile(
        self,
        sql: Sql,
        held: Relation,
        seen: Collection[str],
        write: Write,
        task_bytes: int,
        is_remote: bool,
    ) -> Counter[str]:
        """Write the differences between the crawl and `held`, which a destination has."""
        ctx, options, scope, now = self.ctx, self.options, self.scope, self.ctx.now()
        pages = changes.current_pages(sql, self.crawldb, self.named, now)
        counts = changes.count_skipped(sql, pages, scope)
        templates = None if is_remote or scope.segments == () else self._templates(sql, pages)
        if options.filter or options.normalize:
            pages, counts["skipped_by_url_filter_total"] = changes.screen_pages(
                ctx, sql, pages, normalize=options.normalize, filter=options.filter
            )
        deletions = sql.store(changes.deletions(pages, held, self.crawldb, scope, is_remote, now))
        reasons = f"SELECT 'deleted_' || reason || '_total', count(*) FROM {deletions} GROUP BY 1"
        counts.update(dict(sql.all(reasons)))
        # A segment with no fetch list holds copies that `prune` moved out of older ones.
        known = [*seen, *(s.name for s in self.segments if not s.state().lists)]
        pages = with_inputs(ctx, sql, pages, self.linkdb, templates)
        wanted = changes.additions(pages, held, scope, known, now, self.linkdb is not None)
        batches, lost = plan_pages(sql, wanted, self.segments)
        if lost:
            found = scan((path for batch in batches for path in batch.datum_files), URL_ONLY)
            lost = sql.value(
                f"SELECT count(*) FROM {wanted} ANTI JOIN {found} USING (url) WHERE NOT is_held"
            )
        if lost:
            log.warning("%d pages are not indexed: the segments that held them are gone", lost)
            counts["skipped_segment_missing_total"] = lost
        if batches or deletions.rows:
            shared = share_templates(sql, templates) if templates else None
            tasks = page_tasks(ctx, sql, batches, self.linkdb, task_bytes, shared, options.binary)
            ids = (url for (url,) in sql.rows(f"SELECT id FROM {deletions}"))
            had_pages = sql.has_rows(held)
            counts.update(_summed(tallies := write(tasks, ids)))
            culprit = _warn_if_all_dropped(sql, pages, tallies)
            own = [p.id for p in ctx.plugins.enabled("indexfilters") if not p.is_builtin]
            if had_pages and culprit in own:
                counts[EMPTIED_BY + culprit] = 1
        return +counts

    def _templates(self, sql: Sql, pages: Relation) -> Relation:
        cache = CrawlFolder(_parent(self.crawldb.path)).templates if self.crawldb else None
        return template_rows(self.ctx, sql, pages, self.segments, cache)


def _warn_if_all_dropped(sql: Sql, pages: Relation, tallies: Sequence[Tally]) -> str:
    """Returns the filter's id. One run is no guide: it may offer only pages dropped before."""
    dropped = sum((tally.dropped_by for tally in tallies), Counter[str]())
    if dropped and dropped.total() == sql.count(pages.where(INDEXABLE)):
        name, count = dropped.most_common(1)[0]
        log.warning(
            "no page is indexed: the index filter %s dropped %d of %d. "
            "To keep a page, a filter must return the document",
            name,
            count,
            dropped.total(),
        )
        return name
    return ""


def _summed(tallies: Sequence[Tally]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for tally in tallies:
        counts["indexed_total"] += tally.made
        counts["skipped_by_indexing_filter_total"] += len(tally.dropped)
        counts["skipped_by_exchange_total"] += tally.unrouted
        for url, reason in tally.failures:
            counts[ERRORS] += 1
            if counts[ERRORS] <= _FAILURES_LOGGED:
                log.warning("cannot index %s: %s", url, reason)
    return counts
