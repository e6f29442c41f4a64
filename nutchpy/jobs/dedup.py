"""Of pages that are the same, keep one as the hit. Those with one signature become db_duplicate."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from nutchpy.config.options.sites import PREFER_NAMED
from nutchpy.errors import InputError
from nutchpy.jobs.context import Context
from nutchpy.jobs.sameness import same_pages
from nutchpy.jobs.shared.domains import with_domain
from nutchpy.jobs.sites.verdicts import judge_site
from nutchpy.model.paths import AnyPath
from nutchpy.model.status import LIVE, Status
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.pages import PARSED, holders
from nutchpy.storage.pending import segments_beside
from nutchpy.storage.segment import DATA, NAME_FORMAT, Segment, scan_part
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import Condition, Relation, listed, subquery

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
        sql, stored = update.sql, segments_beside(update.before.path)
        judge_site(ctx, update, stored)
        alike = same_pages(ctx, update, stored)
        live = update.scan().where(Condition(f"status IN {listed(LIVE)}"))
        found = sql.store(f"""
            SELECT url, host, status, score, signature, noindex, duplicate_of, distance,
                   segment, copy_time, fetch_time, last_fetch_time, last_segment, canonical,
                   verdict, added_time, hidden_time, {PARSED} AND verdict IS NULL AS may_be_hit,
                   coalesce(sameness, signature, url) AS sameness
            FROM {live} LEFT JOIN {alike} USING (signature)
            WHERE status = {Status.DB_DUPLICATE:d} OR duplicate_of IS NOT NULL
               OR sameness IS NOT NULL OR (hidden_time IS NOT NULL AND may_be_hit) OR signature IN (
                    SELECT signature FROM {live} GROUP BY signature HAVING count(*) > 1)""")
        if not found.rows:
            return Counter(marked=0, restored=0, duplicates=0)
        candidates = with_domain(sql, found) if group == "domain" else found
        within = "" if group == "none" else f", {group}"
        is_named = ctx.settings[PREFER_NAMED] and tuple(order) == DEFAULT_ORDER
        candidates = _with_naming(sql, candidates, stored if is_named else [])
        judged = sql.store(_new_statuses(candidates, within, ordering, ctx.now()))
        changed = Condition("""status <> old_status OR hidden_time IS DISTINCT FROM old_hidden_time
                               OR duplicate_of IS DISTINCT FROM old_duplicate_of""")
        update.update(judged.where(changed), "status", "duplicate_of", "added_time", "hidden_time")
        now, before = (f"{name} = {Status.DB_DUPLICATE:d}" for name in ("status", "old_status"))
        marked, restored, total, alike_total = sql.all(f"""
            SELECT count(*) FILTER ({now} AND NOT {before}),
                   count(*) FILTER ({before} AND NOT {now}),
                   count(*) FILTER ({now}), count(duplicate_of) - count(*) FILTER ({now})
            FROM {judged}""")[0]
    counts = Counter(marked=marked, restored=restored, duplicates=total)
    counts.update(+Counter(same_content=alike_total))
    return counts


def _ordering(order: Sequence[str]) -> str:
    keys = [key.strip().lower() for key in order]
    required = {key.lower() for key in DEFAULT_ORDER}
    if not required <= set(keys) <= _ORDERINGS.keys():
        raise InputError(
            f"-compareOrder {','.join(order)}: name score, fetchTime and urlLength in some order, "
            "and httpsOverHttp if you wish"
        )
    return ", ".join([*(_ORDERINGS[key] for key in keys), "url"])


def _with_naming(sql: Sql, candidates: Relation, segments: Sequence[Segment]) -> Relation:
    """Adds `naming`, which says how surely an address is the page's own.

    3 is canonical, 2 has the page's language in it, and 1 is a seed or the only copy it links to.
    """
    names = {name for (name,) in sql.all(f"SELECT DISTINCT segment FROM {candidates}")}
    stored = scan_part(DATA, holders(names, segments))
    copies = f"""SELECT url, sameness, coalesce(canonical, metadata['canonical'][1]) AS canonical,
                        outlink_urls, lower(metadata['lang'][1]) AS lang
                 FROM {stored} d JOIN {candidates} c USING (url) WHERE d.fetch_time = copy_time"""
    # A link to `docs/index.html` names `docs/` just as well.
    folder = r"regexp_replace(target, '/(index|default)\.\w+$', '/')"
    targets = f"""SELECT sameness, unnest([target, {folder}]) AS url, {folder} AS place
                  FROM (SELECT sameness, url AS source, unnest(outlink_urls) AS target FROM copies)
                  WHERE target <> source AND NOT contains(target, '?')"""
    links = f"""SELECT sameness, url, 1 FROM ({targets}) SEMI JOIN copies USING (sameness, url)
                QUALIFY count(DISTINCT place) OVER (PARTITION BY sameness) = 1"""
    in_language = """SELECT sameness, url, 2 FROM copies WHERE lang <> '' AND list_has_any(
                         string_split(lower(url), '/')[4:], [lang, split_part(lang, '-', 1)])"""
    seed = "coalesce(distance = 0, false)::INTEGER" if segments else "0"
    return subquery(f"""
        WITH copies AS ({copies}),
        named AS (SELECT sameness, canonical AS url, 3 AS naming FROM copies
                  UNION ALL {in_language} UNION ALL ({links}))
        SELECT c.*, coalesce(naming, {seed}) AS naming FROM {candidates} c
        LEFT JOIN (SELECT sameness, url, max(naming) AS naming FROM named GROUP BY ALL)
            USING (sameness, url)""")


def _new_statuses(candidates: Relation, within: str, ordering: str, now: int) -> str:
    """Among pages with one signature, the status follows Nutch's `ordering`.

    Among those with one `sameness`, `duplicate_of` names the one to index. That is never a page
    that is kept out for another reason, or none would be found.
    """
    same = f"coalesce(signature, url){within}"
    # Of pages that differ in their bytes, a refetch or a new link must not make another the hit.
    is_exact = "min(signature) OVER alike IS NOT DISTINCT FROM max(signature) OVER alike"
    steady = "contains(url, '?'), distance NULLS LAST, length(url), url"
    return f"""
        WITH marked AS (
            SELECT *, url LIKE 'http:%' AND count(*) OVER (
                PARTITION BY {same}, regexp_replace(url, '^https?', '')) > 1 AS has_https_twin,
                if({is_exact}, 0, row_number() OVER (alike ORDER BY {steady})) AS place
            FROM {candidates} WINDOW alike AS (PARTITION BY sameness{within})),
        ranked AS (
            SELECT url, status AS old_status, duplicate_of AS old_duplicate_of, may_be_hit,
                   added_time AS old_added_time, hidden_time AS old_hidden_time,
                   first_value(url) OVER (PARTITION BY {same} ORDER BY noindex, {ordering})
                       AS original,
                   nullif(first_value(url) OVER (PARTITION BY sameness{within}
                       ORDER BY noindex, verdict IS NOT NULL, naming DESC, place, {ordering}), url)
                       AS duplicate_of
            FROM marked)
        SELECT *, CASE WHEN original <> url THEN {Status.DB_DUPLICATE:d}
                       WHEN old_status = {Status.DB_DUPLICATE:d} THEN {Status.DB_FETCHED:d}
                       ELSE old_status END AS status,
               CASE WHEN NOT may_be_hit THEN old_hidden_time
                    WHEN duplicate_of IS NOT NULL
                    THEN coalesce(old_hidden_time, if(old_duplicate_of IS NULL, {now}, 0))
                    END AS hidden_time,
               if(may_be_hit AND duplicate_of IS NULL
                      AND (old_hidden_time IS NOT NULL OR old_duplicate_of IS NOT NULL),
                  {now}, old_added_time) AS added_time
        FROM ranked"""
