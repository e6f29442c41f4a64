"""What a document is made from besides its page's copy. When that changes, it is made again.

`Document.inputs` holds two hashes: of the page's link texts in its high half, and of the rules and
template that give its main content in its low half.
"""

import zlib
from dataclasses import dataclass

from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.maincontent import ContentReader
from nutchpy.jobs.shared.templates import with_template_hash
from nutchpy.storage.linkdb import LinkDb
from nutchpy.storage.pages import INDEXABLE
from nutchpy.storage.records import Staging
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import Condition, Relation, host_sql, subquery

_HALF = 31
_MASK = (1 << _HALF) - 1


@dataclass(slots=True)
class _HostRules:
    host: str
    rules_hash: int


def with_inputs(
    ctx: Context, sql: Sql, pages: Relation, linkdb: LinkDb | None, templates: Relation | None
) -> Relation:
    """Adds `inputs`. `templates` is None for a destination that takes no main content."""
    links = rules = "0"
    if templates:
        pages = subquery(f"""
            SELECT p.*, rules_hash FROM {with_template_hash(pages, templates)} p
            LEFT JOIN {_host_rules(ctx, sql, pages)} r ON r.host = {host_sql()}""")
        rules = f"xor(template_hash, rules_hash::UBIGINT) & {_MASK}"
    if linkdb:
        pages = subquery(f"FROM {pages} LEFT JOIN {_link_hashes(linkdb)} USING (url)")
        links = "coalesce(links_hash, 0)"
    return subquery(f"SELECT *, (({links} << {_HALF}) + ({rules}))::BIGINT AS inputs FROM {pages}")


def inputs_differ(held: str, has_linkdb: bool) -> Condition:
    """A run without the linkdb leaves alone the documents that it would strip of link texts."""
    differ = Condition(f"inputs <> {held}")
    return differ if has_linkdb else differ & Condition(f"{held} <= {_MASK}")


def _link_hashes(linkdb: LinkDb) -> Relation:
    texts = f"""SELECT DISTINCT url, anchor, {host_sql("from_url")} AS from_host
                FROM {linkdb.snapshot().scan()} WHERE anchor <> ''"""
    return subquery(f"""
        SELECT url, (bit_xor(md5_number_lower(from_host || ' ' || anchor)) & {_MASK})::BIGINT
                    AS links_hash
        FROM ({texts}) GROUP BY url""")


def _host_rules(ctx: Context, sql: Sql, pages: Relation) -> Relation:
    reader, rules = ctx.plugins.shared(ContentReader), Staging(sql.scratch_path(), _HostRules)
    for (host,) in sql.rows(f"SELECT DISTINCT {host_sql()} FROM {pages.where(INDEXABLE)}"):
        rules.add(_HostRules(host, zlib.crc32(reader.rules_for(host).encode())))
    return rules.finish()
