"""A limit on file size makes writes fail as a full disk does, and needs no privileges."""

import random
import resource
import shutil

import pytest

from tests.support.state import crawl_state
from tests.support.web import links, page


def run_with_limit(nutchpy, size, *args):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    with nutchpy.start(*args, preexec_fn=limit) as process:
        _, errors = process.communicate()
    assert process.returncode == 255, errors
    assert "Traceback" not in errors
    assert "too large" in errors.splitlines()[-1].lower()


@pytest.mark.slow
def test_a_crawl_that_cannot_write_says_so_and_goes_on_later(nutchpy, serve):
    words = random.Random(1).randbytes(40_000).hex(" ", 4)
    site = serve({"/": page("Home", links("/big")), "/big": page("Big", words + links("/new"))})
    nutchpy.seed(site.url())
    first, crawl = nutchpy.folder / "first", nutchpy.folder / "crawl"
    nutchpy("crawl", "urls", "-dir", first, "-depth", 1)
    shutil.copytree(first, nutchpy.folder / "roomy", symlinks=True)
    nutchpy("crawl", "urls", "-dir", "roomy", "-depth", 1)
    before, after = crawl_state(first), crawl_state(nutchpy.folder / "roomy")
    command = ("crawl", "urls", "-dir", "crawl", "-depth", 1)
    for size in (100, 3_000, 30_000):
        shutil.copytree(first, crawl, symlinks=True)
        run_with_limit(nutchpy, size, *command)
        assert crawl_state(crawl) == before, size
        nutchpy(*command)
        assert crawl_state(crawl) == after, size
        shutil.rmtree(crawl)
