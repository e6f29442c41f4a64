import pytest

from nutchpy.jobs.crawl import Plan, crawl
from nutchpy.search.searcher import Searcher


@pytest.fixture
def run(cycle):
    """The `crawl` job on the `cycle` fixture's folder. Returns each step's counts."""

    def run_crawl(*seeds, after_days=0, **plan):
        cycle.days_ahead += after_days
        return crawl(cycle.ctx, cycle.folder.path, seeds, Plan(**plan)).counts

    return run_crawl


@pytest.fixture
def found(cycle):
    """The sorted paths that a search finds."""

    def search(query):
        hits = Searcher(cycle.folder.path).search(query, rows=1000).hits
        return sorted("/" + hit.url.split("/", 3)[3] for hit in hits)

    return search
