"""Pages whose links a site crawl does not follow, because they could only lead to more copies."""

from nutchpy.config.options.sitecrawl import FOLLOW_COPIES, SOFT_404
from nutchpy.config.settings import Settings
from nutchpy.jobs.sites.notfound import is_notice, soft_404s
from nutchpy.storage.meta import Meta
from nutchpy.storage.pages import HAS_COPY
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import NEVER, SITE_SQL, Relation, subquery


def may_have_dead_ends(sql: Sql, meta: Meta, db: Relation, records: Relation) -> bool:
    """A quick look at the `records` that are about to go into the crawldb. Errs towards yes."""
    return sql.has_rows(
        subquery(f"""
        SELECT 1 FROM (
            SELECT url, text_hash, {is_notice(meta.not_found)} AS is_notice
            FROM {records}
            UNION ALL SELECT url, text_hash, false FROM {db}
            WHERE text_hash IN (SELECT text_hash FROM {records}))
        GROUP BY text_hash
        HAVING bool_or(is_notice) OR (text_hash IS NOT NULL AND min(url) <> max(url))""")
    )


def dead_ends(settings: Settings, meta: Meta, db: Relation, among: Relation) -> Relation:
    """The `url` and `original` of each soft 404 and copy `among` some of the crawldb's rows."""
    pages = db.where(HAS_COPY)
    alike = subquery(f"FROM {pages} SEMI JOIN {among} USING (text_hash)")
    nearest = f"PARTITION BY {SITE_SQL}, text_hash ORDER BY distance NULLS LAST, length(url), url"
    copies = f"""
        SELECT url, first_value(url) OVER ({nearest}) AS original
        FROM {alike.where(NEVER) if settings[FOLLOW_COPIES] else alike}
        QUALIFY original <> url AND distance > 0"""
    missing = soft_404s(db, meta.not_found) if settings[SOFT_404] else db.where(NEVER)
    return subquery(f"""
        SELECT url, min(original) AS original
        FROM (({copies}) UNION ALL SELECT url, NULL FROM {missing})
        SEMI JOIN {among} USING (url) GROUP BY url""")
