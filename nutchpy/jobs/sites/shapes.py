"""The parts of URLs that patterns are made of, and the filter rule that ends a pattern."""

import re

from nutchpy.model.verdicts import Pattern
from nutchpy.storage.sqltext import SITE_SQL, Condition, Relation, listed, quote, subquery

# These turn pages, so they are never held against a URL.
_PAGING = listed(
    {"page", "paged", "pages", "pg", "pageno", "pagenum", "page_no", "page_num", "pagenumber"}
    | {"seite", "pagina", "start", "offset", "ofs", "skip", "after", "before", "cursor", "from"}
)
PATH_SQL = "split_part(url, '?', 1)"
_PAIRS = "list_filter(string_split(split_part(url, '?', 2), '&'), lambda pair: pair <> '')"
_CHOICES = f"list_filter({_PAIRS}, lambda pair: lower(split_part(pair, '=', 1)) NOT IN {_PAGING})"
# How many parameters choose what is shown, and how many of them are words rather than numbers.
CHOICES_SQL = f"len({_CHOICES})"
WORDS_SQL = f"len(list_filter({_CHOICES}, lambda pair: NOT regexp_matches(pair, '=[0-9]*$')))"
# A calendar has a new title for every date, for ever.
DATED = quote(
    r"(?i)[?&]((\w*_)?(year|month|week|day|date)(_id)?=|[^=&]*=(19|20)\d\d-(0[1-9]|1[0-2])(\D|$))"
)
# A record that is asked for by its number alone, and one behind a script that serves many kinds.
BY_ID_SQL = rf"""({CHOICES_SQL} = 1 AND regexp_matches(url, '(?i)[?&](\w+_)?id=\d+(&|$)')
                  AND NOT regexp_matches(url, {DATED}))"""
HAS_ID_SQL = r"regexp_matches(url, '(?i)[?&]\w*id=\d+(&|$)')"
# True of every URL that has one of the parts below, and quick to tell.
MAY_HAVE_PARTS = Condition(r"regexp_matches(url, '\?|^([^/]*/){3,}[A-Za-z][A-Za-z_-]*(/|$)')")
KEY = "site, folder, part, combined"
_MOST_SEGMENTS = 12


def parameter_parts(urls: Relation) -> Relation:
    """A row for each parameter of each URL. `folder` is the narrowest that it could belong to."""
    return subquery(f"""
        SELECT url, {SITE_SQL} AS site, {CHOICES_SQL} > 1 AS combined,
               coalesce(nullif(regexp_extract(url, '^[^/]*//[^/]*(/[^/?]+/[^/?]+/)', 1), ''), '/')
                   AS folder,
               unnest(list_distinct([split_part(pair, '=', 1) || '=' FOR pair IN {_CHOICES}]))
                   AS part
        FROM {urls} WHERE contains(url, '?')""")


def path_parts(urls: Relation) -> Relation:
    """A row for each word that is a whole segment, with what is `before` and `after` it."""
    return subquery(f"""
        SELECT url, site, false AS combined, '/' AS folder, '/' || segments[place] AS part,
               array_to_string(segments[:place - 1], '/') AS before,
               array_to_string(segments[place + 1:], '/') AS after
        FROM (SELECT url, {SITE_SQL} AS site, string_split(url, '/') AS segments,
                     unnest(range(4, least(len(segments), {_MOST_SEGMENTS}) + 1)) AS place
              FROM {urls} WHERE NOT contains(url, '?'))
        WHERE regexp_matches(segments[place], '^[A-Za-z][A-Za-z_-]*$')
            AND lower(segments[place]) NOT IN {_PAGING}""")


def name_of(pattern: Pattern) -> str:
    if pattern.part.startswith("/"):
        return f"{pattern.site}/*{pattern.part}"
    return f"{pattern.site}{pattern.folder}*?{pattern.part}*{'&*' if pattern.combined else ''}"


def rule_for(pattern: Pattern, alone_too: bool, combined_too: bool, spared: list[str]) -> str:
    """A line for regex-urlfilter.txt. The flags say what else with the parameter may go."""
    but = f"(?!{'|'.join(map(_escaped, spared))})" if spared else ""
    start, part = (
        f"-^{_escaped(pattern.site)}{but}{_escaped(pattern.folder)}",
        _escaped(pattern.part.removesuffix("=")),
    )
    if pattern.part.startswith("/"):
        return f"{start}([^?]*/)?{part[1:]}(/[^?]*)?$"
    if pattern.combined and not alone_too:
        return rf"{start}[^?]*\?(?=.*&)(.*&)?{part}(=|&|$)"
    if not pattern.combined and not combined_too:
        return rf"{start}[^?]*\?{part}(=[^&]*)?$"
    return rf"{start}[^?]*\?(.*&)?{part}(=|&|$)"


def _escaped(text: str) -> str:
    return re.sub(r"[\\.\[\]{}()*+?^$|]", r"\\\g<0>", text)
