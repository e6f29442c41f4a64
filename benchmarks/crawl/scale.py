"""Big crawldbs and big segments, beside what DuckDB alone needs for the same files."""

import random
import shutil
import sys
import time

import duckdb
from measure import LOOPBACK_ONLY, measure, nutchpy, show
from servers import endless_site

from nutchpy.model.datum import CrawlDatum, FetchRecord
from nutchpy.model.parsed import ParseRecord
from nutchpy.model.status import ProtocolStatus, Status
from nutchpy.storage.chunks import new_chunk_name, write_chunk
from nutchpy.storage.records import read_records
from nutchpy.storage.segment import FETCH, GENERATE, PARSE, Segment

HOSTS = 100_000
TOP_N, LINKS_PER_PAGE = 50_000, 20


def url_of(number, one_host=False):
    """About 60 characters. Host sizes follow a power law; the largest has a tenth of the URLs."""
    mixed = number * 2_654_435_761 % 2**32
    host = 0 if one_host else int(HOSTS * (mixed / 2**32) ** 5)
    return (
        f"https://www.site{host}.example/section{mixed % 97}/article-{number}-{mixed % 9973}.html"
    )


def pretend_fetch(segment, size, one_host):
    """Write results for the fetch list, with no server: half of the links are to known URLs."""
    rng, now = random.Random(1), time.time_ns() // 1_000_000
    listed = list(read_records(segment.files(GENERATE)[0], CrawlDatum))
    for start in range(0, len(listed), 2_000):
        fetched, parsed = [], []
        for datum in listed[start : start + 2_000]:
            record = FetchRecord(datum.url, Status.FETCH_SUCCESS, now, interval=datum.interval)
            record.protocol_status, record.http_code = ProtocolStatus.SUCCESS, 200
            page = ParseRecord(datum.url, now, rng.randbytes(16).hex(), rng.randbytes(10).hex())
            page.link_urls = [
                url_of(rng.randrange(2 * size), one_host) for _ in range(LINKS_PER_PAGE)
            ]
            page.link_scores = [datum.score / LINKS_PER_PAGE] * LINKS_PER_PAGE
            fetched.append(record)
            parsed.append(page)
        chunk = write_chunk(segment.path, new_chunk_name(), {FETCH: fetched, PARSE: parsed})
        with segment.editing() as state:
            state.chunks.append(chunk)
            state.finished = [0]


def bare(folder, statement):
    program = "import duckdb, sys; duckdb.execute(sys.argv[1]).fetchall()"
    return measure([sys.executable, "-c", program, statement], folder)


def big_crawldb(folder, size, one_host=False):
    print(f"A crawldb of {size:,} URLs on {'one host' if one_host else f'{HOSTS:,} hosts'}")
    shutil.rmtree(folder / "crawl", ignore_errors=True)
    with (folder / "seeds.txt").open("w") as seeds:
        seeds.writelines(f"{url_of(number, one_host)}\n" for number in range(size))
    db, files = "crawl/crawldb", "'crawl/crawldb/current/*.parquet'"
    injected = nutchpy(folder, "inject", db, "seeds.txt")
    on_disk = sum(path.stat().st_size for path in (folder / db / "current").iterdir())
    show(
        "inject",
        injected,
        f"{size / injected.seconds:,.0f} URLs a second, {on_disk / size:.1f} bytes a URL",
    )
    scan = bare(folder, f"SELECT max(url), max(score), max(fetch_time) FROM {files}")
    rewrite = bare(folder, f"COPY (FROM {files}) TO 'copy.parquet' (COMPRESSION zstd)")
    show("DuckDB scan", scan)
    show("DuckDB rewrite", rewrite)

    def step(label, limit, *words):
        usage = nutchpy(folder, *words)
        name = "scan" if limit is scan else "rewrite"
        show(label, usage, f"{usage.seconds / limit.seconds:.1f} times the {name}")

    step(f"generate -topN {TOP_N}", scan, "generate", db, "crawl/segments", "-topN", TOP_N)
    (segment,) = (folder / "crawl/segments").iterdir()
    pretend_fetch(Segment(segment), size, one_host)
    step(f"updatedb, {TOP_N * LINKS_PER_PAGE:,} links", rewrite, "updatedb", db, segment)
    step("readdb -stats", scan, "readdb", db, "-stats")
    step("readdb -url", scan, "readdb", db, "-url", url_of(size // 2, one_host))
    step("dedup", scan, "dedup", db)
    (fetched,) = duckdb.execute(
        f"SELECT count(*) FROM '{folder / db}/current/*.parquet' WHERE status = 2"
    ).fetchone()
    if fetched != TOP_N:
        sys.exit(f"{fetched} URLs are fetched in place of {TOP_N}")


def big_segment(folder, pages):
    print(f"A segment of {pages:,} pages of one host")
    shutil.rmtree(folder / "crawl", ignore_errors=True)
    rng = random.Random(1)
    filler = " ".join(rng.randbytes(3).hex() for _ in range(400))
    with endless_site(folder, filler) as site:
        (folder / "seeds.txt").write_text("".join(f"{site}/p{n}\n" for n in range(pages)))
        nutchpy(folder, "inject", "crawl/crawldb", "seeds.txt")
        nutchpy(folder, "generate", "crawl/crawldb", "crawl/segments")
        (segment,) = (folder / "crawl/segments").iterdir()
        for words in (
            ("fetch", segment, "-Dfetcher.server.delay=0"),
            ("parse", segment),
            ("updatedb", "crawl/crawldb", segment),
            ("invertlinks", "crawl/linkdb", segment),
            ("index", "crawl/crawldb", "-linkdb", "crawl/linkdb", segment),
            ("readseg", "-dump", segment, "dump"),
            ("export", "-dir", "crawl", "-format", "jsonl", "pages.jsonl"),
        ):
            show(words[0], nutchpy(folder, *words, "-D", LOOPBACK_ONLY))
    with (folder / "pages.jsonl").open() as lines:
        if (exported := sum(1 for _ in lines)) != pages:
            sys.exit(f"{exported} pages were exported in place of {pages}")
