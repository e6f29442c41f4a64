"""Look-ups and dumps of a linkdb."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from nutchpy.jobs.context import Context
from nutchpy.jobs.readdb import url_matcher
from nutchpy.jobs.shared.outputs import write_dump
from nutchpy.model.layouts import inlink_text
from nutchpy.storage.linkdb import LinkDb
from nutchpy.storage.sql import open_sql, sql_budget
from nutchpy.storage.table import Snapshot


def inlinks(ctx: Context, linkdb: Path, url: str) -> list[tuple[str, str]]:
    """Pairs of the linking URL and its anchor."""
    with open_sql(sql_budget(ctx.settings)) as sql:
        return LinkDb(linkdb).inlinks(sql, url)


def dump(ctx: Context, linkdb: Path, out: Path, regex: str | None = None) -> int:
    """Write the inlinks of each URL that matches into the new folder `out`. Counts the URLs."""
    matches = None if regex is None else url_matcher(regex)

    def entries(snapshot: Snapshot) -> Iterator[str]:
        with open_sql(sql_budget(ctx.settings)) as sql:
            rows = sql.rows(f"SELECT url, from_url, anchor FROM {snapshot.scan()} ORDER BY ALL")
            for url, links in groupby(rows, key=lambda row: row[0]):
                if matches is None or matches(url):
                    lines = "".join(f" {inlink_text(source, text)}" for _, source, text in links)
                    yield f"{url}\tInlinks:\n{lines}\n"

    return LinkDb(linkdb).read(lambda snapshot: write_dump(out, entries(snapshot)))
