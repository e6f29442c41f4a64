"""Nutch 1.2's steps on index shards: joining them, and deleting their duplicates."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from nutchpy.config.options.index import KEEP_HIGHEST_SCORE
from nutchpy.errors import InputError
from nutchpy.jobs.context import Context
from nutchpy.jobs.index.changes import stage_versions
from nutchpy.jobs.index.local import copy_tasks, open_index, write
from nutchpy.search.folder import IndexFolder, naming_damage, shards
from nutchpy.storage.records import Staging
from nutchpy.storage.sql import Sql, open_sql, sql_budget


def is_indexes(path: Path) -> bool:
    """Whether it is an index or a folder of shards, and so no crawldb."""
    return IndexFolder(path).exists() or bool(shards(path))


def merge(ctx: Context, output: Path, folders: Sequence[Path]) -> Counter[str]:
    """Add every shard's documents to `output`. Of two for one URL, the newer stays."""
    sources = [source for source in _sources(folders) if source.path != output.resolve()]
    target = IndexFolder(output)
    kind = None if target.exists() else sources[0].kind()
    with (
        open_index(ctx, output, kind) as writing,
        open_sql(sql_budget(ctx.settings, 2), writing.work) as sql,
    ):
        # The output comes last, so that a shard's copy of the same age replaces its own.
        every = sources if writing.is_new else [*sources, target]
        listings = " UNION ALL ".join(
            f"SELECT id, version, {number} AS source FROM {_versions(sql, folder)}"
            for number, folder in enumerate(every)
        )
        merged = sql.keep(
            "newest",
            f"""FROM ({listings}) QUALIFY source < {len(sources)}
                AND row_number() OVER (PARTITION BY id ORDER BY version DESC, source) = 1""",
        )
        tasks = (
            task
            for number, source in enumerate(sources)
            for task in copy_tasks(source, _ids(sql, "newest", number))
        )
        write(ctx, writing, tasks)
    return Counter(shards=len(sources), merged=merged)


@dataclass(slots=True)
class _Entry:
    id: str
    version: int
    boost: float
    digest: str
    source: int


_ENTRY = pa.schema(
    {
        "id": pa.string(),
        "version": pa.int64(),
        "boost": pa.float64(),
        "digest": pa.string(),
        "source": pa.int32(),
    }
)


def dedup_indexes(ctx: Context, folders: Sequence[Path]) -> Counter[str]:
    """Keep the newest document for each URL, and then the best for each digest."""
    sources = _sources(folders)
    best = "boost DESC, length(id)" if ctx.settings[KEEP_HIGHEST_SCORE] else "length(id)"
    with open_sql(sql_budget(ctx.settings)) as sql:
        entries = Staging(sql.scratch / "entries", _ENTRY)
        for number, source in enumerate(sources):
            reader = source.reader()
            with naming_damage(source.path):
                for address in filter(None, (reader.find(url) for url, _ in reader.versions())):
                    item = reader.document(address)
                    digest = item.first("digest") or item.id
                    entries.add(_Entry(item.id, item.version, item.boost, digest, number))
        sql.view("entries", entries.finish())
        deleted = sql.keep(
            "doomed",
            f"""SELECT id, source FROM entries EXCEPT SELECT id, source FROM (
                    FROM entries
                    QUALIFY row_number() OVER (PARTITION BY id ORDER BY version DESC, source) = 1)
                QUALIFY row_number() OVER (PARTITION BY digest ORDER BY {best}, id) = 1""",
        )
        for (number,) in sql.all("SELECT DISTINCT source FROM doomed"):
            with open_index(ctx, sources[number].path) as writing:
                writing.commit((), _ids(sql, "doomed", number))
    return Counter(duplicates=deleted)


def _sources(folders: Sequence[Path]) -> list[IndexFolder]:
    found: list[IndexFolder] = []
    for folder in folders:
        if not is_indexes(folder):
            cause = "no finished index shard in it" if folder.is_dir() else "no such folder"
            raise InputError(f"{folder}: {cause}")
        found += shards(folder.resolve()) or [IndexFolder(folder.resolve())]
    for source in found:
        source.kind()
    return list(dict.fromkeys(found))


def _versions(sql: Sql, folder: IndexFolder) -> str:
    with naming_damage(folder.path):
        return stage_versions(sql, folder.reader().versions())


def _ids(sql: Sql, table: str, source: int) -> Iterator[str]:
    return (
        url for (url,) in sql.rows(f"SELECT id FROM {table} WHERE source = {source} ORDER BY 1")
    )
