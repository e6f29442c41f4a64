"""From a site to its index, through the real jobs."""

import itertools
import json
import shutil
import signal
import subprocess
import sys

import pytest

from nutchpy.errors import InputError, LockedError
from nutchpy.jobs.index.shards import dedup_indexes, merge
from nutchpy.jobs.index.step import IndexOptions, clean, index, sync_index
from nutchpy.jobs.updatedb import updatedb
from nutchpy.search.folder import IndexFolder
from nutchpy.search.searcher import Searcher
from tests.support.web import Reply, page, redirect

NOINDEX = '<meta name="robots" content="noindex">'
# For what is settled before any back end is asked.
EITHER = pytest.mark.parametrize("kind", ["whoosh"])
# Tantivy writes its files from Rust, where no audit hook sees it, so this watches the calls.
DIE_AT_COMMIT = """
import os, signal, sys, time
from pathlib import Path
from nutchpy.cli.main import main

moment, folder = sys.argv.pop(1), Path("crawl/index")
files = set(folder.glob("[!.]*"))

def before_commit(event, callee):
    '''Whoosh commits by renaming a TOC, and Tantivy in its writer's `commit`.'''
    is_ours = getattr(callee, "__qualname__", "") == "IndexWriter.commit" or (
        callee is os.rename and any(folder.glob(".staging/*.toc"))
    )
    if event == "c_call" and is_ours:
        while set(folder.glob("[!.]*")) <= files:
            time.sleep(0.001)
        return True

def after_commit(event, callee):
    return event == "c_return" and (
        getattr(callee, "__qualname__", "") == "IndexWriter.commit"
        or (callee is os.rename and set(folder.glob("*.toc")) - files)
    )

def watch(frame, event, callee):
    if (before_commit if moment == "before" else after_commit)(event, callee):
        os.kill(os.getpid(), signal.SIGKILL)

def start_watching(event, args):
    if event == "open" and "crawl/index/.work" in str(args[0]):
        sys.setprofile(watch)

sys.addaudithook(start_watching)
main()
"""
LOG_WRITER = """
from nutchpy.model.document import Refusal

class Plugin:
    batch_size = 2

    def __init__(self, settings):
        self.path = settings.raw("log.path")

    def open(self, params):
        self.file = open(self.path, "a")
        return self.path

    def write(self, documents):
        for document in documents:
            if "poison" in document.first("content"):
                yield Refusal(document.id, "poisoned")
            else:
                print("add", document.id.rpartition("/")[2], file=self.file)

    def delete(self, ids):
        for url in ids:
            print("delete", url.rpartition("/")[2], file=self.file)
        return []

    def commit(self):
        print("commit", file=self.file)

    def close(self):
        self.file.close()
"""


@pytest.mark.slow
def test_a_recrawl_changes_only_what_changed(project, kind):
    project.routes |= {"/d": page("Nut", "hazel"), "/e": page("Nut", "hidden", NOINDEX)}
    assert project.crawl() == {"indexed_total": 4, "skipped_robots_noindex_total": 1}
    folder = IndexFolder(project.path / "index")
    stamp = folder.stamp()
    assert "indexed_total" not in project.crawl()
    assert (folder.kind(), folder.stamp()) == (kind, stamp)

    project.routes |= {
        "/a": Reply(404),
        "/b": redirect(301, "/b2"),
        "/b2": page("Nut", "pecan"),
        "/c": page("Nut", "cashew"),
        "/d": page("Nut", "hazel", NOINDEX),
    }
    counts = project.crawl()
    assert (counts["indexed_total"], counts["deleted_gone_total"]) == (2, 1)
    assert project.found("nut") == "b2 c"
    assert (project.found("cashew"), project.found("almond OR walnut")) == ("c", "")


@pytest.mark.slow
@EITHER
def test_gone_pages_leave_only_on_request(project):
    project.crawl()
    project.routes |= {"/a": Reply(404), "/b": page("Nut", "pecan", NOINDEX)}
    segment = project.refetch()
    project.index(segment)
    assert project.found("nut") == "a c"
    assert project.run(clean, project.db) == {"deleted_gone_total": 1}
    project.routes["/c"] = Reply(410)
    project.index(project.refetch(), delete_gone=True)
    assert project.found("nut") == ""


