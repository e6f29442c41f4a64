"""Write the current version of each live page in a form that other programs read."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from nutchpy.errors import InputError
from nutchpy.jobs.context import Context
from nutchpy.jobs.exchange.export import rows
from nutchpy.storage import schemas
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.files import replacing
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.pages import HAS_COPY, INDEXABLE, PageBatch, plan_pages
from nutchpy.storage.segment import DATA, list_segments
from nutchpy.storage.sql import Sql, open_sql, sql_budget
from nutchpy.storage.sqltext import quote, scan
from nutchpy.storage.table import Snapshot

log = logging.getLogger(__name__)


def export(ctx: Context, crawl: Path, out: Path, format: str = "jsonl") -> Counter[str]:
    """`out` is a folder for `markdown`, and a file for `jsonl`, `csv` and `parquet`."""
    folder = CrawlFolder(crawl)
    _check_target(folder, out, format)
    with open_sql(sql_budget(ctx.settings)) as sql:
        counts, batches = CrawlDb(folder.crawldb).read(lambda db: _plan(sql, db, folder))
        if format == "markdown":
            from nutchpy.jobs.exchange.export.markdown import write_markdown

            write_markdown(ctx, out, batches)
        else:
            _write_rows(ctx, sql, batches, out, format)
    return counts


def _check_target(folder: CrawlFolder, out: Path, format: str) -> None:
    if out.exists() and not (out.is_dir() if format == "markdown" else out.is_file()):
        wanted = "a folder" if format == "markdown" else f"a file, such as pages.{format}"
        raise InputError(f"{out}: expected {wanted}")
    own = (folder.crawldb, folder.segments, folder.linkdb, folder.index, folder.indexes)
    if any(out.resolve().is_relative_to(path.resolve()) for path in (*own, folder.run_file)):
        raise InputError(f"{out}: this belongs to the crawl itself; name another output")


def _plan(sql: Sql, db: Snapshot, folder: CrawlFolder) -> tuple[Counter[str], list[PageBatch]]:
    left_out = sql.all(f"""
        SELECT CASE WHEN parse_error IS NOT NULL THEN 'skipped_unparsed'
                    WHEN noindex THEN 'skipped_noindex' ELSE 'skipped_duplicate' END, count(*)
        FROM {db.scan()} WHERE {HAS_COPY} AND NOT {INDEXABLE} GROUP BY 1""")
    segments = list_segments(folder.segments) if folder.segments.exists() else []
    batches, lost = plan_pages(sql, db.scan().where(INDEXABLE), segments)
    counts = Counter({"exported": sum(batch.count for batch in batches), **dict(left_out)})
    if lost:
        log.warning("%d pages are not exported: the segments that held them are gone", lost)
        counts["skipped_segment_missing"] = lost
    return counts, batches


def _write_rows(
    ctx: Context, sql: Sql, batches: Sequence[PageBatch], out: Path, format: str
) -> None:
    def all_rows() -> Iterator[rows.Row]:
        for done, batch in enumerate(batches, 1):
            yield from map(rows.row_of, batch.read())
            ctx.progress("exporting", done, len(batches))

    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out.resolve()) as draft:
        match format:
            case "jsonl":
                rows.write_jsonl(draft, all_rows())
            case "csv":
                rows.write_csv(draft, all_rows(), _field_names(sql, batches))
            case "parquet":
                rows.write_parquet(draft, all_rows())
            case _:
                raise InputError(f"{format}: expected jsonl, csv, parquet or markdown")


def _field_names(sql: Sql, batches: Sequence[PageBatch]) -> list[str]:
    """The fields that were stored, whatever the settings are now."""
    stored = scan((batch.segment.file(DATA, batch.chunk) for batch in batches), schemas.PARSE_DATA)
    keys = sql.all(f"""
        SELECT DISTINCT key FROM (SELECT unnest(map_keys(metadata)) AS key FROM {stored})
        WHERE starts_with(key, {quote(rows.FIELD_PREFIX)}) ORDER BY key""")
    return [key.removeprefix(rows.FIELD_PREFIX) for (key,) in keys]
