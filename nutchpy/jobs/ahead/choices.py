"""What `updatedb` and `generate` will make of one host's pages, asked before they run."""

import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import xxhash

from nutchpy.config.options import db as db_options
from nutchpy.config.options import declared, fetcher, generate, hostdb
from nutchpy.config.options.sitecrawl import PATTERN_EVIDENCE, SOFT_404
from nutchpy.config.setting import Setting
from nutchpy.config.settings import Settings
from nutchpy.fetching.fetcher import Fetcher
from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.refusals import refused_urls
from nutchpy.jobs.sites.copies import dead_ends
from nutchpy.jobs.sites.notfound import learn_not_found, sites_in_doubt
from nutchpy.jobs.sites.patterns import may_be_passed_over
from nutchpy.model.datum import CrawlDatum, FetchRecord
from nutchpy.model.holds import REFUSED_LOGIN
from nutchpy.model.parsed import ParseRecord
from nutchpy.model.status import Status
from nutchpy.plugins.urlrules.urlpolicy import UrlPolicy
from nutchpy.storage.crawldb import DATUM_COLUMNS, CrawlDb
from nutchpy.storage.records import Staging
from nutchpy.storage.schemas import FETCH_RECORD, PARSE_RECORD
from nutchpy.storage.segment import FETCH, PARSE, Segment
from nutchpy.storage.sql import Sql, open_sql, sql_budget
from nutchpy.storage.sqltext import Condition, Relation, host_sql, listed, quote, scan, subquery
from nutchpy.storage.table import Snapshot

# With any of these, what a round chooses depends on more than its links, or on the clock.
_LIMITS: Sequence[Setting[Any]] = (
    generate.MAX_COUNT,
    generate.MIN_SCORE,
    generate.MIN_INTERVAL,
    generate.RESTRICT_STATUS,
    generate.MAX_DISTANCE,
    hostdb.MAX_COUNT_EXPR,
    db_options.ADDITIONS_ALLOWED,
    fetcher.TIME_LIMIT,
    fetcher.QUEUE_MODE,
    fetcher.THREADS_PER_QUEUE,
)
_MOST_PAGES = 20_000


def can_foresee(settings: Settings) -> bool:
    return all(settings[limit] == limit.parse(limit.default) for limit in _LIMITS)


def conditions_of(settings: Settings, render: str | None, refetch: bool) -> str:
    """Changes with the settings and the conf files, but not with `-delay`. It is stored."""
    public = {name for name, setting in declared().items() if not setting.secret}
    values = sorted(
        (name, value.text if name.lower() in public else "")
        for name, value in settings.values.items()
        if not name.startswith(fetcher.SERVER_DELAY.name)
    )
    files = (path for folder in settings.conf_dirs for path in folder.glob("*") if path.is_file())
    edits = sorted((path.name, path.stat().st_mtime_ns) for path in files)
    return xxhash.xxh3_64_hexdigest(repr((values, edits, render, refetch)).encode())


@dataclass(slots=True)
class Visited:
    """A page, as far as the choice of later pages rests on it."""

    row: CrawlDatum  # what the crawldb will say
    template: CrawlDatum  # what each of its links will say, but for the URL
    links: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, fetched: FetchRecord, parsed: ParseRecord | None) -> "Visited":
        row = CrawlDatum(
            fetched.url, distance=fetched.distance, parent=fetched.parent, trusted=fetched.trusted
        )
        template = CrawlDatum(
            "",
            distance=None if fetched.distance is None else fetched.distance + 1,
            parent=fetched.url,
            trusted=fetched.links_trusted,
            depth=fetched.depth,
            max_depth=fetched.max_depth,
        )
        if parsed is None:
            return cls(row, template, [fetched.redirect_to] if fetched.redirect_to else [])
        row.status, row.segment = Status.DB_FETCHED, "ahead"
        row.text_hash, row.notice_hash = parsed.text_hash, parsed.notice_hash
        template.depth, template.max_depth = parsed.link_depth, parsed.link_max_depth
        template.metadata = parsed.link_metadata
        links = dict.fromkeys(filter(None, [*parsed.link_urls, parsed.refresh_to]))
        return cls(row, template, list(map(sys.intern, links)))

    def link(self, url: str) -> CrawlDatum:
        return replace(self.template, url=url)