@pytest.mark.slow
def test_only_the_named_segments_are_added_and_never_an_older_copy(project):
    project.crawl(index=False)
    project.routes["/c"] = page("Nut", "cashew")
    project.routes["/a"] = project.routes["/b"] = Reply(500)
    first, second = project.segments()[0], project.refetch()
    project.index(second)
    assert project.found("nut") == "c"
    project.index(first)
    project.run(index, None, [first])
    assert (project.found("nut"), project.found("cashew")) == ("a b c", "c")


@pytest.mark.slow
@pytest.mark.parametrize("with_crawldb", [True, False])
@EITHER
def test_a_segment_that_is_neither_parsed_nor_applied(project, with_crawldb):
    project.crawl()
    project.routes |= {"/a": Reply(404), "/c": page("Nut", "cashew")}
    segment, options = project.refetch(apply=False), IndexOptions(delete_gone=True)
    project.run(index, project.db if with_crawldb else None, [segment], options=options)
    assert (project.found("nut"), project.found("cashew")) == ("b c", "c")
    project.run(updatedb, project.db, [segment])
    assert project.run(sync_index, project.path) == {}


@EITHER
def test_a_duplicate_comes_back_from_an_earlier_segment(project):
    project.routes["/a-copy"] = project.routes["/a"]
    project.crawl()
    (kept,) = project.found("walnut").split()
    (other,) = {"a", "a-copy"} - {kept}
    project.routes |= {f"/{kept}": page("Nut", "brazil"), f"/{other}": Reply(500)}
    project.index(project.refetch(), delete_gone=True)
    assert project.found("walnut") == other


@pytest.mark.slow
def test_the_old_layout_of_shards_dedup_and_merge(project):
    project.routes["/a-copy"] = project.routes["/a"]
    project.crawl(index=False)
    indexes, shell = project.path / "indexes", project.shell
    shell("index", indexes, project.db, project.path / "linkdb", *project.segments())
    assert (indexes / "part-00000/index.done").exists()
    assert project.found("nut") == "a a-copy b c"
    project.routes["/c"] = page("Nut", "cashew")
    later = project.path / "later"
    project.run(index, project.db, [project.refetch()], indexes=later)
    assert project.run(dedup_indexes, [indexes]) == {"duplicates": 1}
    project.run(merge, project.path / "index", [later])
    shell("merge", "crawl/index", "crawl/indexes")
    assert (project.found("nut"), project.found("cashew")) == ("a b c", "c")


@pytest.mark.slow
def test_the_commands_that_read(project):
    project.routes["/a"] = page("Evil \x1b]0;x\x07 nut", "walnut \x9b2J <b>tree</b>")
    project.crawl()
    moved = shutil.move(project.path, project.path.with_name("moved"))
    shell, url = project.shell, project.site.url("/a")
    text = shell("search", "-pecan", "-dir", moved, "nut", "-almond").stdout
    assert text.startswith("Total hits: 1\n") and url in text
    assert "\x1b" not in text and "\x9b" not in text
    assert "**walnut**" in shell("search", "-dir", moved, "-pecan walnut").stdout
    assert "Did you mean: almond" in shell("search", "-dir", moved, "almnod").stdout
    (hit,) = json.loads(shell("search", "-dir", moved, "-format", "JSON", "pecan").stdout)["hits"]
    assert hit.keys() >= {
        "url",
        "title",
        "summary",
        "score",
        "segment",
        "digest",
        "boost",
        "tstamp",
    }
    bean = shell("org.apache.nutch.searcher.NutchBean", "pecan", moved).stdout
    assert bean == f"Total hits: 1\n 0 {hit['segment']}/{hit['url']}\n{hit['summary']}\n"
    assert "Documents:\t3\n" in shell("readindex", moved / "index").stdout
    assert "title:\tNut\n" in shell("readindex", moved / "index", "-url", hit["url"]).stdout
    assert "no such folder" in shell("search", "nut", status=255).stderr


