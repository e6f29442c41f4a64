"""Soft 404s: pages that say, with HTTP 200, that there is no such page."""

from collections.abc import Mapping, Sequence

from nutchpy.fetching.fetcher import Fetcher
from nutchpy.jobs.context import Context
from nutchpy.jobs.parse.fingerprints import notice_hash
from nutchpy.model.content import ParseError
from nutchpy.model.verdicts import SAYS_NOT_FOUND
from nutchpy.plugins.parsers.dispatch import ParserSet
from nutchpy.plugins.urlrules.urlpolicy import UrlPolicy
from nutchpy.storage.pages import HAS_COPY
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import SITE_SQL, Condition, Relation, listed, quote

_MADE_UP = "nutchpy-no-such-page"
# So many paths must show the same before a site is asked for one that it cannot have.
_FEWEST_ALIKE = 3
_REMEMBERED = 20  # answers for a site
_IS_ROOT = r"regexp_matches(url, '^[^/]*//[^/]*/((index|default)\.\w+)?$')"
_KEY = f"({SITE_SQL} || ' ' || notice_hash)"
_SAYS_SO = Condition(f"notice_hash = {quote(SAYS_NOT_FOUND)}")
# A site with a new common answer: its name, a seed, whether it may be private, and the answers.
Doubt = tuple[str, str | None, bool, list[str]]


def soft_404s(db: Relation, known: Mapping[str, bool]) -> Relation:
    """Many sites answer unknown paths with their home page, so that is never one."""
    ways_in = f"""
        WITH RECURSIVE ways AS (
            SELECT url FROM {db} WHERE distance = 0 AND segment IS NULL
            UNION SELECT url FROM {db} WHERE segment IS NULL AND parent IN (FROM ways))
        FROM ways"""
    is_way_in = f"(distance = 0 OR parent IN ({ways_in})) IS TRUE"
    # A seed that says "not found" is a dead page, unless it is a folder's front page.
    is_home = f"{_IS_ROOT} OR ({is_way_in} AND (ends_with(url, '/') OR NOT {_SAYS_SO}))"
    return db.where(is_notice(known) & ~Condition(is_home))


def is_notice(known: Mapping[str, bool]) -> Condition:
    """It reads like its site's answer to an unknown path."""
    keys = [key for key, is_missing in known.items() if is_missing]
    return HAS_COPY & (_SAYS_SO | Condition(f"{_KEY} IN {listed(keys)}") if keys else _SAYS_SO)


def learn_not_found(
    ctx: Context,
    doubts: Sequence[Doubt],
    known: dict[str, bool],
    fetcher: Fetcher,
    answers: dict[str, str | None],
) -> bool:
    """Ask each site in doubt what it says of an unknown path, unless that is among `answers`.

    What is learnt goes into `known`. True if some of its pages say the same.
    """
    found = False
    for site, seed, trusted, keys in doubts:
        url = f"{seed[: seed.partition('?')[0].rfind('/')] if seed else site}/{_MADE_UP}"
        if site not in answers:
            answers[site] = _answer_to(ctx, fetcher, url, trusted)
        if (answer := answers[site]) is not None:
            for key in [key for key in known if key.startswith(f"{site} ") and not known[key]]:
                del known[key]
            known |= {key: known.get(key) or key == f"{site} {answer}" for key in keys}
            found |= f"{site} {answer}" in keys
    return found


def sites_in_doubt(sql: Sql, db: Relation, known: Mapping[str, bool]) -> list[Doubt]:
    pages = db.where(HAS_COPY & ~_SAYS_SO)
    common = sql.store(
        f"SELECT notice_hash FROM {pages} GROUP BY 1 HAVING count(*) >= {_FEWEST_ALIKE}"
    )
    if not common.rows:
        return []
    sites = sql.all(f"""
        WITH alike AS (
            SELECT {SITE_SQL} AS site, {_KEY} AS key, bool_or(trusted) AS trusted,
                   count(DISTINCT split_part(url, '?', 1)) AS paths
            FROM {pages} SEMI JOIN {common} USING (notice_hash)
            GROUP BY ALL HAVING paths >= {_FEWEST_ALIKE})
        SELECT site, min(seed), bool_or(trusted),
               list(key ORDER BY paths DESC, key)[:{_REMEMBERED}]
        FROM alike LEFT JOIN (SELECT {SITE_SQL} AS site, min(url) AS seed FROM {db}
                              WHERE distance = 0 GROUP BY 1) USING (site)
        GROUP BY site ORDER BY site""")
    return [row for row in sites if not set(row[3]) <= known.keys()]


def _answer_to(ctx: Context, fetcher: Fetcher, url: str, trusted: bool) -> str | None:
    """Its `notice_hash`; empty if the answer is no page, and None if there was no answer."""
    if ctx.plugins.shared(UrlPolicy).check(url):
        return ""
    fetched = fetcher.get(url, trusted=trusted)
    if fetched.content is None:
        code = fetched.record.http_code
        may_pass = code == 429 or code >= 500 if code else not fetched.record.reason
        return None if may_pass else ""
    try:
        return notice_hash(url, ctx.plugins.shared(ParserSet).parse(fetched.content)) or ""
    except ParseError:
        return ""
