"""Of pages with the same signature, keep one and mark the rest db_duplicate."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from nutchpy.config.options.sites import PREFER_NAMED
from nutchpy.errors import InputError
from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.domains import with_domain
from nutchpy.model.paths import AnyPath
from nutchpy.model.status import LIVE, Status
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.pages import holders
from nutchpy.storage.pending import segments_in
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
        sql = update.sql
        live = update.scan().where(Condition(f"status IN {listed(LIVE)}"))
        candidates: Relation = sql.store(f"""
            SELECT url, host, status, score, signature, noindex, duplicate_of, distance,
                   segment, copy_time, fetch_time, last_fetch_time, last_segment
            FROM {live}
            WHERE status = {Status.DB_DUPLICATE:d} OR duplicate_of IS NOT NULL OR signature IN (
                SELECT signature FROM {live} GROUP BY signature HAVING count(*) > 1)""")
        if group == "domain":
            candidates = with_domain(sql, candidates)
        same = "coalesce(signature, url)" + ("" if group == "none" else f", {group}")
        is_named = ctx.settings[PREFER_NAMED] and tuple(order) == DEFAULT_ORDER
        segments = segments_in(update.before.path.resolve().parent / "segments") if is_named else []
        candidates = _with_naming(sql, candidates, segments)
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
    return ", ".join([*(_ORDERINGS[key] for key in keys), "url"])


def _with_naming(sql: Sql, candidates: Relation, segments: Sequence[Segment]) -> Relation:
    """Adds `naming`, which says how surely an address is the page's own.

    3 is canonical, 2 has the page's language in it, and 1 is a seed or the only copy it links to.
    """
    names = {name for (name,) in sql.all(f"SELECT DISTINCT segment FROM {candidates}")}
    stored = scan_part(DATA, holders(names, segments))
    copies = f"""SELECT url, c.signature, metadata['canonical'][1] AS canonical, outlink_urls,
                        lower(metadata['lang'][1]) AS lang
                 FROM {stored} d JOIN {candidates} c USING (url) WHERE d.fetch_time = copy_time"""
    # A link to `docs/index.html` names `docs/` just as well.
    folder = r"regexp_replace(target, '/(index|default)\.\w+$', '/')"
    targets = f"""SELECT signature, unnest([target, {folder}]) AS url, {folder} AS place
                  FROM (SELECT signature, url AS source, unnest(outlink_urls) AS target FROM copies)
                  WHERE target <> source AND NOT contains(target, '?')"""
    links = f"""SELECT signature, url, 1 FROM ({targets}) SEMI JOIN copies USING (signature, url)
                QUALIFY count(DISTINCT place) OVER (PARTITION BY signature) = 1"""
    in_language = """SELECT signature, url, 2 FROM copies WHERE lang <> '' AND list_has_any(
                         string_split(lower(url), '/')[4:], [lang, split_part(lang, '-', 1)])"""
    seed = "coalesce(distance = 0, false)::INTEGER" if segments else "0"
    return subquery(f"""
        WITH copies AS ({copies}),
        named AS (SELECT signature, canonical AS url, 3 AS naming FROM copies
                  UNION ALL {in_language} UNION ALL ({links}))
        SELECT c.*, coalesce(naming, {seed}) AS naming FROM {candidates} c
        LEFT JOIN (SELECT signature, url, max(naming) AS naming FROM named GROUP BY ALL)
            USING (signature, url)""")


def _new_statuses(candidates: Relation, same: str, ordering: str) -> str:
    """Among pages that agree on `same`, the status follows Nutch's `ordering`.

    `duplicate_of` names the one to index. That is never a noindex page, or none would be found.
    """

    def first(order: str) -> str:
        return f"first_value(url) OVER (PARTITION BY {same} ORDER BY noindex, {order})"

    return f"""
        WITH marked AS (
            SELECT *, url LIKE 'http:%' AND count(*) OVER (
                PARTITION BY {same}, regexp_replace(url, '^https?', '')) > 1 AS has_https_twin
            FROM {candidates}),
        ranked AS (
            SELECT url, status AS old_status, duplicate_of AS old_duplicate_of,
                   {first(ordering)} AS original,
                   nullif({first(f"naming DESC, {ordering}")}, url) AS duplicate_of
            FROM marked)
        SELECT *, CASE WHEN original <> url THEN {Status.DB_DUPLICATE:d}
                       WHEN old_status = {Status.DB_DUPLICATE:d} THEN {Status.DB_FETCHED:d}
                       ELSE old_status END AS status
        FROM ranked"""