@dataclass(frozen=True)
class Choices:
    """For one round. `rows` are the pages of a host that the crawldb does not have yet."""

    ctx: Context
    db: CrawlDb
    snapshot: Snapshot
    segment: Segment
    fetcher: Fetcher
    not_found_answers: dict[str, str | None]  # the crawl's own, so that a site is asked once
    turn: Callable[[], AbstractContextManager[object]]  # to run a query

    def hosts_begun(self) -> set[str]:
        """Those that this round had fetched from before the crawl was stopped."""
        if not (chunks := self.segment.state().chunks):
            return set()
        fetched = scan(self.segment.files(FETCH, chunks), FETCH_RECORD)
        with self._session() as sql:
            query = f"SELECT DISTINCT {host_sql()} FROM {fetched} LIMIT {_MOST_PAGES}"
            return {host for (host,) in sql.all(query)}

    def new_and_changed(self, host: str) -> list[Visited]:
        """Its pages in this round, or none if the round's review may set them aside."""
        chunks = [chunk for chunk in self.segment.state().chunks if PARSE in chunk]
        own = Condition(f"{host_sql()} = {quote(host)}")
        fetched = scan(self.segment.files(FETCH, chunks), FETCH_RECORD).where(own)
        parsed = scan(self.segment.files(PARSE, chunks), PARSE_RECORD).where(own)
        with self._session() as sql:
            records = list(
                sql.records(FetchRecord, subquery(f"FROM {fetched} LIMIT {_MOST_PAGES + 1}"))
            )
            if len(records) > _MOST_PAGES or self._is_held(host) or _may_be_held(records):
                return []
            left = {record.url: record for record in records}
            pages = [
                Visited.of(left.pop(row.url), row)
                for row in sql.records(ParseRecord, parsed, batch=256)
                if row.url in left and not row.unchanged
            ]
        return pages + [Visited.of(x, None) for x in left.values() if x.copy_time is None]

    def followed(
        self, host: str, pages: Sequence[Visited], rows: Collection[CrawlDatum]
    ) -> list[Visited]:
        """Those whose links are sure to count. `rows` include theirs."""
        meta, settings = self.snapshot.meta, self.ctx.settings
        if not meta.scope:
            return list(pages)
        meta = replace(meta, not_found=dict(meta.not_found))
        probes = settings[SOFT_404] and any(page.row.notice_hash for page in pages)

        def ends_in(sql: Sql, db: Relation) -> set[str]:
            among = db.where(Condition(f"url IN {listed(page.row.url for page in pages)}"))
            return {url for url, _ in sql.all(f"FROM {dead_ends(settings, meta, db, among)}")}

        with self._session() as sql:
            db = self._with(sql, host, rows)
            doubts = sites_in_doubt(sql, db, meta.not_found) if probes else []
            ends = set() if doubts else ends_in(sql, db)
        if doubts:  # the site is asked outside the session, which other scouts wait for
            learn_not_found(self.ctx, doubts, meta.not_found, self.fetcher, self.not_found_answers)
            with self._session() as sql:
                ends = ends_in(sql, self._with(sql, host, rows))
        return [page for page in pages if page.row.url not in ends]

    def chosen(
        self, host: str, links: Sequence[CrawlDatum], rows: Collection[CrawlDatum]
    ) -> list[CrawlDatum]:
        """Those that are new to the crawl, and sure to be fetched in the round after."""
        meta, known = self.snapshot.meta, self.snapshot.scan()
        if self._is_held(host):
            return []
        with self._session() as sql:
            urls = sql.store(f"SELECT unnest([{', '.join(quote(x.url) for x in links)}]) AS url")
            out = [f"SELECT url FROM {known} WHERE host = {quote(host)}"]
            if self.db.purged.exists():
                out.append(f"SELECT url FROM {self.db.purged.snapshot().scan()}")
            if meta.scope and self.ctx.settings[PATTERN_EVIDENCE]:
                doubtful = may_be_passed_over(sql, self._with(sql, host, rows), urls, meta.patterns)
                out.append(f"SELECT url FROM {doubtful}")
            left = sql.all(f"FROM {urls} ANTI JOIN ({' UNION ALL '.join(out)}) USING (url)")
            refused = refused_urls(self.ctx, sql, self.db.path.parent, known)
        sure = {url for (url,) in left} - refused.keys()
        policy = self.ctx.plugins.shared(UrlPolicy)  # parsing may be set to filter nothing
        return [link for link in links if link.url in sure and not policy.check(link.url)]

    def _is_held(self, host: str) -> bool:
        return any(hold.host == host for hold in self.snapshot.meta.holds)

    def _with(self, sql: Sql, host: str, rows: Collection[CrawlDatum]) -> Relation:
        staged = Staging(sql.scratch_path(), CrawlDatum)
        for row in rows:
            staged.add(row)
        new = staged.finish()
        return sql.store(f"""
            SELECT {DATUM_COLUMNS} FROM {self.snapshot.scan()} ANTI JOIN {new} USING (url)
            WHERE host = {quote(host)} UNION ALL BY NAME FROM {new}""")

    @contextmanager
    def _session(self) -> Iterator[Sql]:
        with (
            self.turn(),
            open_sql(sql_budget(self.ctx.settings, 2), threads=1) as sql,
        ):
            yield sql


def _may_be_held(records: Sequence[FetchRecord]) -> bool:
    """Errs towards yes. A hold takes a refused login, or bad answers for most live pages."""
    if any(x.status == Status.FETCH_SKIPPED or x.trouble == REFUSED_LOGIN for x in records):
        return True
    live = [record for record in records if record.copy_time is not None]
    alike = Counter(record.likeness for record in live)
    bad = [x for x in live if x.trouble and (x.likeness is None or alike[x.likeness] > 1)]
    return 2 * len(bad) > len(live)
