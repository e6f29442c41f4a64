"""A big round on the least memory that may be set."""

import random

import pytest
from more_itertools import chunked

from nutchpy.jobs.generate import Selection, generate
from nutchpy.jobs.inject import inject
from nutchpy.jobs.updatedb import updatedb
from nutchpy.model.datum import FetchRecord
from nutchpy.model.parsed import ParseRecord
from nutchpy.model.status import Status
from nutchpy.storage.chunks import new_chunk_name, write_chunk
from nutchpy.storage.records import read_records
from nutchpy.storage.schemas import Url
from nutchpy.storage.segment import FETCH, GENERATE, PARSE, Segment

KNOWN, FETCHED = 250_000, 60_000


def url_of(number):
    return f"https://www.site{number % 9973}.example/section{number % 97}/article-{number}.html"


@pytest.mark.slow
def test_a_part_that_nearly_doubles_is_rewritten_within_the_budget(context, crawldb, tmp_path):
    ctx, rng, linked = context({"engine.memory.mb": 512}), random.Random(1), set()
    (seeds := tmp_path / "seeds.txt").write_text("\n".join(map(url_of, range(KNOWN))))
    inject(ctx, crawldb, [str(seeds)])
    (path,) = generate(ctx, crawldb, tmp_path / "segments", Selection(top_n=FETCHED)).segments
    segment, now = Segment(path), ctx.now()
    for rows in chunked(read_records(segment.files(GENERATE)[0], Url), 10_000):
        fetched = [FetchRecord(row.url, Status.FETCH_SUCCESS, now) for row in rows]
        parsed = [ParseRecord(r.url, now, rng.randbytes(16).hex(), r.url[-20:]) for r in rows]
        for page in parsed:
            page.link_urls = [url_of(rng.randrange(KNOWN, 80 * KNOWN)) for _ in range(3)]
            page.link_scores = [0.3] * 3
            linked.update(page.link_urls)
        with segment.editing() as state:
            state.chunks.append(
                write_chunk(path, new_chunk_name(), {FETCH: fetched, PARSE: parsed})
            )
    assert updatedb(ctx, crawldb, [path]) == {"db_fetched": FETCHED, "new_urls": len(linked)}
