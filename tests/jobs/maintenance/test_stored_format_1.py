"""The tools work on a crawl whose files lack the columns that were added later."""

import shutil
import tarfile
from pathlib import Path

import pytest

from nutchpy.jobs.maintenance.check import check
from nutchpy.jobs.maintenance.mergedb import mergedb
from nutchpy.jobs.maintenance.mergesegs import mergesegs
from nutchpy.jobs.maintenance.prune import prune
from nutchpy.jobs.maintenance.restore import restore
from nutchpy.storage.segment import TEXT, list_segments, scan_part
from nutchpy.storage.sql import open_sql
from tests.support.state import crawl_state


@pytest.fixture
def folder(cycle, tmp_path):
    with tarfile.open(Path(__file__).parents[2] / "storage/data/format-1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="tar")
    return cycle.folder


def texts(segments):
    with open_sql(256) as sql:
        rows = sql.all(f"SELECT url, text FROM {scan_part(TEXT, list_segments(segments))}")
    assert rows
    return sorted(rows)


@pytest.mark.parametrize("slice_urls", [None, 2])
def test_segments_merge(cycle, folder, tmp_path, slice_urls):
    segments = list(folder.segments.iterdir())
    mergesegs(cycle.ctx, tmp_path / "merged", segments, slice_urls=slice_urls)
    assert texts(tmp_path / "merged") == texts(folder.segments)


def test_segments_are_pruned(cycle, folder):
    before = texts(folder.segments), crawl_state(folder.path)
    # Spare copies give `prune` a reason to start.
    mergesegs(cycle.ctx, folder.segments, list(folder.segments.iterdir()))
    assert prune(cycle.ctx, folder.path).gathered
    assert (texts(folder.segments), crawl_state(folder.path)) == before
    assert check(cycle.ctx, folder.path).damage == []


def test_a_crawldb_merges_with_a_new_one(cycle, folder, make_crawldb):
    before = cycle.records()
    mergedb(cycle.ctx, folder.crawldb, [folder.crawldb, make_crawldb("new", *before.values())])
    assert cycle.records() == before


def test_a_lost_crawldb_is_rebuilt(cycle, folder):
    before = cycle.statuses()
    shutil.rmtree(folder.crawldb)
    list(restore(cycle.ctx, folder.path))
    assert cycle.statuses() == before
