"""Reading and filtering seed lists, in worker processes when they are long."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pyarrow as pa

from nutchpy.config.options.db import INTERVAL_DEFAULT
from nutchpy.config.options.scoring import SCORE_INJECTED
from nutchpy.config.setting import parse_number
from nutchpy.engine.batches import map_batches
from nutchpy.errors import InputError
from nutchpy.jobs.context import Context
from nutchpy.jobs.inject.seedlist import PLAIN_URL, SeedBlock
from nutchpy.jobs.shared.screening import admit_with_route
from nutchpy.model.datum import CrawlDatum
from nutchpy.model.plugins import Rejected, Scoring
from nutchpy.model.urls import did_you_mean, without_password
from nutchpy.plugins.normalizers.basic import CANONICAL, canonical
from nutchpy.plugins.registry import Plugins
from nutchpy.plugins.urlrules.urlpolicy import MALFORMED, UrlPolicy
from nutchpy.storage.crawldb import new_datum_sql
from nutchpy.storage.records import to_table, write_table
from nutchpy.storage.schemas import DATUM
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import Relation, columns, scan, subquery

log = logging.getLogger(__name__)

# What a seed's line, or a scoring plugin, may decide.
SEED = pa.schema(
    DATUM.field(name)
    for name in ("url", "score", "interval", "fixed_interval", "metadata", "depth", "max_depth")
)
_MOST_WARNINGS = 100
# Up to here, starting workers would take longer than the work.
_SMALL_CHARACTERS = 1 << 20
# Below this, judging each line is quicker than setting up to judge them all at once.
_BULK_CHARACTERS = 1 << 16
_HAS_OPTIONS = 1 << 62
_MAX_SCORE = 1e38
_SECOND_URL = re.compile(r" https?://")
_CREDENTIALS = re.compile(r"(?<=//)[^/@\s]*@")


@dataclass
class _StagedBlock:
    path: Path
    counts: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)

    def warn(self, block: SeedBlock, number: int, line: str, cause: object) -> None:
        self.counts["warnings"] += 1
        if len(self.warnings) < _MOST_WARNINGS:
            shown = without_password(_CREDENTIALS.sub("", line.strip().partition("\t")[0]))[:200]
            self.warnings.append(f"{block.source}:{number}: {shown}: {cause}")


def stage_seeds(
    ctx: Context,
    sql: Sql,
    blocks: Iterator[SeedBlock],
    normalize: bool,
    filter: bool,
    keeps_routes: bool = False,
) -> tuple[Relation, Counter[str]]:
    """One row with SEED's columns for each admitted URL, and the counts.

    Counts `injected`, `unique` and `rejected.REASON`, and warns of the first bad lines.
    """
    counts: Counter[str] = Counter()
    paths = []
    stage = partial(_stage, ctx.plugins, normalize, filter, keeps_routes)
    for staged in _stage_all(ctx, blocks, sql.scratch.absolute(), stage):
        for warning in staged.warnings[: max(0, _MOST_WARNINGS - counts["warnings"])]:
            log.warning("%s", warning)
        counts += staged.counts
        paths.append(staged.path)
    if (unreported := counts.pop("warnings", 0) - _MOST_WARNINGS) > 0:
        log.warning("%d more faults in seed lines are not shown", unreported)
    # Of lines with the same URL, the last one with options counts.
    files = scan(paths, numbered=True)
    ranked = f"(SELECT *, (file_index::BIGINT << 32) + place AS rank FROM {files})"
    # Grouping hashes first takes a fraction of the memory that grouping every URL would.
    suspects = f"SELECT hash(url) FROM {files} GROUP BY 1 HAVING count(*) > 1"
    repeats = sql.store(f"""
        SELECT url, max(rank) AS best, count(*) AS copies FROM {ranked}
        WHERE hash(url) IN ({suspects}) GROUP BY url""")
    seeds = subquery(f"""
        SELECT {columns(SEED)} FROM {ranked} LEFT JOIN {repeats} USING (url)
        WHERE rank = coalesce(best, rank)""")
    surplus = sql.value(f"SELECT coalesce(sum(copies - 1), 0) FROM {repeats}")
    counts["unique"] = counts["injected"] - surplus
    return seeds, counts


def require_some(seeds: Sequence[str], counts: Counter[str]) -> None:
    if not counts["injected"]:
        reasons = [
            f"{count} rejected by {name.removeprefix('rejected.')}"
            for name, count in counts.most_common(3)
            if count
        ]
        cause = ", ".join(reasons) or "expected a URL on each line"
        named = ", ".join(map(without_password, seeds))
        raise InputError(f"{named}: no usable seed ({cause})")


def new_records(seeds: Relation, now: int, trusted: bool) -> Relation:
    """A crawldb row for each of the staged seeds."""
    given = {name: f'"{name}"' for name in SEED.names}
    selected = new_datum_sql(**given, fetch_time=str(now), distance="0", trusted=str(trusted))
    return subquery(f"SELECT {selected} FROM {seeds}")


def _stage_all(
    ctx: Context,
    blocks: Iterator[SeedBlock],
    folder: Path,
    stage: Callable[[tuple[SeedBlock, Path]], _StagedBlock],
) -> Iterator[_StagedBlock]:
    tasks = ((block, folder / f"seeds-{number}.parquet") for number, block in enumerate(blocks))
    characters = 0
    for task in tasks:
        yield stage(task)
        characters += len(task[0].text)
        if characters > _SMALL_CHARACTERS:
            break
    yield from map_batches(ctx.engine, stage, tasks)


def _stage(
    plugins: Plugins,
    normalize: bool,
    filter: bool,
    keeps_routes: bool,
    task: tuple[SeedBlock, Path],
) -> _StagedBlock:
    block, path = task
    staged = _StagedBlock(path)
    scoring = [p for p in plugins.instances("scoring") if type(p).injected is not Scoring.injected]
    interval, score = plugins.settings[INTERVAL_DEFAULT], plugins.settings[SCORE_INJECTED]
    # Seeds without options share the first datum, which saves building millions of them.
    datums = [CrawlDatum("", interval=interval, score=score)]
    urls, choices, ranks = [], [], []
    policy = plugins.shared(UrlPolicy)
    is_validated = normalize and "urlnormalizer-basic" in policy.normalizer_ids("inject")
    sure, numbers, lines = _sift(block, policy if is_validated and not scoring else None)
    admit = partial(admit_with_route, policy) if keeps_routes else policy.admit

    def judge(written: str) -> str | Rejected:
        valid = is_validated or _is_valid(written)
        return admit(written, "inject", normalize, filter) if valid else MALFORMED

    for number, url, cells in _admitted(block, lines, staged, judge):
        urls.append(url)
        ranks.append(number + _HAS_OPTIONS if cells else number)
        if not cells and not scoring:
            choices.append(0)
            continue
        choices.append(len(datums))
        datums.append(datum := CrawlDatum(url, interval=interval, score=score))
        for cell in cells:
            try:
                _apply_option(datum, cell)
            except ValueError as error:
                staged.warn(block, number, url, f"ignored {cell[:80]!r}: {error}")
        for plugin in scoring:
            plugin.injected(datum)
    if len(block.text) < _BULK_CHARACTERS:  # Arrow's `take` is slow to import
        table = to_table([datums[choice] for choice in choices], SEED)
    else:
        table = to_table(datums, SEED).take(pa.array(choices + [0] * len(sure), pa.int32()))
    table = table.set_column(0, "url", pa.concat_arrays([pa.array(urls, pa.string()), sure]))
    write_table(path, table.append_column("place", pa.array(ranks + numbers, pa.int64())))
    staged.counts["injected"] = len(table)
    return staged


def _sift(
    block: SeedBlock, policy: UrlPolicy | None
) -> tuple[pa.Array, list[int], Iterable[tuple[int, str]]]:
    """The lines that are admitted in bulk as they are, their numbers, and the other lines."""
    if not policy or block.delimiter or len(block.text) < _BULK_CHARACTERS:
        return pa.array([], pa.string()), [], block.lines()
    import pyarrow.compute as pc

    lines = pa.array(block.text.split("\n"), pa.string())
    plain = lines.filter(pc.match_substring_regex(lines, f"^{PLAIN_URL.pattern}$"))
    is_sure = pc.is_in(lines, policy.unchanged(plain, "inject")).to_numpy(zero_copy_only=False)
    sure, rest = ((mask.nonzero()[0] + block.first_line).tolist() for mask in (is_sure, ~is_sure))
    return lines.filter(is_sure), sure, zip(rest, lines.filter(~is_sure).to_pylist(), strict=True)


def _admitted(
    block: SeedBlock,
    lines: Iterable[tuple[int, str]],
    staged: _StagedBlock,
    judge: Callable[[str], str | Rejected],
) -> Iterator[tuple[int, str, list[str]]]:
    """The line number, URL and other cells of each seed that passes."""
    for number, line in lines:
        try:
            if not (seed := block.read(line)):
                continue
            written, cells = seed
            url = judge(written)
            if doubt := _doubt(written):
                taken = f"taken as {without_password(url)}, but " if isinstance(url, str) else ""
                staged.warn(block, number, line, taken + doubt)
        except ValueError as error:
            url = Rejected(MALFORMED.reason, str(error))
        if isinstance(url, str):
            yield number, url, cells
        else:
            staged.counts[f"rejected.{url.reason}"] += 1
            cause = url.detail if url.reason == MALFORMED.reason else f"rejected by {url.reason}"
            staged.warn(block, number, line, cause)


def _doubt(written: str) -> str:
    if hint := did_you_mean(written):
        return f"this looks mistyped{hint}"
    return "this looks like two URLs; give each a line" if _SECOND_URL.search(written) else ""


def _is_valid(url: str) -> bool:
    try:
        return bool(CANONICAL.fullmatch(url) or canonical(url))
    except ValueError:
        return False


def _apply_option(datum: CrawlDatum, cell: str) -> None:
    key, equals, value = (part.strip() for part in cell.partition("="))
    if not equals or not key or key.startswith("#"):
        return
    match key.lower():
        case "nutch.score":
            if abs(score := parse_number(value)) > _MAX_SCORE:
                raise ValueError(f"expected at most {_MAX_SCORE}")
            datum.score = score
        case "nutch.fetchinterval":
            seconds = INTERVAL_DEFAULT.parse(value)
            datum.interval = datum.fixed_interval or seconds
        case "nutch.fetchinterval.fixed":
            datum.interval = datum.fixed_interval = INTERVAL_DEFAULT.parse(value)
        case _:
            datum.metadata[key] = value
