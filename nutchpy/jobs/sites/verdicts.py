"""Giving each URL of a site crawl its verdict. All are judged afresh, so a setting undoes one."""

from collections import Counter
from collections.abc import Sequence

from nutchpy.config.options.sitecrawl import MACHINE_TYPES, SOFT_404
from nutchpy.fetching.fetcher import Fetcher
from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.refusals import refused_urls
from nutchpy.jobs.sites.notfound import is_notice, learn_not_found, sites_in_doubt, soft_404s
from nutchpy.jobs.sites.patterns import pattern_verdicts
from nutchpy.model.verdicts import Verdict
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.pages import HAS_COPY, PARSED
from nutchpy.storage.pending import segments_beside
from nutchpy.storage.segment import Segment
from nutchpy.storage.sql import open_sql, sql_budget
from nutchpy.storage.sqltext import Condition, listed, quote, subquery
from nutchpy.storage.table import Transaction

_NO_VERDICTS = "SELECT NULL::VARCHAR AS url, NULL::VARCHAR AS verdict, 0 AS rank WHERE false"


def probe_for_soft_404s(
    ctx: Context, db: CrawlDb, fetcher: Fetcher, answers: dict[str, str | None]
) -> Counter[str]:
    """For `crawl`, between rounds: the single steps make no request that no list names."""
    snapshot = db.snapshot()
    if not (snapshot.meta.scope and ctx.settings[SOFT_404]):
        return Counter()
    with open_sql(sql_budget(ctx.settings)) as sql:
        doubts = sites_in_doubt(sql, snapshot.scan(), snapshot.meta.not_found)
    if not doubts:
        return Counter()
    with db.writing(ctx.settings, ctx.engine) as update:
        found = learn_not_found(ctx, doubts, update.meta.not_found, fetcher, answers)
        return judge_site(ctx, update, segments_beside(db.path)) if found else Counter()


def judge_site(ctx: Context, update: Transaction, segments: Sequence[Segment]) -> Counter[str]:
    """Counts the URLs whose verdict is new."""
    sql, db, now = update.sql, update.scan(), ctx.now()
    found = []
    if refused := refused_urls(ctx, sql, update.before.path.parent, db):
        found.append(
            f"SELECT url, {quote(Verdict.REFUSED)}, 0 FROM {db} WHERE url IN {listed(refused)}"
        )
    has_verdicts = True
    if update.meta.scope:
        types = listed(name.lower() for name in ctx.settings[MACHINE_TYPES])
        is_machine = HAS_COPY & Condition(f"content_type IN {types} AND distance > 0")
        # Most sites have none of these, and one look costs far less than planning each query.
        has_verdicts, has_machine_files, has_notices = sql.all(f"""
            SELECT count(verdict) > 0, bool_or({is_machine}),
                   bool_or({is_notice(update.meta.not_found)}) FROM {db}""")[0]
        if has_machine_files:
            machine = db.where(is_machine)
            found.append(f"SELECT url, {quote(Verdict.MACHINE_FILE)}, 1 FROM {machine}")
        if has_notices and ctx.settings[SOFT_404]:
            missing = soft_404s(db, update.meta.not_found)
            found.append(f"SELECT url, {quote(Verdict.SOFT_404)}, 2 FROM {missing}")
        if by_pattern := pattern_verdicts(ctx, update, segments):
            found.append(f"SELECT url, verdict, 3 FROM {by_pattern}")
    elif update.meta.is_judged or refused:
        update.meta.patterns = []
    else:
        return Counter()
    update.meta.is_judged = bool(update.meta.scope or refused)
    if not (found or has_verdicts):
        return Counter()
    verdicts = subquery(f"""
        SELECT url, arg_min(verdict, rank) AS verdict
        FROM ({" UNION ALL ".join([_NO_VERDICTS, *found])}) GROUP BY url""")
    is_page = f"{PARSED} AND duplicate_of IS NULL"
    # A URL that waited has just been fetched, and was no hit before.
    changed = sql.store(f"""
        SELECT url, v.verdict,
               if({is_page} AND v.verdict IS NULL, {now}, added_time) AS added_time,
               CASE WHEN NOT ({is_page}) THEN hidden_time
                    WHEN v.verdict IS NOT NULL THEN coalesce(hidden_time, {now}) END AS hidden_time
        FROM {db} db LEFT JOIN {verdicts} v USING (url)
        WHERE v.verdict IS DISTINCT FROM db.verdict""")
    if not changed.rows:
        return Counter()
    update.update(changed, "verdict", "added_time", "hidden_time")
    counted = f"SELECT verdict, count(*) FROM {changed} WHERE verdict IS NOT NULL GROUP BY 1"
    return Counter({f"site.{verdict}": count for verdict, count in sql.all(counted)})
