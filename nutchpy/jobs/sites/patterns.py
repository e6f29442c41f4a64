"""Learning which parameters and paths multiply URLs without bringing new content."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from nutchpy.config.options.sitecrawl import PATTERN_EVIDENCE
from nutchpy.jobs.context import Context
from nutchpy.jobs.sites.novelty import SIMPLEST_FIRST, pages_with_news
from nutchpy.jobs.sites.shapes import (
    BY_ID_SQL,
    KEY,
    MAY_HAVE_PARTS,
    PATH_SQL,
    parameter_parts,
    path_parts,
)
from nutchpy.model.status import Status
from nutchpy.model.verdicts import Pattern, Verdict
from nutchpy.storage.pages import HAS_COPY, PARSED
from nutchpy.storage.records import Staging
from nutchpy.storage.segment import Segment
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import SITE_SQL, Condition, Relation, listed, quote, subquery
from nutchpy.storage.table import Transaction

_FEWEST_PAGES = 8  # before anything is said of a pattern
_FEWEST_PLACES = 3  # that a word must follow, to be a pattern and not a folder
_MOST_PER_SITE = 100
# The most pages that are read for a pattern, and for the rest of its site.
_SAMPLE, _BACKGROUND = 2000, 2000
# How many of a poor pattern's URLs a round takes: at first, and while its site has others waiting.
_FIRST_RATION, _TRICKLE = 30, 5
NEVER_FETCHED = Condition(f"status = {Status.DB_UNFETCHED:d} AND last_fetch_time IS NULL")
_NONE_JUDGED = subquery("SELECT NULL::VARCHAR AS url, true AS has_news WHERE false")


@dataclass(slots=True)
class _Standing:
    site: str
    folder: str
    part: str
    combined: bool
    is_poor: bool
    is_stopped: bool
    ration: int


def is_poor(pattern: Pattern) -> bool:
    return 4 * pattern.new < pattern.judged


def is_stopped(pattern: Pattern, evidence: int) -> bool:
    return 0 < evidence * (pattern.new + 1) <= pattern.judged


def members(urls: Relation, patterns: Relation) -> Relation:
    """A row for each part of each URL, with the key that it has among `patterns`."""
    return subquery(f"""
        SELECT url, site, if(p.part IS NULL, '/', folder) AS folder, u.part, combined
        FROM {parameter_parts(urls)} u LEFT JOIN {patterns} p USING ({KEY})
        UNION ALL SELECT DISTINCT url, {KEY}
        FROM {path_parts(urls)} SEMI JOIN {patterns} USING ({KEY})""")


def standings(sql: Sql, patterns: Iterable[Pattern], evidence: int) -> Relation:
    rows = Staging(sql.scratch_path(), _Standing)
    for p in patterns:
        stopped, ration = is_stopped(p, evidence), max(_FIRST_RATION, p.fetched)
        rows.add(_Standing(*p.key, is_poor(p), stopped, ration))
    return rows.finish()


def pattern_verdicts(
    ctx: Context, update: Transaction, segments: Sequence[Segment]
) -> Relation | None:
    """Bring the crawldb's patterns up to date, and give the `url` and `verdict` that follow."""
    sql, db, evidence = update.sql, update.scan(), ctx.settings[PATTERN_EVIDENCE]
    if not evidence:
        update.meta.patterns = []
        return None
    with_parts, has_combinations = sql.all(f"""
        SELECT count(*) FILTER ({HAS_COPY} AND {MAY_HAVE_PARTS}),
               bool_or(contains(url, '&') AND {NEVER_FETCHED}) FROM {db}""")[0]
    update.meta.patterns, judged = (
        _learn(sql, db, update.meta.patterns, segments)
        if with_parts >= _FEWEST_PAGES
        else ([], _NONE_JUDGED)
    )
    sites = {p.site for p in update.meta.patterns if is_poor(p)}
    if not (sites or has_combinations):
        return None
    known = standings(sql, update.meta.patterns, evidence)
    # A path that has never been seen may be another kind of page altogether.
    seen = f"SELECT {PATH_SQL} FROM {db} WHERE {HAS_COPY}"
    named = f"SELECT canonical FROM {db} WHERE split_part(canonical, '?', 1) <> {PATH_SQL}"
    is_variant = f"coalesce(NOT has_news, verdict = {quote(Verdict.VARIANT)})"
    urls = sql.store(f"""
        SELECT url, distance, {HAS_COPY} AS has_copy FROM {db} LEFT JOIN {judged} USING (url)
        WHERE distance > 0 AND ({NEVER_FETCHED} OR ({PARSED} AND {is_variant}))
            AND ({SITE_SQL} IN {listed(sites)} OR (contains(url, '&') AND NOT has_copy))
            AND (NOT contains(url, '?') OR {PATH_SQL} IN ({seen}))
            AND NOT {BY_ID_SQL} AND url NOT IN ({named})""")
    if not urls.rows:
        return None
    # Facets: each parameter has been seen alone, and nothing is known of the combinations yet.
    alone = f"""SELECT DISTINCT {PATH_SQL} AS path, part, true AS is_facet
                FROM {parameter_parts(db.where(HAS_COPY))} WHERE NOT combined"""
    parts = f"""
        SELECT m.*, coalesce(is_poor, combined AND is_facet, false) AS is_poor,
               coalesce(is_stopped, false) AS is_stopped,
               coalesce(ration, {_FIRST_RATION}) AS ration
        FROM {members(urls, known)} m LEFT JOIN {known} USING ({KEY})
        LEFT JOIN ({alone}) a ON a.path = {PATH_SQL} AND a.part = m.part"""
    return subquery(f"""
        WITH poor AS (
            SELECT url, site, bool_and(is_stopped) AS is_stopped,
                   first(folder || part || combined ORDER BY is_stopped, ration, part) AS pattern,
                   first(ration ORDER BY is_stopped, ration, part) AS ration
            FROM ({parts}) GROUP BY url, site HAVING bool_and(is_poor)),
        busy AS (SELECT {SITE_SQL} FROM {db} ANTI JOIN poor USING (url) WHERE {NEVER_FETCHED})
        SELECT url, CASE WHEN has_copy THEN {quote(Verdict.VARIANT)}
            WHEN is_stopped THEN {quote(Verdict.STOPPED)}
            WHEN row_number() OVER (PARTITION BY site, pattern, has_copy
                                    ORDER BY distance, md5(url))
                <= if(site IN (FROM busy), {_TRICKLE}, ration)
                THEN {quote(Verdict.SAMPLED)}
            ELSE {quote(Verdict.DEFERRED)} END AS verdict
        FROM poor JOIN {urls} USING (url)""")


