"""What building and ranking a graph have in common."""

from collections import Counter

from nutchpy.config.options.webgraph import LIMIT_DOMAIN, LIMIT_PAGE
from nutchpy.config.settings import Settings
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import Relation
from nutchpy.storage.webgraph import LINKED


def vote_key_sql(settings: Settings) -> str:
    """From a row's `url` and `domain`. Links to or from URLs with one key count as one."""
    page = "lower(split_part(url, '?', 1))" if settings[LIMIT_PAGE] else "url"
    return f"hash({'domain' if settings[LIMIT_DOMAIN] else page})"


def graph_size(sql: Sql, urls: Relation) -> Counter[str]:
    linked = urls.where(LINKED)
    ((nodes, links),) = sql.all(f"SELECT count(*), coalesce(sum(outlinks), 0) FROM {linked}")
    return Counter(nodes=nodes, links=links)
