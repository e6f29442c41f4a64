"""Merge segments. Each URL keeps one fetch, with all of its parts.

Slices are published one by one. Each carries a digest of the merge, so that the same merge, run
again after a kill or after its end, adds only the slices that are missing.
"""

import hashlib
from collections import ChainMap, Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from nutchpy.errors import InputError, StorageError
from nutchpy.jobs.context import Context
from nutchpy.jobs.parse.step import ensure_parsed
from nutchpy.jobs.shared.screening import screen_urls
from nutchpy.model.clock import recency_sql
from nutchpy.model.status import REDIRECTS, Status
from nutchpy.storage.copying import Source, copy_fetches, scan_sources
from nutchpy.storage.fetchlist import write_lists
from nutchpy.storage.hostdelays import read_delays, write_delays
from nutchpy.storage.lineage import Lineage, names_of, read_lineage, write_lineage
from nutchpy.storage.pending import open_segments, segments_in
from nutchpy.storage.schemas import DATUM
from nutchpy.storage.segment import DATA, FETCH, GENERATE, SCHEMAS, Drafts, Segment, drafting
from nutchpy.storage.sql import Sql, TempTable, open_sql, sql_budget
from nutchpy.storage.sqltext import Relation, listed, scan, subquery


@dataclass(frozen=True)
class Merged:
    segments: list[Path]
    counts: Counter[str]


@dataclass(frozen=True)
class _Chosen:
    """What goes into the merged segments: at most one row of each table for a `new_url`."""

    fetches: TempTable  # a `source`, `url` and `fetch_time`
    entries: TempTable  # rows of fetch lists
    counts: Counter[str]
    is_altered: bool  # whether any URL is removed or renamed
    checksum: int  # of the URLs, with their new names


def mergesegs(
    ctx: Context,
    out: Path,
    segments: Sequence[Path],
    *,
    normalize: bool = False,
    filter: bool = False,
    slice_urls: int | None = None,
) -> Merged:
    """Add one segment to the folder `out`, or one for every `slice_urls` URLs."""
    inputs = _without_own_output(open_segments(segments), out)
    if Segment(out).exists():
        raise InputError(f"{out}: this is a segment; name the folder for the merged one first")
    ensure_parsed(ctx, inputs)
    with ExitStack() as stack:
        for segment in inputs:
            stack.enter_context(segment.locked())
        drafts = stack.enter_context(drafting(out))
        sql = stack.enter_context(open_sql(sql_budget(ctx.settings)))
        sources = [(segment, chunk) for segment in inputs for chunk in segment.state().chunks]
        chosen = _choose(ctx, sql, inputs, sources, normalize, filter)
        if not chosen.counts["urls"]:
            raise InputError("nothing to merge: the segments have no URL that passes")
        lineage = _lineage(inputs, chosen, slice_urls)
        published = _slices_in(out, lineage.digest)
        writer = _SliceWriter(ctx, sql, drafts, inputs, sources, lineage)
        drafted = dict(writer.draft_missing(chosen, slice_urls or chosen.counts["urls"], published))
        if published:
            name = published[min(published)].name.rsplit("-", 1)[0]
        else:
            name = drafts.next_name(ctx.now(), *(segment.name for segment in inputs))
        for number, draft in drafted.items():
            published[number] = drafts.publish(draft, f"{name}-{number}" if slice_urls else name)
    counts = chosen.counts.copy()
    for state in map(Segment.state, published.values()):
        counts.update({part: state.count(part) for part in SCHEMAS})
    return Merged([published[number].path for number in sorted(published)], +counts)


def _without_own_output(segments: list[Segment], out: Path) -> list[Segment]:
    """After `mergesegs DIR -dir DIR`, a rerun is given the merged segments with their originals."""
    merges = defaultdict(list)
    for segment in segments:
        lineage = read_lineage(segment)
        is_as_merged = lineage.inputs and lineage.chunks == len(segment.state().chunks)
        if is_as_merged and segment.path.resolve().parent == out.resolve():
            merges[tuple(lineage.inputs)].append(segment)
    for ids, merged in merges.items():
        rest = [segment for segment in segments if segment not in merged]
        if ids == tuple(segment.state().id for segment in rest):
            return rest
    return segments


def _slices_in(folder: Path, digest: str) -> dict[int, Segment]:
    """What an earlier run of the same merge has published, by number."""
    lineages = ((segment, read_lineage(segment)) for segment in segments_in(folder))
    slices = {lineage.slice: segment for segment, lineage in lineages if lineage.digest == digest}
    for segment in slices.values():
        if faults := segment.damage():
            raise StorageError(f"{faults[0]}; delete {segment.path}, and merge again")
    return slices


