"""Files that were written before a column existed are read with its default."""

from dataclasses import dataclass, field

import pytest

from nutchpy.model.columns import Float32, Int8
from nutchpy.storage.records import Staging, read_records, write_records
from nutchpy.storage.schemas import schema_of
from nutchpy.storage.sql import open_sql
from nutchpy.storage.sqltext import scan
from nutchpy.storage.table import Table


@dataclass
class Old:
    url: str
    n: int


@dataclass
class New:
    url: str
    note: str | None = None
    n: int = 0
    title: str = "it's"
    held: bool = False
    tries: Int8 = 3
    weight: Float32 = 0.5
    names: list[str] = field(default_factory=list)
    extra: dict[str, list[str]] = field(default_factory=dict)


FULL = New("http://b.test/", "note", 2, "title", True, 1, 2.0, ["x"], {"k": ["v"]})


@pytest.mark.parametrize("order", [1, -1], ids=["old first", "new first"])
def test_old_and_new_files_are_read_together(tmp_path, order):
    paths = [tmp_path / "old.parquet", tmp_path / "new.parquet"]
    write_records(paths[0], [Old("http://a.test/", 1)], schema_of(Old))
    write_records(paths[1], [FULL], schema_of(New))
    expected = [New("http://a.test/", n=1), FULL]
    assert [record for path in paths for record in read_records(path, New)] == expected
    with open_sql(256) as sql:
        assert list(sql.records(New, scan(paths[::order], schema_of(New)), "url")) == expected


def test_a_table_rewrites_only_the_old_parts_that_a_change_falls_in(cycle, tmp_path):
    cycle.configure({"storage.part.rows": 10})

    def put(record, rows):
        table = Table(tmp_path / "table", "table", schema_of(record))
        with table.writing(cycle.ctx.settings, cycle.ctx.engine, create=True) as update:
            staging = Staging(update.sql.scratch_path(), record)
            for row in rows:
                staging.add(row)
            update.upsert(staging.finish())
        return table.snapshot()

    old = [Old(f"http://h{n:03}.test/", n) for n in range(100)]
    before, after = put(Old, old), put(New, [FULL])
    assert len(set(before.parts) & set(after.parts)) == len(before.parts) - 1 > 1
    with open_sql(256) as sql:
        found = list(sql.records(New, after.scan(), "url"))
    assert found == [FULL, *(New(row.url, n=row.n) for row in old)]
