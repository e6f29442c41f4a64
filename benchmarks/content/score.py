"""F1 of the main content on WCXB's held-out sites, beside two libraries, and what it costs.

python -m benchmarks.content.score wcxb-dev.jsonl.gz
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import trafilatura
from resiliparse.extract.html2text import extract_plain_text

from benchmarks.content.wcxb import f1, print_by_type, read_samples
from nutchpy.config.settings import Settings
from nutchpy.jobs.parse.pageparser import LinkRules, PageParser
from nutchpy.model.datum import FetchRecord
from nutchpy.model.status import Status
from nutchpy.plugins.parsers.html.maincontent import HtmlExtractor
from nutchpy.plugins.registry import Plugins


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wcxb", type=Path)
    samples = read_samples(parser.parse_args().wcxb, held_out=True)
    settings = Settings.of({"http.agent.name": "benchmark"})
    extractor = HtmlExtractor(settings)
    page_parser = PageParser(Plugins(settings), LinkRules.of(settings, None))
    extractors = {
        "nutchpy": lambda s: extractor.extract(s.content).text,
        "Trafilatura": lambda s: trafilatura.extract(s.html, url=s.url) or "",
        "Resiliparse": lambda s: extract_plain_text(s.html, main_content=True),
    }

    def parse(sample):
        """What the parse step does with a page, but for reading and storing it."""
        content = sample.content
        page_parser.parse(FetchRecord(content.url, Status.FETCH_SUCCESS), content)

    seconds, scores = Counter(), {name: [] for name in extractors}
    works = {**extractors, "parsing": parse}
    for work in works.values():
        work(samples[0])  # loads models and rules
    for sample in samples:
        for name, work in works.items():
            started = time.process_time()
            text = work(sample)
            seconds[name] += time.process_time() - started
            if name in scores:
                scores[name].append(f1(text, sample.main_content))
    print_by_type(samples, scores)
    for name, spent in seconds.items():
        each, ratio = 1000 * spent / len(samples), spent / seconds["parsing"]
        print(f"{name:12}{each:6.1f} ms a page, {ratio:.2f} times parsing")


if __name__ == "__main__":
    main()
