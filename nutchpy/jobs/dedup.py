"""Of pages with the same signature, keep one and mark the rest db_duplicate."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from nutchpy.errors import InputError
from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.domains import with_domain
from nutchpy.model.paths import AnyPath
from nutchpy.model.status import LIVE, Status
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.segment import NAME_FORMAT
from nutchpy.storage.sqltext import Condition, Relation, listed

GROUPS = ("none", "host", "domain")
DEFAULT_ORDER = ("score", "fetchTime", "urlLength")
_ORDERINGS = {
    "score": "score DESC",
    # Pages of one round count as fetched at once, so the choice does not depend on thread timing.
    "fetchtime": f"""coalesce(
        fetch_time - last_fetch_time + epoch_ms(try_strptime(last_segment, '{NAME_FORMAT}')),
        fetch_time) DESC""",
    "urllength": """length(regexp_replace(
        regexp_replace(url, '%[89AB][0-9A-F]', '', 'gi'), '%[0-9A-F]{2}', 'x', 'gi'))""",
    "httpsoverhttp": "has_https_twin",
}


def dedup(
    ctx: Context, crawldb: AnyPath, *, group: str = "none", order: Sequence[str] = DEFAULT_ORDER
) -> Counter[str]:
    """Judges all live pages afresh, so a duplicate comes back when its original goes or changes."""
    ordering = _ordering(order)
    with CrawlDb(Path(crawldb)).writing(ctx.settings, ctx.engine) as update:
        sql = update.sql
        live = update.scan().where(Condition(f"status IN {listed(LIVE)}"))
        candidates: Relation = sql.store(f"""
            SELECT url, host, status, score, signature, noindex, duplicate_of,
                   fetch_time, last_fetch_time, last_segment
            FROM {live}
            WHERE status = {Status.DB_DUPLICATE:d} OR duplicate_of IS NOT NULL OR signature IN (
                SELECT signature FROM {live} GROUP BY signature HAVING count(*) > 1)""")
        if group == "domain":
            candidates = with_domain(sql, candidates)
        same = "coalesce(signature, url)" + ("" if group == "none" else f", {group}")
        judged = sql.store(_new_statuses(candidates, same, ordering))
        changed = Condition(
            "status <> old_status OR duplicate_of IS DISTINCT FROM old_duplicate_of"
        )
        update.update(judged.where(changed), "status", "duplicate_of")
        now, before = (f"{name} = {Status.DB_DUPLICATE:d}" for name in ("status", "old_status"))
        marked, restored, total = sql.all(f"""
            SELECT count(*) FILTER ({now} AND NOT {before}),
                   count(*) FILTER ({before} AND NOT {now}),
                   count(*) FILTER ({now}) FROM {judged}""")[0]
    return Counter(marked=marked, restored=restored, duplicates=total)


def _ordering(order: Sequence[str]) -> str:
    keys = [key.strip().lower() for key in order]
    required = {key.lower() for key in DEFAULT_ORDER}
    if not required <= set(keys) <= _ORDERINGS.keys():
        raise InputError(
            f"-compareOrder {','.join(order)}: name score, fetchTime and urlLength in some order, "
            "and httpsOverHttp if you wish"
        )
    # A noindex page never wins: neither it nor its twin would be found.
    return ", ".join(["noindex", *(_ORDERINGS[key] for key in keys), "url"])


def _new_statuses(candidates: Relation, same: str, ordering: str) -> str:
    """Among pages that agree on `same`, the first by `ordering` is the original."""
    return f"""
        WITH marked AS (
            SELECT *, url LIKE 'http:%' AND count(*) OVER (
                PARTITION BY {same}, regexp_replace(url, '^https?', '')) > 1 AS has_https_twin
            FROM {candidates}),
        ranked AS (
            SELECT url, status AS old_status, duplicate_of AS old_duplicate_of,
                   nullif(first_value(url) OVER (PARTITION BY {same} ORDER BY {ordering}), url)
                       AS duplicate_of
            FROM marked)
        SELECT *, CASE WHEN duplicate_of IS NOT NULL THEN {Status.DB_DUPLICATE:d}
                       WHEN old_status = {Status.DB_DUPLICATE:d} THEN {Status.DB_FETCHED:d}
                       ELSE old_status END AS status
        FROM ranked"""
