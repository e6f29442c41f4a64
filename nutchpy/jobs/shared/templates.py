"""Finding each site's template."""

from collections.abc import Sequence
from dataclasses import dataclass

from nutchpy.content.template import Template
from nutchpy.jobs.context import Context
from nutchpy.storage.segment import Segment
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import Relation


@dataclass(frozen=True)
class Templates:
    """Any process can use these, for as long as the session lasts."""

    def of(self, url: str) -> Template:
        return frozenset()


def find_templates(
    ctx: Context, sql: Sql, pages: Relation, segments: Sequence[Segment]
) -> Templates:
    """`pages` is the whole crawldb."""
    return Templates()
