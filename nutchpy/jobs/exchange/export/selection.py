"""The rows to write: all, or those that have changed.

Either way they go into the ledger before the output, so it knows whatever a reader may have seen.
"""

import logging
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import chain

from nutchpy.errors import StorageError
from nutchpy.jobs.context import Context
from nutchpy.jobs.exchange.export.contents import Row
from nutchpy.jobs.exchange.export.plan import Plan, plan_export
from nutchpy.jobs.exchange.export.staging import StagedRows
from nutchpy.model.javatext import iso_time
from nutchpy.storage.exported import Ledger
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.sql import Sql

log = logging.getLogger(__name__)

Selection = tuple[Plan, Iterable[Row], dict[str, int]]


def all_rows(ctx: Context, sql: Sql, folder: CrawlFolder, chunk_size: int | None) -> Selection:
    """This needs no ledger, so it goes on without one: the crawl may be read-only."""
    ledger, failure = _ledger(folder, chunk_size), None
    with ExitStack() as stack:
        try:
            stack.enter_context(ledger.locked())
        except OSError as error:
            failure = str(error)
        plan = plan_export(ctx, sql, folder, chunk_size)
        staged = StagedRows(ctx, sql, plan)
        try:
            if not failure:
                ledger.record(sql, staged.keys, plan.last_fetch, ctx.now())
        except (OSError, StorageError) as error:
            failure = str(error)
    if failure:
        log.warning("this export is not recorded, so -since cannot follow it: %s", failure)
    return plan, staged.read(staged.keys), {"exported": staged.keys.rows}


def changed_rows(
    ctx: Context, sql: Sql, folder: CrawlFolder, chunk_size: int | None, since: int
) -> Selection:
    ledger = _ledger(folder, chunk_size)
    with ledger.locked():
        plan = plan_export(ctx, sql, folder, chunk_size, since)
        staged = StagedRows(ctx, sql, plan)
        # With nothing to compare, no row is known to be older than `since`.
        dated = plan.last_fetch if ledger.path.exists() else max(plan.last_fetch, since)
        known_from = ledger.record(sql, staged.keys, dated, ctx.now())
        query = f"FROM {ledger.scan()} WHERE changed_time >= {since}"
        if since <= known_from:
            log.warning(
                "no export of this kind is recorded before %s, so for earlier times only what "
                "fetching changed is written; to match an older export, make a full one",
                iso_time(known_from),
            )
            query = _by_fetch_times(ledger, plan, known_from)
        changes = sql.store(query)
    changed = sql.store(f"FROM {staged.keys} SEMI JOIN {changes} USING (id)")
    gone = sql.rows(f"SELECT id, url FROM {changes} WHERE hash IS NULL ORDER BY ALL")
    keys = ({"id": id, "page_url": url} if chunk_size else {"url": url} for id, url in gone)
    counts = {
        "exported": changed.rows,
        "deleted": changes.rows - changed.rows,
        "unchanged": staged.keys.rows - changed.rows,
    }
    return plan, chain(staged.read(changed), (key | {"deleted": True} for key in keys)), counts


def _by_fetch_times(ledger: Ledger, plan: Plan, known_from: int) -> str:
    """The ledger's own changes, and before those the pages that the crawldb says have changed."""
    known = f"""SELECT id, url, hash FROM {ledger.scan()}
                WHERE changed_time > {known_from} OR url IN (SELECT url FROM {plan.recent})"""
    if plan.maker.chunk_size:  # nobody was given the ids of the chunks that went
        return known
    return f"""{known} UNION ALL SELECT url, url, NULL FROM {plan.recent}
               ANTI JOIN {ledger.scan()} USING (url) WHERE NOT is_live"""


def _ledger(folder: CrawlFolder, chunk_size: int | None) -> Ledger:
    return Ledger(folder, "chunks" if chunk_size else "pages")
