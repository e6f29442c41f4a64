"""The texts that pages had before their latest change, which outlast their pruned segments."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nutchpy.storage.files import replacing
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.schemas import schema_of
from nutchpy.storage.segment import DATA, Segment, scan_part
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import NEVER, Relation, quote, scan, subquery


@dataclass(slots=True)
class PreviousText:
    url: str
    changed_time: int  # when the text was replaced, as in the page's crawldb row
    text: str
    left_out: list[str] = field(default_factory=list)  # its lines that were menus or template


def previous_file(folder: CrawlFolder) -> Path:
    return folder.path / "previous_texts.parquet"


def saved_texts(folder: CrawlFolder, rows: Relation) -> Relation:
    """A PreviousText for each of the crawldb `rows` that has one saved."""
    path = previous_file(folder)
    saved = scan([path] if path.exists() else [], schema_of(PreviousText))
    return subquery(f"FROM {saved} SEMI JOIN {rows} USING (url, changed_time)")


def previous_copies(sql: Sql, rows: Relation, segments: Sequence[Segment]) -> Relation:
    """Those of the crawldb `rows` whose earlier copy is still stored, made to point at it."""
    names = {name for (name,) in sql.all(f"SELECT DISTINCT previous_segment FROM {rows}")}
    stored = (
        f"""SELECT r.* REPLACE (previous_segment AS segment, old.fetch_time AS copy_time)
            FROM {scan_part(DATA, [segment])} old JOIN {rows} r USING (url)
            WHERE previous_segment = {quote(segment.name)} AND old.fetch_time <> changed_time
            QUALIFY row_number() OVER (PARTITION BY url
                ORDER BY old.fetch_time < changed_time DESC, old.fetch_time DESC) = 1"""
        for segment in segments
        if segment.name in names
    )
    return subquery(" UNION ALL ".join(f"({q})" for q in (f"FROM {rows.where(NEVER)}", *stored)))


def save_previous(sql: Sql, folder: CrawlFolder, texts: Relation) -> None:
    """Replace what was saved with `texts`."""
    with replacing(previous_file(folder)) as temporary:
        rows = sql.copy(f"FROM {texts}", temporary)
    if not rows:
        previous_file(folder).unlink()
