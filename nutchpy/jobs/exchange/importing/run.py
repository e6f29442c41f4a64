"""Add dumps and WARC files to a crawl. An import that was killed can simply be run again."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from nutchpy.config.options.http import CONTENT_LIMIT
from nutchpy.errors import InputError
from nutchpy.fetching.addresses import PrivateNetworks
from nutchpy.jobs.context import Context
from nutchpy.jobs.exchange.importing.captures import is_warc, read_captures
from nutchpy.jobs.exchange.importing.datums import to_datum
from nutchpy.jobs.exchange.importing.dumps import DumpFile, Layout, layout_of
from nutchpy.jobs.exchange.importing.segment import SegmentBuilder, pending_twin
from nutchpy.jobs.exchange.importing.tally import BAD, Tally
from nutchpy.jobs.exchange.importing.trust import trust_condition
from nutchpy.model.datum import CrawlDatum
from nutchpy.plugins.protocols.http.body import effective_limit
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.records import Staging
from nutchpy.storage.run import crawl_lock
from nutchpy.storage.segment import drafting
from nutchpy.storage.sqltext import Relation, subquery
from nutchpy.storage.table import Transaction

_HOW = (
    "expected a WARC file, or what `nutch readdb CRAWLDB -dump OUT -format json` "
    "(or normal, or csv) writes, uncompressed"
)


@dataclass(frozen=True)
class Imported:
    counts: Counter[str]
    segment: Path | None


def import_files(
    ctx: Context, folder: Path, paths: Sequence[Path], keys: Sequence[str] = ()
) -> Imported:
    """`paths` are files, or folders of them. `keys` are metadata keys to look for in dumps."""
    files = dict.fromkeys(file for path in paths for file in _files(path))
    warcs = [file for file in files if is_warc(file)]
    dumps = {file: _layout(file) for file in files if file not in warcs}
    crawl, tally = CrawlFolder(folder), Tally()
    limit = effective_limit(ctx.settings[CONTENT_LIMIT])
    with crawl_lock(folder, create=True), drafting(crawl.segments) as drafts:
        with CrawlDb(crawl.crawldb).writing(ctx.settings, ctx.engine, create=True) as update:
            _add_dumps(ctx, update, dumps, keys, tally)
            captures = (found for file in warcs for found in read_captures(file, limit, tally))
            draft = SegmentBuilder(ctx, update, tally).build(drafts, captures) if warcs else None
            if not draft and not tally.counts["dump_records"]:
                bad = f" ({tally.counts[BAD]} bad records)" if tally.counts[BAD] else ""
                raise InputError(f"{', '.join(map(str, paths))}: nothing to import{bad}")
            tally.counts["new_urls"] = update.rows - update.before.rows
            segment = pending_twin(draft, crawl, update.meta) if draft else None
            if draft and not segment:
                update.meta.last_segment = drafts.next_name(ctx.now(), update.meta.last_segment)
        if draft and not segment:
            segment = drafts.publish(draft, update.meta.last_segment)
    return Imported(+tally.counts, segment.path if segment else None)


def _files(path: Path) -> Iterator[Path]:
    """Hadoop's markers and checksums start with `_` or `.`."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_file():
        yield path
    elif not path.is_dir():
        raise InputError(f"{path}: not a regular file; save its content in one first")
    elif (path / "current").is_dir() or any(path.glob("part-*/data")):
        raise InputError(f"{path}: this is a crawldb itself; {_HOW}")
    else:
        yield from sorted(file for file in path.glob("[!._]*") if file.is_file())


def _layout(path: Path) -> Layout:
    if layout := layout_of(path):
        return layout
    raise InputError(f"{path}: {_HOW}")


def _add_dumps(
    ctx: Context, update: Transaction, dumps: dict[Path, Layout], keys: Sequence[str], tally: Tally
) -> None:
    sql, now = update.sql, ctx.now()
    staging = Staging(sql.scratch_path(), CrawlDatum)
    for path, layout in dumps.items():
        for place, record in DumpFile(path, keys, tally).records(layout):
            try:
                staging.add(to_datum(record, place, now, tally))
            except ValueError as error:
                tally.reject(place, error)
    tally.counts["dump_records"] = staging.count
    if not staging.count:
        return
    records = staging.finish()
    trusted = trust_condition(sql, records, PrivateNetworks(ctx.settings))
    update.rewrite(_merged, subquery(f"SELECT * REPLACE ({trusted} AS trusted) FROM {records}"))


# What a dump can say. The rest, such as where the stored copy lies, stays as the crawl has it.
_DUMPED = (
    "status",
    "fetch_time",
    "modified_time",
    "retries",
    "interval",
    "score",
    "signature",
    "protocol_status",
    "protocol_message",
    "http_code",
    "response_ms",
    "last_fetch_time",
)
_OPTIONAL = ("fixed_interval", "repr_url", "depth", "max_depth", "content_type")
# Dumps give times to the second.
_IS_NEWER = """coalesce(new.last_fetch_time, -1) // 1000 > coalesce(old.last_fetch_time, -1) // 1000
    OR (old.last_fetch_time IS NULL AND old.last_segment IS NULL)"""
_REVISED = {
    **{name: f'if({_IS_NEWER}, new."{name}", old."{name}")' for name in _DUMPED},
    **{name: f"coalesce(old.{name}, new.{name})" for name in _OPTIONAL},
    "metadata": f"""if({_IS_NEWER}, map_concat(old.metadata, new.metadata),
                       map_concat(new.metadata, old.metadata))""",
    "trusted": "old.trusted OR new.trusted",
    # If the dump saw other content than the stored copy, the next fetch must not be conditional.
    "parse_rules": f"if(({_IS_NEWER}) AND new.signature IS DISTINCT FROM old.signature, NULL, "
    "old.parse_rules)",
}


def _merged(known: Relation, dumped: Relation) -> str:
    revised = ", ".join(f'{sql} AS "{name}"' for name, sql in _REVISED.items())
    return f"""
        WITH new AS (
            FROM {dumped} QUALIFY row_number() OVER (
                PARTITION BY url
                ORDER BY last_fetch_time DESC NULLS LAST, fetch_time DESC, score DESC) = 1)
        FROM {known} ANTI JOIN new USING (url)
        UNION ALL BY NAME FROM new ANTI JOIN {known} USING (url)
        UNION ALL BY NAME
        SELECT old.* REPLACE ({revised}) FROM {known} old JOIN new ON old.url = new.url"""
