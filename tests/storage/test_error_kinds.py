"""A failure is named for what it is, whatever words its path has."""

import pytest

from nutchpy.errors import StorageError
from nutchpy.jobs.readdb import lookup, stats
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.sql import open_sql
from nutchpy.storage.sqltext import scan


@pytest.mark.slow
@pytest.mark.parametrize("name", ["workspace", "rewrite", "No space left on device"])
@pytest.mark.parametrize(
    "damage", [b"", b"not parquet at all", b"PAR1" + bytes(99) + b"\x10\0\0\0PAR1"]
)
def test_a_corrupt_file_is_not_a_full_disk(cycle, tmp_path, name, damage):
    cycle.inject("http://127.0.0.1/")
    db = CrawlDb(cycle.folder.crawldb.rename(tmp_path / name))
    db.snapshot().files[0].write_bytes(damage)
    with pytest.raises(StorageError, match="`nutchpy check` names damaged files"):
        stats(cycle.ctx, db.path)
    with pytest.raises(StorageError, match="`nutchpy check` names damaged files"):
        lookup(cycle.ctx, db.path, "http://127.0.0.1/")


def test_a_reader_starts_again_when_commits_remove_its_version(cycle):
    cycle.inject("http://127.0.0.1/0")
    versions = []

    def count(snapshot):
        versions.append(snapshot.version)
        if len(versions) == 1:
            cycle.inject("http://127.0.0.1/1")
            cycle.inject("http://127.0.0.1/2")
        return sql.count(scan(snapshot.files))

    with open_sql(256) as sql:
        assert CrawlDb(cycle.folder.crawldb).read(count) == 3
    assert versions == [1, 3]
