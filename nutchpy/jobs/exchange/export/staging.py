"""Rows wait in scratch files, until the ledger has said which of them to write."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from nutchpy.engine.batches import map_batches
from nutchpy.jobs.context import Context
from nutchpy.jobs.exchange.export.contents import Row, RowMaker, digest
from nutchpy.jobs.exchange.export.plan import Plan
from nutchpy.storage.pages import PageBatch
from nutchpy.storage.records import read_records, to_table, write_table
from nutchpy.storage.schemas import schema_of
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import Relation, scan


@dataclass(slots=True)
class _Staged:
    id: str  # a chunk's, or a page's URL
    url: str  # the page's
    hash: str  # of the whole row
    body: bytes


class StagedRows:
    def __init__(self, ctx: Context, sql: Sql, plan: Plan) -> None:
        self._sql = sql
        self._files = [sql.scratch_path() for _ in plan.batches]
        tasks = zip(plan.batches, self._files, strict=True)
        for done, _ in enumerate(map_batches(ctx.engine, partial(_stage, plan.maker), tasks), 1):
            ctx.progress("exporting", done, len(self._files))
        staged = scan(self._files, schema_of(_Staged), numbered=True)
        # Each row's `id`, `url` and `hash`, and where it lies.
        self.keys = sql.store(f"SELECT * EXCLUDE (body) FROM {staged}")

    def read(self, keys: Relation) -> Iterator[Row]:
        """The rows that some of `keys` name, in the order in which they were made."""
        places = f"SELECT file_index, list(file_row_number) FROM {keys} GROUP BY 1 ORDER BY 1"
        for index, numbers in self._sql.rows(places, 1):
            wanted = set(numbers)
            for number, staged in enumerate(read_records(self._files[index], _Staged, 64)):
                if number in wanted:
                    yield pickle.loads(staged.body)


def _stage(maker: RowMaker, task: tuple[PageBatch, Path]) -> None:
    batch, path = task
    key, page = ("id", "page_url") if maker.chunk_size else ("url", "url")
    rows = maker.rows(batch)
    staged = [_Staged(row[key], row[page], digest(row), pickle.dumps(row)) for row in rows]
    write_table(path, to_table(staged, schema_of(_Staged)))
