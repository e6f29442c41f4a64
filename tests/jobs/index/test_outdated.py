"""An index from an older nutchpy still answers, and its next writer rebuilds it."""

import itertools
import random
import shutil
import signal
import subprocess
import sys

import pytest

from nutchpy.jobs.index.shards import dedup_indexes, merge
from nutchpy.jobs.index.step import clean, index, sync_index
from nutchpy.search.folder import IndexFolder
from nutchpy.search.searcher import Searcher
from tests.support.web import Reply, page

# Writes a folder's documents again as an older nutchpy might have: it knows no title, language or
# whole names, in its schema or in its documents, and it does not stem.
OLDER_NUTCHPY = """
import sys
from pathlib import Path
from nutchpy.search import fields

UNKNOWN = ("title", "lang", fields.TITLE_NAME, fields.LINK_NAME)
fields.LAYOUT -= 1
for name in ("TEXT_FIELDS", "PHRASE_FIELDS", "KEYWORD_FIELDS"):
    setattr(fields, name, tuple(f for f in getattr(fields, name) if f not in UNKNOWN))
todays_analyse, unstemmed = fields.analyse, fields.analyzer("none")
fields.analyzer = lambda name: unstemmed

def analyse(document):
    analysed = todays_analyse(document)
    analysed.keywords = {n: terms for n, terms in analysed.keywords.items() if n not in UNKNOWN}
    return analysed

fields.analyse = analyse
from nutchpy.search.folder import IndexFolder, LockedIndex, backend

kind, path = sys.argv[1], Path(sys.argv[2])
reader = backend(kind).open_reader(path)
documents = [reader.document(reader.find(url)) for url, _ in reader.versions()]
for document in documents:
    document.fields = {n: values for n, values in document.fields.items() if n not in UNKNOWN}
index = LockedIndex(IndexFolder(path), kind)
index.work.mkdir()
backend(kind).replace(path, backend(kind).build(index.work, documents))
index._write_marker(sys.modules[LockedIndex.__module__].Marker(kind, fields.LAYOUT))
"""
BROKEN_FILTER = """
class Plugin:
    def __init__(self, settings):
        pass

    def filter(self, document, source):
        if document.id.endswith("/a"):
            raise ValueError("broken")
        return None if document.id.endswith("/b") else document
"""
EITHER = pytest.mark.parametrize("kind", ["whoosh"])


def make_outdated(folder):
    command = [sys.executable, "-c", OLDER_NUTCHPY, IndexFolder(folder).kind(), folder]
    subprocess.run(command, check=True)


def state(project, folder=None):
    """The pages that are there, those that have today's terms, and those with today's fields."""
    return [project.found(query, folder) for query in ("kernel", "roast", "title:nut")]


@pytest.fixture
def old(project):
    for name, nut in {"a": "walnut", "b": "pecan", "c": "almond"}.items():
        link = '<a href="/b">buttery</a>' if name == "a" else ""
        project.routes[f"/{name}"] = page(
            "Nut", f"{nut} kernel roasted {link}", headers={"ETag": '"1"'}
        )
    project.crawl()
    make_outdated(project.path / "index")
    return project


@pytest.mark.slow
def test_it_answers_until_a_crawl_rebuilds_it(old, kind):
    folder = IndexFolder(old.path / "index")
    assert state(old) == ["a b c", "", ""]
    searcher = Searcher(old.path)
    results = searcher.search("walnut kernel -lang:de -title:x", explain_hits=True, hits_per_site=2)
    assert results.total == 1 and results.hits[0].explanation
    assert (old.found("lang:en"), searcher.terms("lang"), folder.damage()) == ("", {}, [])
    assert "Documents:\t3\n" in old.shell("readindex", folder.path).stdout

    notes, requests = old.shell.write("crawl/index/notes.txt", "mine"), len(old.site.hits)
    said = old.shell("crawl", "-dir", "crawl").stderr
    assert "rebuilding it from the segments" in said
    assert state(old) == ["a b c"] * 3
    assert (folder.kind(), folder.damage(), old.found("anchor:buttery")) == (kind, [], "b")
    assert len(old.site.hits) == requests and notes.exists()
    assert searcher.search("kernel").total == 3
    assert searcher.refresh() and searcher.search("roast").total == 3
    assert old.run(sync_index, old.path) == {}


@pytest.mark.slow
def test_a_rebuild_that_is_shared_with_a_running_worker_holds_each_page_once(project, context):
    rng = random.Random(1)
    for name in "abcd":
        project.routes[f"/{name}"] = page("Nut", f"kernel {rng.randbytes(10_000).hex(' ', 4)}")
    project.crawl()
    folder = IndexFolder(project.path / "index")
    before = sorted(folder.reader().versions())
    make_outdated(folder.path)
    ctx = context({"engine.workers": 2})
    ctx.engine.warm_up()
    counts = sync_index(ctx, project.path)
    assert sorted(folder.reader().versions()) == before
    assert +counts == {"rebuilt_from_segments_total": len(before)}


