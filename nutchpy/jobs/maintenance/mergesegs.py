"""Merge segments. Each URL keeps one fetch, with all of its parts."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from nutchpy.errors import InputError
from nutchpy.jobs.context import Context
from nutchpy.jobs.parse.step import ensure_parsed
from nutchpy.jobs.shared.screening import screen_urls
from nutchpy.model.status import REDIRECTS, Status
from nutchpy.storage.copying import Source, copy_fetches, scan_sources
from nutchpy.storage.fetchlist import write_lists
from nutchpy.storage.lineage import Lineage, names_of, read_lineage, write_lineage
from nutchpy.storage.pending import open_segments
from nutchpy.storage.schemas import DATUM
from nutchpy.storage.segment import DATA, FETCH, GENERATE, SCHEMAS, Drafts, Segment, drafting
from nutchpy.storage.sql import Sql, open_sql, sql_budget
from nutchpy.storage.sqltext import listed, scan


@dataclass(frozen=True)
class Merged:
    segments: list[Path]
    counts: Counter[str]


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
    inputs = open_segments(segments)
    if Segment(out).exists():
        raise InputError(f"{out}: this is a segment; name the folder for the merged one first")
    ensure_parsed(ctx, inputs)
    with ExitStack() as stack:
        for segment in inputs:
            stack.enter_context(segment.locked())
        drafts = stack.enter_context(drafting(out))
        sql = stack.enter_context(open_sql(sql_budget(ctx.settings)))
        sources = [(segment, chunk) for segment in inputs for chunk in segment.state().chunks]
        counts = _choose(ctx, sql, inputs, sources, normalize, filter)
        if not counts["urls"]:
            raise InputError("nothing to merge: the segments have no URL that passes")
        altered = any(name.startswith(("removed.", "normalized")) for name in counts)
        merge = _Merge(ctx, sql, drafts, inputs, sources, _lineage(inputs, altered))
        slices = merge.write(slice_urls or counts["urls"])
        for state in (draft.state() for draft in slices):
            counts.update({part: state.count(part) for part in SCHEMAS})
        name = drafts.next_name(ctx.now(), *(segment.name for segment in inputs))
        names = [f"{name}-{number}" for number in range(len(slices))] if slice_urls else [name]
        paths = [drafts.publish(*named).path for named in zip(slices, names, strict=True)]
    return Merged(paths, +counts)


def _choose(
    ctx: Context,
    sql: Sql,
    inputs: Sequence[Segment],
    sources: Sequence[Source],
    normalize: bool,
    filter: bool,
) -> Counter[str]:
    """Make the tables `fetches` and `entries`, each with at most one row for a `new_url`."""
    lists = scan((path for s in inputs for path in s.files(GENERATE)), DATUM, numbered=True)
    fetched = scan_sources(FETCH, sources)
    urls = f"SELECT url FROM {lists} UNION SELECT url FROM {fetched}"
    verdicts = screen_urls(ctx, sql, urls, "default", normalize=normalize, filter=filter)
    sql.keep(
        "admitted",
        f"""SELECT url, coalesce(new_url, url) AS new_url
            FROM ({urls}) LEFT JOIN {verdicts} USING (url) WHERE reason IS NULL""",
    )
    places = {segment: number for number, segment in enumerate(inputs)}
    place = f"({[places[segment] for segment, _ in sources]}::INTEGER[])[source + 1]"
    copies = f"(SELECT source, url, fetch_time, true AS copied FROM {scan_sources(DATA, sources)})"
    # Within a segment, the fetch that `updatedb` takes. Between segments, a 304 or a temporary
    # error must not displace the copy that it leaves standing.
    kept = sql.keep(
        "fetches",
        f"""SELECT source, url, fetch_time, new_url FROM (
                SELECT source, url, fetch_time, status, copied
                FROM {fetched} LEFT JOIN {copies} USING (source, url, fetch_time)
                QUALIFY row_number() OVER (PARTITION BY url, {place} ORDER BY
                    status = {Status.FETCH_SKIPPED:d}, score DESC, fetch_time DESC) = 1
            ) JOIN admitted USING (url)
            QUALIFY row_number() OVER (PARTITION BY new_url ORDER BY
                copied IS NULL AND status NOT IN {listed([Status.FETCH_GONE, *REDIRECTS])},
                fetch_time DESC, url) = 1""",
    )
    sql.keep(
        "entries",
        f"""FROM {lists} JOIN admitted USING (url)
            QUALIFY row_number() OVER (PARTITION BY new_url ORDER BY file_index DESC, url) = 1""",
    )
    label = "coalesce('removed.' || reason, 'normalized')"
    counts = Counter(dict(sql.all(f"SELECT {label}, count(*) FROM {verdicts} GROUP BY 1")))
    admitted = sql.value(f"SELECT count(*) FROM {fetched} SEMI JOIN admitted USING (url)")
    counts["other_fetches_of_these_urls"] = admitted - kept
    counts["urls"] = sql.value("SELECT count(DISTINCT new_url) FROM admitted")
    return counts


def _lineage(inputs: Sequence[Segment], altered: bool) -> Lineage:
    sources: dict[str, int] = {}
    whole: set[str] = set()
    for segment in inputs:
        state, earlier = segment.state(), read_lineage(segment)
        as_merged = earlier.sources and earlier.chunks == len(state.chunks)
        sources |= earlier.sources if as_merged else {state.id: len(state.chunks)}
        whole |= {segment.name, *earlier.whole}
    names = {name for segment in inputs for name in names_of(segment)}
    return Lineage(sorted(names), [] if altered else sorted(whole), sources)


@dataclass(frozen=True)
class _Merge:
    ctx: Context
    sql: Sql
    drafts: Drafts
    inputs: Sequence[Segment]
    sources: Sequence[Source]
    lineage: Lineage

    def write(self, size: int) -> list[Segment]:
        """Slices follow the order of the chunks, so that each chunk is read about once."""
        sql = self.sql
        sql.keep(
            "slices",
            f"""SELECT (row_number() OVER (ORDER BY source, new_url) - 1) // {size} AS slice,
                       new_url
                FROM fetches FULL JOIN (SELECT new_url FROM entries) USING (new_url)""",
        )
        fetches, entries = (
            sql.scatter(f"FROM {table} JOIN slices USING (new_url)", "slice")
            for table in ("fetches", "entries")
        )
        numbers = sorted({*fetches, *entries})
        # One slice cannot vouch for copies that are in another.
        lineage = self.lineage if len(numbers) == 1 else replace(self.lineage, whole=[])
        drafted = []
        for number in numbers:
            drafted.append(self._draft(fetches.get(number), entries.get(number), lineage))
            self.ctx.progress("merging", len(drafted), len(numbers))
        return drafted

    def _draft(
        self, fetches: list[Path] | None, entries: list[Path] | None, lineage: Lineage
    ) -> Segment:
        draft, lists = self.drafts.start(), []
        if entries:
            renamed = f"(SELECT * REPLACE (new_url AS url) FROM {scan(entries)})"
            lists = write_lists(self.sql, draft, renamed)
        states = [segment.state() for segment in self.inputs]
        scopes = [segment.scope() for segment in self.inputs]
        scope = scopes[-1] if all(scopes) else None
        self.drafts.describe(draft, lists, max(state.generated for state in states), scope)
        if fetches:
            copy_fetches(self.sql, self.sources, scan(fetches), draft, url="new_url")
        with draft.editing() as state:
            if all(earlier.is_fetched for earlier in states):
                state.finished = list(range(len(lists)))
        write_lineage(draft, replace(lineage, chunks=len(state.chunks)))
        return draft