@pytest.mark.slow
@EITHER
def test_other_writers_get_the_same_changes(project, kind):
    log = project.shell.folder / "sent.log"
    project.shell.write("plugins/indexer-log.py", LOG_WRITER)
    folders = project.shell.folder / "plugins"
    project.use(f"indexer-({kind}|log)", **{"plugin.folders": folders, "log.path": log})

    def sent():
        lines = sorted(log.read_text().splitlines())
        log.unlink()
        return lines

    project.routes["/c"] = page("Nut", "poison")
    counts = project.crawl()
    assert (counts["indexer-log.indexed_total"], counts["errors_total"]) == (2, 1)
    assert sent() == ["add a", "add b", "commit"]
    project.routes |= {"/a": Reply(404), "/c": page("Nut", "cashew")}
    project.crawl()
    assert sent() == ["add c", "commit", "delete a"]
    project.crawl()
    assert (sent(), project.found("nut")) == ([], "b c")


@pytest.mark.slow
def test_many_recrawls_keep_the_index_small(project):
    def night(number):
        for n in range(40):
            if number == 0 or (n + number) % 7 == 0:
                words = " ".join(f"word{n}x{number}x{i}" for i in range(60))
                project.routes[f"/{n}"] = page("Nut", words)
        project.crawl(depth=1)
        return sum(path.stat().st_size for path in (project.path / "index").iterdir())

    first = night(0)
    assert max(night(number) for number in range(1, 10)) < 2 * first
    assert len(project.found("nut").split()) == 43


@pytest.mark.slow
def test_switching_tantivy_on_converts_the_index_for_good(project):
    pytest.importorskip("tantivy")
    project.crawl()
    for plugin in ("indexer-tantivy", "indexer-whoosh"):
        project.use(plugin)
        assert project.run(sync_index, project.path) == {}
        assert IndexFolder(project.path / "index").kind() == "tantivy"
        assert project.found("nut") == "a b c"
    assert not list((project.path / "index").glob("*MAIN*"))


def test_a_foreign_folder_or_a_second_writer_changes_nothing(project):
    project.crawl(index=False)
    notes = project.shell.write("crawl/index/notes.txt", "mine")
    with pytest.raises(InputError, match="not a nutchpy index"):
        project.run(sync_index, project.path)
    assert list(notes.parent.iterdir()) == [notes]
    notes.unlink()
    with IndexFolder(notes.parent).writing(), pytest.raises(LockedError):
        project.run(sync_index, project.path)


@EITHER
def test_paths_may_be_strings(project):
    project.crawl(index=False)
    db, segments = str(project.db), [str(path) for path in project.segments()]
    assert project.run(index, db, segments, str(project.path / "linkdb")) == {"indexed_total": 3}
    project.run(index, db, segments, indexes=str(project.path / "indexes"))
    assert project.run(clean, db) == {}
    for folder in ("index", "indexes"):
        assert project.found("nut", str(project.path / folder)) == "a b c"


@pytest.mark.slow
def test_a_first_run_killed_at_each_rename_is_made_good(project):
    project.crawl(index=False)
    folder = project.path / "index"
    for fatal in itertools.count():
        shutil.rmtree(folder, ignore_errors=True)
        status = project.index_until_rename(fatal)
        project.index(*project.segments())
        assert (project.found("nut"), IndexFolder(folder).damage()) == ("a b c", [])
        assert not [path for path in folder.iterdir() if path.is_dir()]
        if status != -signal.SIGKILL:
            break
    assert (status, fatal >= 2) == (0, True)


@pytest.mark.slow
def test_a_later_run_killed_as_it_writes_is_made_good(project):
    project.routes |= {f"/{n}": page("Nut", f"kernel{n} " * 50) for n in range(60)}
    project.crawl(depth=1)
    folder = project.path / "index"
    words = ["index", "crawl/crawldb", "-dir", "crawl/segments"]
    for commit in ("before", "after"):
        files, stamp = set(folder.glob("[!.]*")), IndexFolder(folder).stamp()
        command = [sys.executable, "-c", DIE_AT_COMMIT, commit, *words]
        killed = subprocess.run(command, cwd=project.shell.folder, env=project.shell.env)
        assert killed.returncode == -signal.SIGKILL
        assert set(folder.glob("[!.]*")) - files
        assert (IndexFolder(folder).stamp() == stamp) == (commit == "before")
        assert Searcher(folder).search("nut").total == 63
    project.shell(*words)
    assert Searcher(folder).search("nut").total == 63
    assert IndexFolder(folder).damage() == []
    assert not [path for path in folder.iterdir() if path.is_dir()]
