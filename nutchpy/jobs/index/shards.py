"""Nutch 1.2's steps on index shards: joining them, and deleting their duplicates."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from nutchpy.config.options.index import KEEP_HIGHEST_SCORE
from nutchpy.errors import InputError
from nutchpy.jobs.context import Context
from nutchpy.jobs.index.local import copy_tasks, held_in, open_index, write
from nutchpy.model.clock import recency_sql
from nutchpy.search.folder import IndexFolder, shards, verify_on_error
from nutchpy.storage.records import Staging
from nutchpy.storage.sql import Sql, open_sql, sql_budget
from nutchpy.storage.sqltext import Relation

log = logging.getLogger(__name__)


def is_indexes(path: Path) -> bool:
    """Whether it is an index or a folder of shards, and so no crawldb."""
    return IndexFolder(path).exists() or bool(shards(path))


def merge(ctx: Context, output: Path, folders: Sequence[Path]) -> Counter[str]:
    """Add every shard's documents to `output`. Of two for one URL, the newer stays."""
    sources = [source for source in _sources(folders) if source.path != output.resolve()]
    target = IndexFolder(output)
    kind = None if target.exists() else sources[0].kind()
    with (
        open_index(ctx, output, kind) as index,
        open_sql(sql_budget(ctx.settings, 2), index.work) as sql,
    ):
        # The output comes last, so that a shard's copy of the same age replaces its own.
        every = [*sources, target]
        listings = " UNION ALL ".join(
            f"SELECT *, {number} AS source FROM {held_in(sql, folder)}"
            for number, folder in enumerate(every)
        )
        newest = sql.store(f"""
            FROM ({listings}) QUALIFY source < {len(sources)}
            AND {_is_newest(ctx)}""")
        if outdated := [source.path for source in sources if source.marker().is_outdated]:
            log.warning(
                "%s: made by an older nutchpy. Its pages get today's terms now, and any new fields "
                "from the next `crawl`, or `index` with a crawldb",
                ", ".join(map(str, outdated)),
            )
            index.note_stale_fields()
        tasks = (
            task
            for number, source in enumerate(sources)
            for task in copy_tasks(source, _urls(sql, newest, number))
        )
        write(ctx, index, tasks)
    return Counter(shards=len(sources), merged=newest.rows)


@dataclass(slots=True)
class _Entry:
    url: str
    version: int
    boost: float
    digest: str
    source: int


def dedup_indexes(ctx: Context, folders: Sequence[Path]) -> Counter[str]:
    """Keep the newest document for each URL, and then the best for each digest."""
    sources = _sources(folders)
    best = "boost DESC, length(url)" if ctx.settings[KEEP_HIGHEST_SCORE] else "length(url)"
    with open_sql(sql_budget(ctx.settings)) as sql:
        staging = Staging(sql.scratch_path(), _Entry)
        for number, source in enumerate(sources):
            reader = source.reader()
            with verify_on_error(source):
                for address in filter(None, (reader.find(url) for url, _ in reader.versions())):
                    item = reader.document(address)
                    digest = item.first("digest") or item.id
                    staging.add(_Entry(item.id, item.version, item.boost, digest, number))
        entries = staging.finish()
        losers = sql.store(f"""
            SELECT url, source FROM {entries} EXCEPT SELECT url, source FROM (
                FROM {entries} QUALIFY {_is_newest(ctx)})
            QUALIFY row_number() OVER (PARTITION BY digest ORDER BY {best}, url) = 1""")
        for (number,) in sql.all(f"SELECT DISTINCT source FROM {losers}"):
            with open_index(ctx, sources[number].path) as index:
                index.commit((), _urls(sql, losers, number))
    return Counter(duplicates=losers.rows)


def _is_newest(ctx: Context) -> str:
    newest_first = f"{recency_sql('version', ctx.now())} DESC, source"
    return f"row_number() OVER (PARTITION BY url ORDER BY {newest_first}) = 1"


def _sources(folders: Sequence[Path]) -> list[IndexFolder]:
    found: list[IndexFolder] = []
    for folder in folders:
        if not is_indexes(folder):
            cause = "no finished index shard in it" if folder.is_dir() else "no such folder"
            raise InputError(f"{folder}: {cause}")
        found += shards(folder.resolve()) or [IndexFolder(folder.resolve())]
    for source in found:
        source.require()
    return list(dict.fromkeys(found))


def _urls(sql: Sql, rows: Relation, source: int) -> Iterator[str]:
    query = f"SELECT url FROM {rows} WHERE source = {source} ORDER BY url"
    return (url for (url,) in sql.rows(query))
