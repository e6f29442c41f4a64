"""`check` names each kind of damage, and after `-restore` the crawl heals."""

import json
import os
import shutil
from contextlib import closing

import pytest

from nutchpy.errors import InputError, StorageError
from nutchpy.jobs.crawl import Plan, crawl
from nutchpy.jobs.exchange.export.run import export
from nutchpy.jobs.maintenance.check import check
from nutchpy.jobs.maintenance.restore import restore
from nutchpy.storage.segment import list_segments
from tests.support.api import Crawl
from tests.support.killing import assert_reruns_agree, was_killed
from tests.support.state import crawl_state, files_of
from tests.support.web import Site, links, page


@pytest.fixture(scope="module")
def original(tmp_path_factory, shared_engine):
    routes = {f"/{name}": page(name, f"lantern {name}" + links("/")) for name in "ab"}
    routes["/"] = page("Home", "lantern" + links("/a", "/b", "/dead"))
    folder = tmp_path_factory.mktemp("check")
    with closing(Site("127.0.5.1", routes)) as site, closing(Crawl(folder, shared_engine)) as cycle:
        crawl(cycle.ctx, cycle.folder.path, [site.url()], Plan(scope="host"))
        export(cycle.ctx, cycle.folder.path, folder / "pages.jsonl")
        yield cycle.folder.path


@pytest.fixture
def folder(original, cycle):
    return shutil.copytree(original, cycle.folder.path, symlinks=True)


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0xFF
    path.write_bytes(data)


def cut(path):
    path.write_bytes(path.read_bytes()[:20])


