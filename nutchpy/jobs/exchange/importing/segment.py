"""Making a fetched segment of archived answers."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from urllib.parse import urlsplit

from more_itertools import constrained_batches

from nutchpy.config.options.db import INTERVAL_DEFAULT
from nutchpy.config.options.scoring import SCORE_INJECTED
from nutchpy.fetching import redirects
from nutchpy.fetching.addresses import PrivateNetworks, without_userinfo
from nutchpy.fetching.records import Fetched, answered
from nutchpy.jobs.context import Context
from nutchpy.jobs.exchange.importing.captures import Capture
from nutchpy.jobs.exchange.importing.datums import ASSUMED_DISTANCE
from nutchpy.jobs.exchange.importing.tally import Tally
from nutchpy.jobs.exchange.importing.trust import looks_private
from nutchpy.jobs.inject.step import add_absent
from nutchpy.model.datum import CrawlDatum
from nutchpy.model.plugins import Rejected
from nutchpy.model.reasons import ReasonCode
from nutchpy.model.status import REDIRECTS
from nutchpy.model.urls import host_of
from nutchpy.plugins.urlrules.linkpolicy import LinkPolicy
from nutchpy.plugins.urlrules.urlpolicy import UrlPolicy
from nutchpy.storage.chunks import FetchWriter
from nutchpy.storage.fetchlist import write_lists
from nutchpy.storage.files import read_manifest, write_manifest
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.meta import Meta
from nutchpy.storage.pending import pending_segments
from nutchpy.storage.records import Staging
from nutchpy.storage.segment import FETCH, Drafts, Segment, scan_part
from nutchpy.storage.sqltext import Condition, listed, subquery
from nutchpy.storage.table import Transaction

_BATCH_BYTES = 16 << 20
_BATCH_ROWS = 2000
_NOT_MODIFIED = 304
# A digest of the answers that a segment was made from.
_SOURCE_FILE, _SOURCE_KIND = "imported.json", "import"


class SegmentBuilder:
    def __init__(self, ctx: Context, update: Transaction, tally: Tally) -> None:
        self._ctx = ctx
        self._update = update
        self._tally = tally
        self._now = ctx.now()
        self._private = PrivateNetworks(ctx.settings)
        self._follow = LinkPolicy(ctx.plugins, None).redirect
        self._digest = hashlib.sha256()

    def build(self, drafts: Drafts, captures: Iterable[Capture]) -> Segment | None:
        """The draft, if there is anything to put in it. Its URLs are added to the crawldb."""
        sql, draft = self._update.sql, drafts.start()
        drafts.describe(draft, [], self._now)
        writer, entries = FetchWriter(draft), Staging(sql.scratch_path(), CrawlDatum)
        for batch in constrained_batches(
            self._admitted(captures), _BATCH_BYTES, _BATCH_ROWS, _body_size, strict=False
        ):
            in_batch = Condition(f"url IN {listed({capture.url for capture in batch})}")
            known = {d.url: d for d in sql.records(CrawlDatum, self._update.scan().where(in_batch))}
            stored = scan_part(FETCH, [draft]).where(in_batch)
            _make_times_unique(batch, set(sql.all(f"SELECT url, fetch_time FROM {stored}")))
            for capture in batch:
                entry = self._entry(capture, known.get(capture.url))
                fetched = self._fetched(entry, capture)
                entries.add(entry)
                writer.add(fetched.record, fetched.content)
            writer.flush()
        if not entries.count:
            return None
        self._tally.counts["warc_responses"] = entries.count
        each_once = subquery(
            f"SELECT DISTINCT ON (url) * FROM {entries.finish()} ORDER BY fetch_time DESC"
        )
        with draft.editing() as state:
            state.lists, state.finished = write_lists(sql, draft, each_once), [0]
        write_manifest(
            draft.path / _SOURCE_FILE, _SOURCE_KIND, {"digest": self._digest.hexdigest()}
        )
        add_absent(self._update, each_once)
        return draft

    def _admitted(self, captures: Iterable[Capture]) -> Iterator[Capture]:
        policy = self._ctx.plugins.shared(UrlPolicy)
        for capture in captures:
            url = policy.normalize(without_userinfo(capture.url), "inject")
            if isinstance(url, Rejected):
                self._tally.reject(capture.place, f"{capture.url[:100]!r}: {url.detail}")
            elif url.endswith("/robots.txt") and urlsplit(url).path == "/robots.txt":
                self._tally.counts["skipped_robots_txt"] += 1
            elif capture.response.code == _NOT_MODIFIED:
                self._tally.counts["skipped_revisits"] += 1
            else:
                self._add_to_digest(url, capture)
                capture.url, capture.time = url, min(capture.time, self._now)
                yield capture

    def _add_to_digest(self, url: str, capture: Capture) -> None:
        answer = capture.response
        head = (url, capture.time, answer.code, answer.headers, answer.truncated, len(answer.body))
        self._digest.update(ascii(head).encode())
        self._digest.update(answer.body)

    def _entry(self, capture: Capture, known: CrawlDatum | None) -> CrawlDatum:
        if known:
            return replace(known, segment=None)
        return CrawlDatum(
            capture.url,
            fetch_time=capture.time,
            interval=self._ctx.settings[INTERVAL_DEFAULT],
            score=self._ctx.settings[SCORE_INJECTED],
            distance=ASSUMED_DISTANCE,
            trusted=self._is_private(capture),
        )

    def _is_private(self, capture: Capture) -> bool:
        return looks_private(capture.response.address or host_of(capture.url), self._private)

    def _fetched(self, entry: CrawlDatum, capture: Capture) -> Fetched:
        capture.response.private = self._is_private(capture)
        fetched = answered(entry, capture.time, capture.response, conditional=False).fetched
        record = fetched.record
        if record.status in REDIRECTS:
            target = redirects.admit(record.url, record.protocol_message, self._follow)
            if isinstance(target, Rejected):
                ReasonCode.REDIRECT_DROPPED.reason(target.reason, detail=target.reason).store_in(
                    record
                )
            else:
                self._digest.update(ascii(target).encode())  # it depends on the URL filters
                record.redirect_to = target
                record.redirect_repr = redirects.next_hop(record, target).repr_url
        return fetched


def pending_twin(draft: Segment, crawl: CrawlFolder, meta: Meta) -> Segment | None:
    """A sound segment with the draft's answers that waits for updatedb, as a killed run leaves."""
    digest = _source_digest(draft)
    pending = pending_segments(crawl.crawldb, meta, crawl.segments)
    return next((s for s in pending if _source_digest(s) == digest and not s.damage()), None)


def _source_digest(segment: Segment) -> str | None:
    path = segment.path / _SOURCE_FILE
    return read_manifest(path, _SOURCE_KIND).get("digest") if path.exists() else None


def _make_times_unique(batch: Iterable[Capture], taken: set[tuple[str, int]]) -> None:
    """URL and time identify a fetch, so of two in one second the later gets a millisecond more."""
    for capture in batch:
        while (capture.url, capture.time) in taken:
            capture.time += 1
        taken.add((capture.url, capture.time))


def _body_size(capture: Capture) -> int:
    return len(capture.response.body)