def may_be_passed_over(
    sql: Sql, db: Relation, urls: Relation, patterns: Sequence[Pattern]
) -> Relation:
    """Those `urls` that could get a verdict: their patterns are poor, or not yet judged."""
    pages = sql.store(f"SELECT url FROM {db} WHERE {HAS_COPY}")
    good = standings(sql, (pattern for pattern in patterns if not is_poor(pattern)), 0)
    grown = sql.store(f"""
        SELECT {KEY} FROM {_members_of_candidates(sql, pages)}
        GROUP BY ALL HAVING count(*) >= {_FEWEST_PAGES}""")
    return subquery(f"""
        SELECT url FROM {members(urls, grown)}
        LEFT JOIN (SELECT {KEY}, true AS is_grown FROM {grown}) USING ({KEY})
        LEFT JOIN (SELECT {KEY}, true AS is_good FROM {good}) USING ({KEY})
        WHERE NOT {BY_ID_SQL} GROUP BY url
        HAVING bool_and(is_good IS NULL AND (combined OR is_grown IS NOT NULL))""")


def _learn(
    sql: Sql, db: Relation, before: Sequence[Pattern], segments: Sequence[Segment]
) -> tuple[list[Pattern], Relation]:
    """Also gives the `url` and `has_news` of the pages that it has judged."""
    pages = sql.store(f"""
        SELECT url, {SITE_SQL} AS site, distance, parent, segment, copy_time,
               {PARSED} AS is_parsed, coalesce(same_since, copy_time) AS since
        FROM {db} WHERE {HAS_COPY}""")
    found = _members_of_candidates(sql, pages)
    old = {pattern.key: pattern for pattern in before}
    patterns = [
        Pattern(site, folder, part, combined, fetched, 0, 0, stamp)
        for site, folder, part, combined, fetched, stamp in sql.all(f"""
            SELECT {KEY}, count(*) AS fetched, any_value(stamp) FROM {found}
            JOIN (SELECT site, max(since) + count(*) AS stamp FROM {pages} GROUP BY 1) USING (site)
            GROUP BY {KEY} HAVING fetched >= {_FEWEST_PAGES}
            QUALIFY row_number() OVER (PARTITION BY site ORDER BY fetched DESC, {KEY})
                <= {_MOST_PER_SITE} ORDER BY {KEY}""")
    ]
    stale = [p for p in patterns if _needs_judging(p, old.get(p.key))]
    if not stale:
        return [old[p.key] for p in patterns], _NONE_JUDGED
    sample = _judged_sample(sql, pages, found, stale, segments)
    rows = sql.all(f"SELECT {KEY}, count(*), count_if(has_news) FROM {sample} GROUP BY ALL")
    counts = {row[:4]: row[4:] for row in rows}
    old |= {p.key: replace(p, judged=counts[p.key][0], new=counts[p.key][1]) for p in stale}
    judged = subquery(f"SELECT DISTINCT url, has_news FROM {sample}")
    return [old[p.key] for p in patterns], judged


