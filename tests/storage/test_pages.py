import random

import pytest

from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.pages import PARSED, dealt_out, plan_pages
from nutchpy.storage.pending import segments_beside
from nutchpy.storage.sql import open_sql
from tests.support.web import links, page


@pytest.mark.slow
def test_pages_are_dealt_out_once_each_and_evenly(cycle, serve, crawldb):
    rng = random.Random(1)
    sizes = {f"/{n}": size for n, size in enumerate([60_000, 40_000, 15_000, 3_000, 2_000, 10])}
    routes = {path: page(path, rng.randbytes(size).hex()) for path, size in sizes.items()}
    site = serve({"/": page("Home", links(*routes)), **routes})
    cycle.inject(site.url())
    cycle.round()
    cycle.round()

    def read(group):
        pages = [found for batch in group for found in batch.read(with_content=True)]
        assert len(pages) == sum(batch.count for batch in group)
        return {found.datum.url: len(found.content.body) for found in pages}

    with open_sql(256) as sql:
        rows = CrawlDb(crawldb).snapshot().scan().where(PARSED)
        batches, _ = plan_pages(sql, rows, segments_beside(crawldb))
        one, other = map(read, dealt_out(batches, 2))
        assert not one.keys() & other.keys() and one | other == read(batches)
        assert sum(one.values()) == pytest.approx(sum(other.values()), rel=0.05)
        assert dealt_out(batches, 1) == [batches]
        assert dealt_out(batches[:1], 2) == [batches[:1]]  # too little to be worth sharing
        assert dealt_out([], 2) == []
