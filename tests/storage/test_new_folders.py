"""A first run that fails takes away what it wrote, and nothing else."""

import os
import signal

import pytest

from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.run import crawl_lock
from tests.support.state import files_of
from tests.support.web import page


@pytest.mark.slow
@pytest.mark.parametrize(("first", "second"), [("out/a", "out/b"), ("out", "out/b")])
def test_interrupting_a_new_crawl_spares_one_made_meanwhile(nutchpy, serve, first, second):
    site = serve({"/": page("Home", "words")})
    os.mkfifo(nutchpy.folder / "slow-seeds")
    with (
        nutchpy.start("crawl", "slow-seeds", "-dir", first) as process,
        (nutchpy.folder / "slow-seeds").open("w"),
    ):
        while not (nutchpy.folder / first / "crawldb/.work").exists():
            assert process.poll() is None, process.stderr.read()
        nutchpy("crawl", site.url(), "-dir", second)
        before = files_of(nutchpy.folder / second)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert files_of(nutchpy.folder / second) == before
    assert [path.name for path in (nutchpy.folder / "out").glob("[!.]*")] == ["b"]


@pytest.mark.parametrize("command", ["crawl", "import"])
def test_a_refused_first_run_leaves_no_folder(nutchpy, command):
    nutchpy.write("empty.txt", "")
    nutchpy(command, "empty.txt", "-dir", "deep/er/crawl", status=255)
    assert not (nutchpy.folder / "deep").exists()


@pytest.mark.parametrize("theirs", ["out/notes.txt", "out/new/notes.txt"])
@pytest.mark.parametrize("kind", ["crawl", "table"])
def test_files_that_others_put_there_stay(cycle, tmp_path, kind, theirs):
    new, ctx = tmp_path / "out/new", cycle.ctx
    holding = {
        "crawl": lambda: crawl_lock(new, create=True),
        "table": lambda: CrawlDb(new).writing(ctx.settings, ctx.engine, create=True),
    }
    with pytest.raises(KeyboardInterrupt), holding[kind]():
        (tmp_path / theirs).write_text("mine")
        raise KeyboardInterrupt
    assert files_of(tmp_path / "out") == {theirs.removeprefix("out/"): b"mine"}