def _needs_judging(now: Pattern, old: Pattern | None) -> bool:
    """A pattern that brings content is looked at again only when it has doubled."""
    if old is None:
        return True
    return now.stamp != old.stamp if is_poor(old) else now.fetched >= 2 * old.fetched


def _members_of_candidates(sql: Sql, pages: Relation) -> Relation:
    """A word in a path counts if it follows many places, or if the page exists without it."""
    folders = subquery(f"""
        SELECT {KEY} FROM {parameter_parts(pages)}
        GROUP BY {KEY} HAVING count(*) >= {_FEWEST_PAGES}
        QUALIFY row_number() OVER (PARTITION BY site ORDER BY count(*) DESC, {KEY})
            <= {_MOST_PER_SITE // 2}""")
    words = subquery(f"""
        SELECT {KEY} FROM {path_parts(pages)}
        LEFT JOIN (SELECT url AS shorter FROM {pages}) ON shorter = before || '/' || after
        GROUP BY ALL HAVING count(*) >= {_FEWEST_PAGES}
            AND (count(DISTINCT before) >= {_FEWEST_PLACES} OR 2 * count(shorter) > count(*))""")
    return sql.store(f"FROM {members(pages, subquery(f'FROM {folders} UNION ALL FROM {words}'))}")


def _judged_sample(
    sql: Sql, pages: Relation, found: Relation, stale: list[Pattern], segments: Sequence[Segment]
) -> Relation:
    sample = sql.store(f"""
        FROM {found} SEMI JOIN {standings(sql, stale, 0)} USING ({KEY})
        QUALIFY row_number() OVER (PARTITION BY {KEY} ORDER BY md5(url)) <= {_SAMPLE}""")
    read = subquery(f"""
        FROM {pages} WHERE is_parsed AND site IN (SELECT site FROM {sample})
        QUALIFY row_number() OVER (PARTITION BY site ORDER BY {SIMPLEST_FIRST}) <= {_BACKGROUND}
            OR url IN (SELECT unnest([url, parent]) FROM {pages} SEMI JOIN {sample} USING (url))""")
    news = pages_with_news(sql, read, segments)
    return subquery(f"SELECT *, url IN (FROM {news}) OR {BY_ID_SQL} AS has_news FROM {sample}")
