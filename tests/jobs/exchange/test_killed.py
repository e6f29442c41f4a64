"""A command that is killed and run again leaves what an undisturbed run does."""

import itertools
import re
import shutil
import signal
import subprocess
import sys

import pytest

from nutchpy.jobs import readdb
from nutchpy.jobs.exchange.archives.warc import WarcOptions, export_warc
from tests.support.state import crawl_state

# Dies at the Nth moment, counting one just before and one just after each rename.
DYING = """
import itertools, os, signal, sys
from nutchpy.cli.main import main

fatal, moments = int(sys.argv.pop(1)), itertools.count(1)
target = sys.argv.pop(1)

def dying(rename):
    def pause(new):
        if target in str(new) and next(moments) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    def run(old, new, **options):
        pause(new)
        rename(old, new, **options)
        pause(new)

    return run

os.rename, os.replace = dying(os.rename), dying(os.replace)
main()
"""
BODIES = "-segment {crawl}/segments -outputDir out"
# Each command, and a part of the path to which it first publishes something.
COMMANDS = {
    "import": ("import -dir out {inputs}/dump {inputs}/warc", "out/segments/"),
    "export jsonl": ("export -dir {crawl} out/pages.jsonl", "pages.jsonl"),
    "export markdown": ("export -dir {crawl} -format markdown out", ".md"),
    "commoncrawldump tar": (f"commoncrawldump {BODIES} -gzip", ".tar.gz"),
    "commoncrawldump warc": (f"commoncrawldump {BODIES} -warc -warcSize 1500", ".warc"),
}


@pytest.fixture(scope="module")
def folders(crawled, tmp_path_factory):
    inputs, cycle = tmp_path_factory.mktemp("inputs"), crawled.cycle
    readdb.dump(cycle.ctx, cycle.folder.crawldb, inputs / "dump", "json")
    export_warc(cycle.ctx, crawled.segments, inputs / "warc", WarcOptions())
    return {"crawl": cycle.folder.path, "inputs": inputs}


def was_killed(nutchpy, moment, args, target=""):
    command = [sys.executable, "-P", "-c", DYING, str(moment), target, *args]
    done = subprocess.run(command, cwd=nutchpy.folder, env=nutchpy.env, capture_output=True)
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    return done.returncode != 0


def run_and_clear(nutchpy, args):
    """What the command leaves in `out`, less the times in its names."""
    nutchpy(*args)
    out = nutchpy.folder / "out"
    if args[0] == "import":
        nutchpy("updatedb", "out/crawldb", "-dir", "out/segments")
        left = [len(nutchpy.segments("out")), crawl_state(out, indexed=False)]
    else:
        left = sorted(
            (re.sub(r"^\d{14}", "", path.name), path.name.endswith(".gz") or path.stat().st_size)
            for path in out.rglob("*")
        )
    shutil.rmtree(out)
    return left


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
def test_killed_just_after_it_first_publishes(nutchpy, folders, name):
    line, target = COMMANDS[name]
    args = line.format(**folders).split()
    expected = run_and_clear(nutchpy, args)
    assert was_killed(nutchpy, 2, args, target)
    assert run_and_clear(nutchpy, args) == expected


def test_warc_killed_before_it_publishes_leaves_no_draft_after_a_rerun(nutchpy, folders):
    args = ["warc", "out/archive", "-dir", f"{folders['crawl']}/segments"]
    expected = run_and_clear(nutchpy, args)
    assert was_killed(nutchpy, 1, args)
    assert run_and_clear(nutchpy, args) == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
def test_killed_before_and_after_every_rename(nutchpy, folders, name):
    args = COMMANDS[name][0].format(**folders).split()
    expected = run_and_clear(nutchpy, args)
    for moment in itertools.count(1):
        if not was_killed(nutchpy, moment, args):
            break
        assert run_and_clear(nutchpy, args) == expected, f"killed at moment {moment}"
    assert moment > 2
