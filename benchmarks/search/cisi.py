"""nDCG@10 on the CISI collection, served on loopback and crawled, beside plain BM25.

python benchmarks/search/cisi.py cisi.json.gz CRAWL [--semantic]

CRAWL is made if it is not there. Every second question is held out: tune only on the others.
"""

import argparse
import gzip
import json
import math
import statistics
import threading
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from plain_bm25 import PlainBm25

from nutchpy.app import open_context
from nutchpy.jobs.crawl import Plan, crawl
from nutchpy.search.searcher import Searcher


def crawl_documents(documents, folder, semantic):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            found = documents.get(self.path[1:])
            self.send_response(200 if found else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            if found:
                title, text = escape(found["title"]), escape(found["text"])
                self.wfile.write(f"<title>{title}</title><h1>{title}</h1><p>{text}".encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        seeds = [f"http://127.0.0.1:{server.server_port}/{name}" for name in documents]
        with open_context({"fetcher.server.delay": 0}) as ctx:
            crawl(ctx, folder, seeds, Plan(depth=1, scope="host", semantic=semantic))
        server.shutdown()


def ndcg(found, relevant):
    gains = [1 / math.log2(rank + 2) for rank in range(10)]
    got = sum(gain for gain, name in zip(gains, found, strict=False) if int(name) in relevant)
    return got / sum(gains[: len(relevant)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("crawl", type=Path)
    parser.add_argument("--semantic", action="store_true")
    parser.add_argument("--tuning", action="store_true", help="leave out the held-out questions")
    arguments = parser.parse_args()
    data = json.loads(gzip.decompress(arguments.data.read_bytes()))
    documents = {str(document["id"]): document for document in data["documents"]}
    if not arguments.crawl.exists():
        crawl_documents(documents, arguments.crawl, arguments.semantic)
    searcher = Searcher(arguments.crawl)
    peer = PlainBm25({name: f"{d['title']} {d['text']}" for name, d in documents.items()})

    def best(text):
        hits = searcher.search(text, match="best", summaries=False, suggest=False).hits
        return [hit.url.rpartition("/")[2] for hit in hits]

    questions = data["questions"]
    # Three questions put a term in quotation marks, which only nutchpy takes as a requirement.
    unquoted = [q | {"text": q["text"].replace('"', "")} for q in questions]
    parts = {"all": questions, "held out": questions[1::2]}
    parts |= {"all, unquoted": unquoted, "held out, unquoted": unquoted[1::2]}
    for name, part in ({"tuning": questions[::2]} if arguments.tuning else parts).items():
        ours, theirs = (
            statistics.fmean(ndcg(top(q["text"]), q["relevant"]) for q in part)
            for top in (best, peer.top)
        )
        print(f"{name}, {len(part)} questions: nDCG@10 {ours:.3f}; plain BM25 {theirs:.3f}")


if __name__ == "__main__":
    main()
