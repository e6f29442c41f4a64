"""Write the current version of each live page in a form that other programs read."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from nutchpy.errors import InputError
from nutchpy.jobs.context import Context
from nutchpy.jobs.exchange.export import rows
from nutchpy.jobs.exchange.export.contents import FIELD_PREFIX, Row
from nutchpy.jobs.exchange.export.markdown import write_markdown
from nutchpy.jobs.exchange.export.plan import Plan, plan_export
from nutchpy.jobs.exchange.export.selection import all_rows, changed_rows
from nutchpy.jobs.shared.maincontent import ContentReader
from nutchpy.storage import schemas
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.exported import ledger_folder
from nutchpy.storage.files import replacing
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.pages import PageBatch
from nutchpy.storage.segment import DATA
from nutchpy.storage.sql import Sql, open_sql, sql_budget
from nutchpy.storage.sqltext import quote, scan


def export(
    ctx: Context,
    crawl: Path,
    out: Path,
    format: str = "jsonl",
    chunk_size: int | None = None,
    since: int | None = None,
) -> Counter[str]:
    """`out` is a folder for `markdown`, and a file for `jsonl`, `csv` and `parquet`.

    `chunk_size` asks for chunks in place of pages, and `since` for only the rows that changed.
    """
    folder = CrawlFolder(crawl)
    if format == "markdown" and (chunk_size or since is not None):
        raise InputError("-chunks and -since write rows: choose -format jsonl, csv or parquet")
    _check_target(folder, out, format)
    CrawlDb(folder.crawldb).require()
    ctx.plugins.shared(ContentReader)  # reports a wrong selector before any work
    with open_sql(sql_budget(ctx.settings)) as sql:
        if format == "markdown":
            plan = plan_export(ctx, sql, folder, None)
            pages = sum(batch.count for batch in plan.batches)
            unchanged = write_markdown(ctx, out, plan)
            return Counter(exported=pages, unchanged=unchanged, **plan.left_out)
        if since is None:
            plan, found, counts = all_rows(ctx, sql, folder, chunk_size)
        else:
            plan, found, counts = changed_rows(ctx, sql, folder, chunk_size, since)
        _write_rows(sql, plan, found, out, format, with_deleted=since is not None)
        return Counter(**counts, **plan.left_out)


def _check_target(folder: CrawlFolder, out: Path, format: str) -> None:
    if out.exists() and not (out.is_dir() if format == "markdown" else out.is_file()):
        wanted = "a folder" if format == "markdown" else f"a file, such as pages.{format}"
        raise InputError(f"{out}: expected {wanted}")
    own = [folder.crawldb, folder.segments, folder.linkdb, folder.index, folder.indexes]
    own += [folder.run_file, ledger_folder(folder)]
    if any(out.resolve().is_relative_to(path.resolve()) for path in own):
        raise InputError(f"{out}: this belongs to the crawl itself; name another output")


def _write_rows(
    sql: Sql, plan: Plan, found: Iterable[Row], out: Path, format: str, with_deleted: bool
) -> None:
    is_chunks = bool(plan.maker.chunk_size)
    schema = rows.CHUNKS if is_chunks else rows.PAGES
    schema = schema.append(rows.DELETED) if with_deleted else schema
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out.resolve()) as draft:
        match format:
            case "jsonl":
                rows.write_jsonl(draft, found)
            case "csv":
                fields = [] if is_chunks else _field_names(sql, plan.batches)
                rows.write_csv(draft, found, schema, fields)
            case "parquet":
                rows.write_parquet(draft, found, schema)
            case _:
                raise InputError(f"{format}: expected jsonl, csv, parquet or markdown")


def _field_names(sql: Sql, batches: Sequence[PageBatch]) -> list[str]:
    """The fields that were stored, whatever the settings are now."""
    stored = scan((batch.segment.file(DATA, batch.chunk) for batch in batches), schemas.PARSE_DATA)
    keys = sql.all(f"""
        SELECT DISTINCT key FROM (SELECT unnest(map_keys(metadata)) AS key FROM {stored})
        WHERE starts_with(key, {quote(FIELD_PREFIX)}) ORDER BY key""")
    return [key.removeprefix(FIELD_PREFIX) for (key,) in keys]
