"""What each segment still holds that is needed, and so which to delete or gather."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from nutchpy.jobs.reports.changes import purged_fetches
from nutchpy.jobs.shared.view import CrawlView
from nutchpy.model.status import REDIRECTS, Status
from nutchpy.storage.copying import Source, scan_sources
from nutchpy.storage.linkdb import LinkDb
from nutchpy.storage.records import column_bytes
from nutchpy.storage.run import read_run
from nutchpy.storage.segment import (
    CONTENT,
    DATA,
    FETCH,
    GENERATE,
    PARSE,
    Segment,
    SegmentState,
    scan_part,
)
from nutchpy.storage.sqltext import listed, quote

# A segment with less than this share of its bytes in use is rewritten.
SPARSE = 0.75
# Below this size, the files' own overhead is worth saving, and rewriting costs next to nothing.
SMALL_BYTES = 4 << 20


@dataclass
class Holding:
    segment: Segment
    state: SegmentState
    inverted: bool  # whether the linkdb has all of its links
    sources: list[int] = field(default_factory=list)  # its chunks' places in `Survey.sources`
    needed: int = 0  # fetches
    needed_bytes: int = 0  # an estimate
    replaced: int = 0

    @property
    def size(self) -> int:
        files = [*self.state.lists, *(f for chunk in self.state.chunks for f in chunk.values())]
        return sum(file.size for file in files)


@dataclass(frozen=True)
class Survey:
    """Leaves the table `needed`: the `source`, `url` and `fetch_time` of each fetch to keep."""

    sources: list[Source]
    dead: list[Holding]
    to_gather: list[Holding]


def survey(view: CrawlView) -> Survey:
    linkdb = LinkDb(view.folder.linkdb)
    inverted = linkdb.sources.snapshot().meta.absorbed if linkdb.sources.exists() else {}
    sources: list[Source] = []
    holdings = []
    for segment in view.segments:
        state = segment.state()
        numbers = list(range(len(sources), len(sources) + len(state.chunks)))
        sources += [(segment, chunk) for chunk in state.chunks]
        holdings.append(Holding(segment, state, inverted.get(state.id) == len(numbers), numbers))
    free = _free_to_go(view, holdings)
    awaited = [n for h in holdings if linkdb.exists() and not h.inverted for n in h.sources]
    _find_needed(view, sources, awaited)
    _measure(view, sources, free)
    if not any(holding.replaced for holding in free):
        return Survey(sources, [], [])
    worth = [
        h for h in free if h.needed and (h.size < SMALL_BYTES or h.needed_bytes < SPARSE * h.size)
    ]
    gains = len(worth) > 1 or any(holding.replaced for holding in worth)
    return Survey(sources, [h for h in free if not h.needed], worth if gains else [])


def _free_to_go(view: CrawlView, holdings: Sequence[Holding]) -> list[Holding]:
    """Not those that are pending, nor those by which an unfinished `crawl` counts its rounds."""
    run, pending = read_run(view.folder), {segment.name for segment in view.pending}
    return [
        holding
        for holding in holdings
        if holding.segment.name not in pending
        and not (run and not run.finished and holding.segment.name > run.after)
        and not holding.segment.path.is_symlink()
    ]


def _find_needed(view: CrawlView, sources: Sequence[Source], awaited: Sequence[int]) -> None:
    db = view.crawldb.scan()
    names = f"([{', '.join(quote(segment.name) for segment, _ in sources)}]::VARCHAR[])"
    copies = "SELECT url, copy_time AS fetch_time, segment FROM {} WHERE segment IS NOT NULL"
    # A pending fetch list may be answered with 304, which vouches for the copy that it names.
    named = f"{copies.format(db)} UNION {copies.format(scan_part(GENERATE, view.pending))}"
    view.sql.keep(
        "needed",
        f"""SELECT arg_max(source, ({names}[source + 1] = segment, source)) AS source,
                   url, fetch_time
            FROM {scan_sources(DATA, sources)} JOIN ({named}) USING (url, fetch_time)
            GROUP BY url, fetch_time""",
    )
    # `changes` has no other trace of these.
    purged = purged_fetches(view, scan_sources(FETCH, sources), view.last_run_time())
    view.sql.run(f"""INSERT INTO needed SELECT max(source), url, fetch_time FROM {purged}
                     GROUP BY url, fetch_time""")
    if awaited:
        # From these, `invertlinks` learns to drop the links of pages that have gone.
        view.sql.run(f"""
            INSERT INTO needed SELECT arg_max(source, fetch_time), url, max(fetch_time)
            FROM {scan_sources(FETCH, sources)}
            SEMI JOIN (SELECT url FROM {db} WHERE segment IS NULL AND gone_time > 0) USING (url)
            WHERE source IN {listed(awaited)}
                AND status IN {listed([Status.FETCH_GONE, *REDIRECTS])} GROUP BY url""")


def _measure(view: CrawlView, sources: Sequence[Source], holdings: Sequence[Holding]) -> None:
    sql = view.sql
    # The latest attempt at a URL that has no copy, such as a dead link, replaces nothing.
    latest = f"""(SELECT url, last_fetch_time AS fetch_time FROM {view.crawldb.scan()}
                  WHERE segment IS NULL)"""
    replaced = defaultdict(int, sql.all(f"""
        SELECT source, count(*) FROM {scan_sources(FETCH, sources)}
        ANTI JOIN needed USING (source, url, fetch_time) ANTI JOIN {latest} USING (url, fetch_time)
        WHERE status <> {Status.FETCH_SKIPPED:d} GROUP BY 1"""))  # fmt: skip
    needed = defaultdict(int, sql.all("SELECT source, count(*) FROM needed GROUP BY 1"))
    lengths = {number: rest for number, *rest in sql.all(f"""
        SELECT source, coalesce(sum(content_length + 1) FILTER (kept), 0), sum(content_length + 1)
        FROM {scan_sources(DATA, sources)}
        LEFT JOIN (SELECT *, true AS kept FROM needed) USING (source, url, fetch_time)
        GROUP BY 1""")}  # fmt: skip
    for holding in holdings:
        for number in holding.sources:
            holding.needed += needed[number]
            holding.replaced += replaced[number]
            if needed[number]:
                kept, parsed = lengths.get(number, (0, 1))
                holding.needed_bytes += _bytes_in_use(sources[number], needed[number], kept, parsed)


def _bytes_in_use(source: Source, fetches: int, kept_length: int, parsed_length: int) -> int:
    """By the bodies' lengths, since one replaced document can outweigh a thousand pages."""
    segment, chunk = source
    by_rows = fetches / chunk[FETCH].rows
    shares = {FETCH: by_rows, PARSE: by_rows}
    if CONTENT in chunk and by_rows < 1:
        # It also holds the bodies that came again unchanged, and those have no parse_data.
        stored = column_bytes(segment.file(CONTENT, chunk), "body")
        shares[CONTENT] = kept_length / max(parsed_length, stored)
    by_length = kept_length / parsed_length
    return round(sum(file.size * shares.get(part, by_length) for part, file in chunk.items()))