def remove(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink()


def essentials(folder):
    """Less the statuses and scores: fetching a page again may change those."""
    state = crawl_state(folder)
    return [row[0] for row in state["crawldb"]], state["linkdb"], sorted(state["index"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "harm", "fault"),
    [
        ("crawldb/current/*.parquet", flip, "wrong checksum"),
        ("crawldb/old/*.parquet", remove, "missing"),
        ("crawldb/manifest.json", cut, "not a readable manifest"),
        ("crawldb/manifest.json", remove, "missing"),
        ("crawldb", remove, "missing"),
        ("linkdb/current/*.parquet", cut, "20 bytes in place of"),
        ("linkdb/sources/manifest.json", cut, "not a readable manifest"),
        ("segments/*/content/*", flip, "wrong checksum"),
        ("segments/*/parse_data/*", remove, "missing"),
        ("segments/*/crawl_generate/*", cut, "20 bytes in place of"),
        ("segments/*/manifest.json", cut, "damaged"),
        ("segments/*/scope.json", cut, "damaged"),
        ("segments/*", remove, "lacks the stored copy of 2 live pages"),
        ("index/*.seg", cut, "index"),
        ("index/index.json", remove, "missing"),
        ("run.json", cut, "damaged"),
        ("exported/pages.parquet", cut, "damaged"),
    ],
)
def test_damage_is_named_and_mended(cycle, run, original, folder, pattern, harm, fault):
    path = max(folder.glob(pattern)).resolve()
    harm(path)
    before = files_of(folder)
    first = check(cycle.ctx, folder).damage[0].faults[0]
    assert fault in first
    assert first.startswith(str(path.parent if path.suffix == ".seg" else path))
    assert files_of(folder) == before
    assert list(restore(cycle.ctx, folder))
    assert check(cycle.ctx, folder).damage == []
    run()
    assert essentials(folder) == essentials(original)


def test_a_crawldb_with_no_sound_version_is_rebuilt(cycle, run, original, folder):
    for path in folder.glob("crawldb/v*/*.parquet"):
        flip(path)
    assert "rebuilt from the segments" in " ".join(restore(cycle.ctx, folder))
    assert run()["fetch"] == {}
    assert essentials(folder) == essentials(original)
    assert len(list(folder.glob("damaged/*/crawldb/v*/*.parquet"))) == 2


def test_a_damaged_pending_segment_is_fetched_again(cycle, run, original, folder):
    cycle.days_ahead = 31
    flip(next(cycle.fetched().glob("crawl_fetch/*")))
    assert "still to be applied" in list(restore(cycle.ctx, folder))[-1]
    assert run()["fetch"]["success"] == 3
    assert essentials(folder) == essentials(original)


def test_a_damaged_list_of_merged_segments_is_named(cycle, folder):
    path = max(folder.glob("segments/*")) / "merged.json"
    path.write_text("{")
    assert check(cycle.ctx, folder).damage[0].faults == [f"{path}: damaged"]


def test_a_rollback_undoes_the_last_step_once(cycle, folder):
    before = cycle.records()
    cycle.inject("http://127.0.5.1:1/mistake")
    assert "previous version" in " ".join(restore(cycle.ctx, folder, roll_back=True))
    assert cycle.records() == before
    with pytest.raises(InputError, match="no sound previous version"):
        list(restore(cycle.ctx, folder, roll_back=True))


def test_a_newer_format_is_not_taken_for_damage(cycle, folder):
    path = folder / "crawldb/manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    before = files_of(folder)
    with pytest.raises(StorageError, match="upgrade nutchpy"):
        list(restore(cycle.ctx, folder))
    assert files_of(folder) == before


def test_the_command(nutchpy, folder):
    assert "crawl is sound" in nutchpy("check", "-dir", "crawl").stdout
    path = next(folder.glob("crawldb/current/*.parquet"))
    cut(path)
    assert "nutchpy check" in nutchpy("status", status=255).stderr
    failed = nutchpy("check", "-quiet", status=255)
    assert path.name in failed.stderr and "-restore" in failed.stderr
    assert "returned to the previous version" in nutchpy("check", "-restore").stdout
    nutchpy.write("other/notes.txt", "mine")
    assert "not a crawl" in nutchpy("check", "-dir", "other", "-restore", status=255).stderr


def test_a_segment_file_with_a_changed_key_is_damage(cycle, folder):
    path = max(folder.glob("segments/*/scope.json"))
    path.write_text(path.read_text().replace("roots", "boots"))
    assert check(cycle.ctx, folder).damage[0].path == path.parent
    list(restore(cycle.ctx, folder))
    assert check(cycle.ctx, folder).damage == []


def test_an_index_whose_library_is_missing_is_not_damage(nutchpy, folder):
    path = folder / "index/index.json"
    path.write_text(path.read_text().replace("whoosh", "tantivy"))
    nutchpy.write("absent/tantivy.py", "raise ModuleNotFoundError(name='tantivy')")
    paths = [str(nutchpy.folder / "absent"), *filter(None, [nutchpy.env.get("PYTHONPATH")])]
    nutchpy.env["PYTHONPATH"] = ":".join(paths)
    assert "pip install" in nutchpy("check", "-restore", status=255, process=True).stderr
    assert path.exists()


@pytest.mark.skipif(os.geteuid() == 0, reason="root may read any file")
@pytest.mark.parametrize("pattern", ["index/*.seg", "segments/*/content/*"])
def test_a_forbidden_file_is_not_damage(cycle, folder, pattern):
    max(folder.glob(pattern)).chmod(0)
    with pytest.raises(InputError, match="permission denied"):
        list(restore(cycle.ctx, folder))
    assert not (folder / "damaged").exists()


def test_a_damaged_shard_gives_way_to_an_index(cycle, original, folder):
    (folder / "indexes").mkdir()
    shard = (folder / "index").rename(folder / "indexes/part-00000")
    (shard / "index.done").touch()
    cut(next(shard.glob("*.seg")))
    list(restore(cycle.ctx, folder))
    assert essentials(folder) == essentials(original)


def ruin(folder, pattern):
    for path in folder.glob(pattern):
        cut(path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "moment"),
    [
        ("index/*.seg", "*/crawl/index/*"),
        ("linkdb/current/*.parquet", "*/linkdb/sources/manifest.json"),
        ("crawldb/v*/*.parquet", "*/crawldb/manifest.previous.json"),
    ],
)
def test_a_killed_restore_is_reported_and_finished(nutchpy, original, folder, pattern, moment):
    ruin(folder, pattern)
    assert was_killed(nutchpy, moment, "check", "-restore")
    assert "a restore has not finished" in nutchpy("check", status=255).stderr
    assert "is sound" in nutchpy("check", "-restore").stdout
    assert essentials(folder) == essentials(original)
    assert len(list(folder.glob(f"damaged/*/{pattern}"))) == len(list(original.glob(pattern)))