def _choose(
    ctx: Context,
    sql: Sql,
    inputs: Sequence[Segment],
    sources: Sequence[Source],
    normalize: bool,
    filter: bool,
) -> _Chosen:
    lists = scan((path for s in inputs for path in s.files(GENERATE)), DATUM, numbered=True)
    fetched = scan_sources(FETCH, sources)
    urls = subquery(f"SELECT url FROM {lists} UNION SELECT url FROM {fetched}")
    verdicts = screen_urls(ctx, sql, urls, "default", normalize=normalize, filter=filter)
    admitted = sql.store(f"""SELECT url, coalesce(new_url, url) AS new_url
                             FROM {urls} LEFT JOIN {verdicts} USING (url) WHERE reason IS NULL""")
    fetches = sql.store(_best_fetches(inputs, sources, admitted, ctx.now()))
    entries = sql.store(f"""
        FROM {lists} JOIN {admitted} USING (url)
        QUALIFY row_number() OVER (PARTITION BY new_url ORDER BY file_index DESC, url) = 1""")
    label = "coalesce('removed.' || reason, 'normalized')"
    counts = Counter(dict(sql.all(f"SELECT {label}, count(*) FROM {verdicts} GROUP BY 1")))
    is_altered = bool(counts)
    all_fetches = sql.value(f"SELECT count(*) FROM {fetched} SEMI JOIN {admitted} USING (url)")
    counts["other_fetches_of_these_urls"] = all_fetches - fetches.rows
    counts["urls"] = sql.value(f"SELECT count(DISTINCT new_url) FROM {admitted}")
    checksum = sql.value(f"SELECT bit_xor(md5_number_lower(url || ' ' || new_url)) FROM {admitted}")
    return _Chosen(fetches, entries, counts, is_altered, checksum)


def _best_fetches(
    inputs: Sequence[Segment], sources: Sequence[Source], admitted: Relation, now: int
) -> str:
    """Within a segment, the fetch that `updatedb` takes. Between segments, the newest.

    But an older copy wins over a 304 or a temporary error, as it is still current. Every tie is
    broken, since a rerun has to cut the same slices.
    """
    numbers = {segment: number for number, segment in enumerate(inputs)}
    segment_number = f"({[numbers[segment] for segment, _ in sources]}::INTEGER[])[source + 1]"
    copies = f"SELECT source, url, fetch_time, true AS copied FROM {scan_sources(DATA, sources)}"
    return f"""
        SELECT source, url, fetch_time, new_url FROM (
            SELECT source, url, fetch_time, status, copied
            FROM {scan_sources(FETCH, sources)} LEFT JOIN ({copies}) USING (source, url, fetch_time)
            QUALIFY row_number() OVER (PARTITION BY url, {segment_number} ORDER BY
                status = {Status.FETCH_SKIPPED:d}, score DESC, fetch_time DESC, source DESC) = 1
        ) JOIN {admitted} USING (url)
        QUALIFY row_number() OVER (PARTITION BY new_url ORDER BY
            copied IS NULL AND status NOT IN {listed([Status.FETCH_GONE, *REDIRECTS])},
            {recency_sql("fetch_time", now)} DESC, url, source DESC) = 1"""


def _lineage(inputs: Sequence[Segment], chosen: _Chosen, slice_urls: int | None) -> Lineage:
    states = [segment.state() for segment in inputs]
    sources: dict[str, int] = {}
    whole: set[str] = set()
    for segment, state in zip(inputs, states, strict=True):
        earlier = read_lineage(segment)
        is_as_merged = earlier.sources and earlier.chunks == len(state.chunks)
        sources |= earlier.sources if is_as_merged else {state.id: len(state.chunks)}
        whole |= {segment.name, *earlier.whole}
    return Lineage(
        names=sorted({name for segment in inputs for name in names_of(segment)}),
        whole=[] if chosen.is_altered else sorted(whole),
        sources=sources,
        inputs=[state.id for state in states],
        digest=hashlib.sha256(
            repr((states, chosen.checksum, slice_urls or 0)).encode()
        ).hexdigest(),
    )


@dataclass(frozen=True)
class _SliceWriter:
    ctx: Context
    sql: Sql
    drafts: Drafts
    inputs: Sequence[Segment]
    sources: Sequence[Source]
    lineage: Lineage

    def draft_missing(
        self, chosen: _Chosen, size: int, published: Container[int]
    ) -> Iterator[tuple[int, Segment]]:
        """Slices follow the order of the chunks, so that each chunk is read about once."""
        slices = self.sql.store(f"""
            SELECT (row_number() OVER (ORDER BY source, new_url) - 1) // {size} AS slice, new_url
            FROM {chosen.fetches}
            FULL JOIN (SELECT new_url FROM {chosen.entries}) USING (new_url)""")
        fetches, entries = (
            self.sql.scatter(f"FROM {table} JOIN {slices} USING (new_url)", "slice")
            for table in (chosen.fetches, chosen.entries)
        )
        count = len({*fetches, *entries})
        # No slice holds all of an original's copies.
        whole = self.lineage.whole if count == 1 else []
        for number in range(count):
            if number not in published:
                draft = self._draft(fetches.get(number), entries.get(number))
                chunks = len(draft.state().chunks)
                write_lineage(
                    draft, replace(self.lineage, whole=whole, chunks=chunks, slice=number)
                )
                yield number, draft
            self.ctx.progress("merging", number + 1, count)

    def _draft(self, fetches: list[Path] | None, entries: list[Path] | None) -> Segment:
        draft, lists = self.drafts.start(), []
        if entries:
            renamed = subquery(f"SELECT * REPLACE (new_url AS url) FROM {scan(entries)}")
            lists = write_lists(self.sql, draft, renamed)
        states = [segment.state() for segment in self.inputs]
        scopes = [segment.scope() for segment in self.inputs]
        scope = scopes[-1] if all(scopes) else None
        self.drafts.describe(draft, lists, max(state.generated for state in states), scope)
        if fetches:
            copy_fetches(self.sql, self.sources, scan(fetches), draft, url="new_url")
        if all(state.is_fetched for state in states):
            with draft.editing() as merged:
                merged.finished = list(range(len(lists)))
        else:
            write_delays(draft, dict(ChainMap(*map(read_delays, reversed(self.inputs)))))
        return draft
