"""The texts that pages had before their latest change, which outlast their pruned segments."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nutchpy.storage.files import replacing
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.schemas import schema_of
from nutchpy.storage.segment import TEXT, Segment, scan_part
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import Relation, quote, scan, subquery


@dataclass(slots=True)
class PreviousText:
    url: str
    changed_time: int  # when the text was replaced, as in the page's crawldb row
    text: str


def previous_file(folder: CrawlFolder) -> Path:
    return folder.path / "previous_texts.parquet"


def previous_texts(
    sql: Sql, folder: CrawlFolder, rows: Relation, segments: Sequence[Segment]
) -> Relation:
    """A PreviousText for each of the crawldb `rows` whose earlier text is still stored."""
    names = {name for (name,) in sql.all(f"SELECT DISTINCT previous_segment FROM {rows}")}
    path = previous_file(folder)
    saved = f"""FROM {scan([path] if path.exists() else [], schema_of(PreviousText))}
                SEMI JOIN {rows} USING (url, changed_time)"""
    stored = (
        f"""SELECT url, changed_time, text FROM {scan_part(TEXT, [segment])} old
            JOIN (SELECT url, changed_time, previous_segment FROM {rows}) USING (url)
            ANTI JOIN ({saved}) USING (url)
            WHERE previous_segment = {quote(segment.name)} AND old.fetch_time <> changed_time
            QUALIFY row_number() OVER (PARTITION BY url
                ORDER BY old.fetch_time < changed_time DESC, old.fetch_time DESC) = 1"""
        for segment in segments
        if segment.name in names
    )
    return subquery(" UNION ALL ".join(f"({query})" for query in (saved, *stored)))


def save_previous(sql: Sql, folder: CrawlFolder, texts: Relation) -> None:
    """Replace what was saved with `texts`."""
    with replacing(previous_file(folder)) as temporary:
        rows = sql.copy(f"FROM {texts}", temporary)
    if not rows:
        previous_file(folder).unlink()