def restored(cycle):
    folder = cycle.folder.path
    segments = [(s.name, s.state()) for s in list_segments(cycle.folder.segments)]
    return crawl_state(folder), segments, check(cycle.ctx, folder).damage


@pytest.mark.slow
@pytest.mark.parametrize(
    "pattern",
    [
        "index/*.seg",
        "linkdb/current/*.parquet",
        "crawldb/current/*.parquet",
        "crawldb/v*/*.parquet",
        "segments/*/content/*",
    ],
)
def test_restore_killed_at_every_commit(nutchpy, cycle, folder, pattern):
    ruin(folder, pattern)
    assert_reruns_agree(nutchpy, folder, ("check", "-restore"), lambda: restored(cycle))


@pytest.mark.slow
def test_a_killed_rebuild_keeps_the_sound_parts(nutchpy, cycle, folder):
    """These URLs are in no segment, so only the damaged crawldb knows them."""
    cycle.configure({"storage.part.rows": 4})
    cycle.inject(*(f"http://127.0.5.1:1/{number}" for number in range(20)))
    cut(min(folder.glob("crawldb/current/*.parquet"), key=lambda path: path.stat().st_size))
    ruin(folder, "crawldb/manifest.previous.json")
    assert_reruns_agree(nutchpy, folder, ("check", "-restore"), lambda: restored(cycle))
    assert len(cycle.records()) > 10


@pytest.mark.slow
def test_rollback_killed_at_every_commit(nutchpy, cycle, folder):
    cycle.inject("http://127.0.5.1:1/mistake")
    assert_reruns_agree(nutchpy, folder, ("check", "-rollback"), lambda: restored(cycle))


@pytest.mark.parametrize(("name", "files"), [("index", "*.seg"), ("crawldb", "manifest*.json")])
def test_what_a_relative_link_points_to_is_made_again(cycle, folder, name, files):
    before = essentials(folder)
    (folder / name).rename(folder.parent / "store")
    (folder / name).symlink_to("../store")
    for path in (folder / name).glob(files):
        cut(path)
    list(restore(cycle.ctx, folder))
    assert check(cycle.ctx, folder).damage == []
    assert essentials(folder) == before


def test_a_crawldb_that_was_begun_after_a_killed_restore_gets_the_salvaged_urls(cycle, folder):
    cycle.inject("http://127.0.5.2:1/only-in-the-crawldb")
    before = set(cycle.records())
    (folder / ".restoring").mkdir()
    (folder / "crawldb").rename(folder / ".restoring/crawldb")
    cycle.inject("http://127.0.5.2:1/new")
    list(restore(cycle.ctx, folder))
    assert set(cycle.records()) == {*before, "http://127.0.5.2:1/new"}


def test_an_index_from_a_later_release_is_not_damage(cycle, folder):
    marker = folder / "index/index.json"
    marker.write_text(json.dumps(json.loads(marker.read_text()) | {"layout": 999}))
    with pytest.raises(StorageError, match="upgrade nutchpy"):
        check(cycle.ctx, folder)


@pytest.mark.parametrize("pattern", ["index/*.seg", "segments/*/manifest.json"])
def test_a_semicolon_in_a_path_cuts_no_message_short(cycle, folder, pattern):
    odd = folder.rename(folder.with_name("a; b"))
    cut(min(odd.glob(pattern)))
    assert str(odd) in check(cycle.ctx, odd).damage[0].faults[0]
