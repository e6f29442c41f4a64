import json
import random
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nutchpy.config.settings import Settings
from nutchpy.engine.local import LocalEngine
from nutchpy.errors import InputError, LockedError, StorageError
from nutchpy.storage.sql import open_sql, sql_in
from nutchpy.storage.sqltext import quote, subquery
from nutchpy.storage.table import Table

SCHEMA = pa.schema({"url": pa.string(), "n": pa.int32()})


def writing(table, part_rows=10):
    return table.writing(Settings.of({"storage.part.rows": part_rows}), LocalEngine(2), create=True)


def rows_sql(rows):
    values = ", ".join(f"({quote(url)}, {n})" for url, n in rows.items())
    return subquery(f"FROM (VALUES {values}) t(url, n)")


def put(table, rows):
    with writing(table) as update:
        update.upsert(rows_sql(rows))


def contents(snapshot):
    with open_sql(256) as sql:
        return sorted(sql.all(f"SELECT url, n FROM {snapshot.scan()}"))


@pytest.fixture
def table(tmp_path):
    return Table(tmp_path / "it's [odd] a=b" / "db", "test", SCHEMA)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_table_behaves_as_a_dict_while_its_parts_split(table, seed):
    rng = random.Random(seed)
    hosts = ["huge.test"] * 8 + [f"h{n}.test:80" for n in range(12)] + ["[::1]", "u@ü.test"]
    model = {}
    for step in range(6):
        rows = {f"http://{rng.choice(hosts)}/{rng.randrange(90)}'": step for _ in range(60)}
        doomed = dict.fromkeys(rng.sample(sorted(model | rows), 15), 0)
        with writing(table) as update:
            update.upsert(rows_sql(rows))
            update.delete(rows_sql(doomed))
        model = {url: n for url, n in (model | rows).items() if url not in doomed}
        assert contents(table.snapshot()) == sorted(model.items())
    snapshot = table.snapshot()
    assert len(snapshot.parts) > 5
    assert max(part.file.rows for part in snapshot.parts) <= 20
    for path in snapshot.files:
        urls = pq.ParquetFile(path).read()["url"].to_pylist()
        assert urls == sorted(urls)
    with open_sql(256) as sql:
        for url, n in model.items():
            assert sql.all(f"SELECT n FROM {snapshot.rows_of(url)}") == [(n,)]


def test_only_the_touched_part_is_rewritten(table):
    put(table, {f"http://h{n}.test/": 0 for n in range(100)})
    before = {path.stat().st_ino for path in table.snapshot().files}
    with writing(table) as update:
        update.update(rows_sql({"http://h7.test/": 1, "http://h7.test/absent": 1}), "n")
    after = {path.stat().st_ino for path in table.snapshot().files}
    assert len(after - before) == 1
    assert [row for row in contents(table.snapshot()) if row[1]] == [("http://h7.test/", 1)]


def test_a_failed_block_changes_nothing(table, tmp_path):
    def fail():
        with pytest.raises(ZeroDivisionError), writing(table) as update:
            update.upsert(rows_sql({"http://a.test/": 2}))
            raise ZeroDivisionError

    fail()
    assert list(tmp_path.iterdir()) == []
    put(table, {"http://a.test/": 1})
    fail()
    assert contents(table.snapshot()) == [("http://a.test/", 1)]


def test_the_previous_version_is_kept_and_a_copy_opens(table, tmp_path):
    for n in range(3):
        put(table, {"http://a.test/": n})
    assert sorted(path.name for path in table.path.glob("v*")) == ["v000002", "v000003"]
    moved = Table(shutil.copytree(table.path, tmp_path / "copy"), "test", SCHEMA)
    put(moved, {"http://b.test/": 5})
    assert pq.read_table(moved.path / "current")["n"].to_pylist() == [2, 5]
    table.restore_previous()
    assert contents(table.snapshot()) == [("http://a.test/", 1)]


def test_a_slow_reader_starts_again_on_the_new_version(table):
    put(table, {"http://a.test/": 0})

    def slow(snapshot):
        if snapshot.version == 1:
            put(table, {"http://a.test/": 1})
            put(table, {"http://a.test/": 2})
        return contents(snapshot)

    assert table.read(slow) == [("http://a.test/", 2)]


def test_a_second_writer_is_told_who_the_first_is(table):
    with writing(table), pytest.raises(LockedError, match=r"in use by process \d+"):
        put(table, {"http://a.test/": 0})


def test_a_newer_format_is_refused_by_name(table):
    put(table, {"http://a.test/": 0})
    manifest = table.path / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(StorageError, match="format 99"):
        table.require()


def test_a_folder_of_other_files_is_not_taken_over(table):
    table.path.mkdir(parents=True)
    (table.path / "notes.txt").touch()
    with pytest.raises(InputError, match="not an empty folder"):
        put(table, {"http://a.test/": 0})
    assert [path.name for path in table.path.iterdir()] == ["notes.txt"]


def test_sessions_can_spill_one_after_another_to_a_folder_that_is_made_anew(tmp_path):
    work = tmp_path / "work"
    for _ in range(3):
        work.mkdir()
        with sql_in(work, 20) as sql:
            assert sql.store("SELECT hash(n) FROM range(4_000_000) t(n)").rows == 4_000_000
            assert any((work / "spill").iterdir())
        shutil.rmtree(work)
