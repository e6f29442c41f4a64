"""MRR@10 and latency of a crawl's index on the model-labelled subject queries and questions.

python benchmarks/search/relevance.py CRAWL [--sets NAME...] [--peer] [-v]
"""

import argparse
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from plain_bm25 import PlainBm25

from nutchpy.search.searcher import Searcher

SETS = {
    "queries": ("all", "best"),
    "everyday-dev": ("best",),
    "everyday-held-out": ("best",),
    "questions-dev": ("best",),
    "more-questions-dev": ("best",),
    "questions-held-out": ("best",),
}
CLIENTS = 32


def labelled(name):
    lines = Path(__file__).with_name(f"{name}.tsv").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {query: pages.split() for query, pages in rows}


def reciprocal_rank(urls, pages):
    for rank, url in enumerate(urls, 1):
        authority, _, path = url.partition("//")[2].partition("/")
        if any(fnmatchcase(f"{authority.partition(':')[0]}/{path}", page) for page in pages):
            return 1 / rank
    return 0


def milliseconds(search, query):
    started = time.perf_counter()
    search(query)
    return (time.perf_counter() - started) * 1000


def measure(search, queries, verbose):
    answers = {query: search(query).hits for query in queries}
    ranks = {q: reciprocal_rank([hit.url for hit in answers[q]], queries[q]) for q in queries}
    for query, rank in ranks.items():
        if verbose and rank != 1:
            print(f"  {rank:.2f}  {query}: {[hit.url for hit in answers[query][:2]]}")
    times = [milliseconds(search, query) for query in queries]
    median, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    with ThreadPoolExecutor(CLIENTS) as pool:
        together = dict(zip(queries, pool.map(search, queries), strict=True))
    same = sum(together[query].hits == answers[query] for query in queries)
    return (
        f"MRR@10 {statistics.fmean(ranks.values()):.3f}; warm, with ten summaries: median"
        f" {median:.1f} ms, 95th percentile {high:.1f} ms; {same} of {len(queries)} answers are"
        f" the same from {CLIENTS} threads"
    )


def whole_pages(searcher):
    readers = (shard.reader for shard in searcher.shards)
    pages = (searcher.document(url) for reader in readers for url, _ in reader.versions())
    return {page.id: page.first("content") for page in pages}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crawl", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--peer", action="store_true", help="add plain BM25 on the whole pages")
    parser.add_argument("-v", action="store_true", help="list queries whose first hit is wrong")
    arguments = parser.parse_args()
    searcher = Searcher(arguments.crawl)
    peer = PlainBm25(whole_pages(searcher)) if arguments.peer else None
    print(f"{searcher.count} documents")
    for name in arguments.sets:
        queries = labelled(name)
        for match in SETS[name]:
            search = partial(searcher.search, match=match)
            print(f"{name}, {match}: {measure(search, queries, arguments.v)}")
        if peer:
            ranks = (reciprocal_rank(peer.top(query), pages) for query, pages in queries.items())
            print(f"{name}, plain BM25: MRR@10 {statistics.fmean(ranks):.3f}")


if __name__ == "__main__":
    main()