@pytest.mark.slow
@EITHER
def test_pages_that_the_command_was_not_given_are_rebuilt_too(old):
    old.routes |= {"/c": page("Nut", "cashew kernel roasted"), "/a": Reply(500), "/b": Reply(500)}
    shutil.rmtree(old.path / "linkdb")
    counts = old.index(old.refetch())
    assert (counts["rebuilt_from_segments_total"], counts["indexed_total"]) == (2, 1)
    assert state(old) == ["a b c"] * 3
    assert (old.found("cashew"), old.found("anchor:buttery")) == ("c", "b")


@pytest.mark.slow
def test_pages_whose_segment_is_gone_stay_and_are_counted(old):
    old.routes |= {"/c": page("Nut", "cashew kernel roasted"), "/a": Reply(500), "/b": Reply(500)}
    first = old.segments()[0]
    old.refetch()
    shutil.rmtree(first)
    said = old.shell("index", old.db, "-dir", "crawl/segments").stderr
    assert "3 pages could not be made again from the segments" in said
    assert state(old) == ["a b c", "a b c", "c"]
    assert old.run(sync_index, old.path) == {}


@EITHER
def test_pages_that_an_index_filter_drops_or_fails_on_stay(old):
    old.shell.write("plugins/index-broken.py", BROKEN_FILTER)
    old.use("index-broken", **{"plugin.folders": old.shell.folder / "plugins"})
    counts = old.run(clean, old.db)
    assert counts == {"rebuilt_from_segments_total": 1, "rebuilt_from_index_total": 2}
    assert state(old) == ["a b c", "a b c", "c"]


@pytest.mark.slow
@EITHER
def test_a_writer_without_a_crawldb_leaves_the_new_fields_to_the_next(old):
    old.routes |= {"/c": page("Nut", "cashew kernel roasted"), "/a": Reply(500), "/b": Reply(500)}
    old.run(index, None, [old.refetch()])
    assert state(old) == ["a b c", "a b c", "c"]
    assert old.run(sync_index, old.path)["rebuilt_from_segments_total"] == 3
    assert state(old) == ["a b c"] * 3


@EITHER
def test_rebuilding_and_switching_tantivy_on_at_once(old):
    pytest.importorskip("tantivy")
    old.use("indexer-tantivy")
    old.run(sync_index, old.path)
    assert state(old) == ["a b c"] * 3
    assert not list((old.path / "index").glob("*MAIN*"))


@pytest.mark.slow
def test_shards_of_unlike_layouts_are_searched_and_merged(old):
    older, newer = old.path / "indexes/older", old.path / "indexes/part-00000"
    older.parent.mkdir()
    (old.path / "index").rename(older)
    (older / "index.done").touch()
    old.routes |= {"/c": page("Nut", "cashew kernel roasted"), "/a": Reply(500), "/b": Reply(500)}
    old.run(index, old.db, [old.refetch()], indexes=newer.parent)
    assert state(old) == ["a b c", "c", "c"]
    assert "older nutchpy" in old.shell("merge", "crawl/index", "crawl/indexes").stderr
    assert state(old) == ["a b c", "a b c", "c"]
    old.run(sync_index, old.path)
    assert state(old) == ["a b c"] * 3

    assert old.run(dedup_indexes, [newer.parent]) == {"duplicates": 1}
    old.run(merge, older, [newer])
    assert state(old, older) == ["a b c", "a b c", "c"]


@EITHER
def test_every_writer_refuses_a_newer_layout_and_changes_nothing(project):
    project.crawl()
    folder = project.path / "index"
    marker = '{"format": 1, "kind": "search index", "backend": "whoosh", "layout": 99}'
    project.shell.write("crawl/index/index.json", marker)
    files = set(folder.iterdir())
    for words in ("crawl -dir crawl", "clean crawl/crawldb", "merge merged crawl/index"):
        said = project.shell(*words.split(), status=255).stderr
        assert "index in format 99" in said and "upgrade nutchpy" in said
    assert set(folder.iterdir()) == files and not (project.shell.folder / "merged").exists()


@pytest.mark.slow
def test_a_rebuild_killed_at_each_rename_loses_nothing(old, tmp_path):
    folder, states = old.path / "index", []
    kept = shutil.copytree(folder, tmp_path / "kept")
    for fatal in itertools.count():
        # Moved, not deleted: a thread of Tantivy's may still be making its lock file there.
        folder.rename(tmp_path / f"before-{fatal}")
        shutil.copytree(kept, folder)
        if (status := old.index_until_rename(fatal)) != -signal.SIGKILL:
            break
        states.append(" | ".join(state(old)))
        assert IndexFolder(folder).damage() == []
        old.run(sync_index, old.path)
        assert (state(old), IndexFolder(folder).damage()) == (["a b c"] * 3, [])
        assert not [path for path in folder.iterdir() if path.is_dir()]
    assert (status, set(states)) == (0, {"a b c |  | ", "a b c | a b c | a b c"})
