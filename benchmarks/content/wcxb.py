"""The WCXB pages, their split, and their score."""

import gzip
import hashlib
import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from nutchpy.model.content import Content
from nutchpy.model.urls import host_of


@dataclass
class Sample:
    url: str | None
    type: str
    html: str
    main_content: str

    @property
    def content(self) -> Content:
        headers = [("content-type", "text/html; charset=utf-8")]
        return Content(self.url or "http://example.org/", "text/html", headers, self.html.encode())

    @property
    def site(self) -> int:
        host = host_of(self.url or "").removeprefix("www.") or self.main_content
        return int.from_bytes(hashlib.sha256(host.encode()).digest()[:4])

    @property
    def held_out(self) -> bool:
        """Three sites in ten are never trained or tuned on."""
        return self.site % 10 < 3


def read_samples(path: Path, held_out: bool) -> list[Sample]:
    with gzip.open(path) as lines:
        samples = (Sample(**json.loads(line)) for line in lines)
        return [sample for sample in samples if sample.held_out == held_out]


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def f1(found: str, expected: str) -> float:
    ours, theirs = (Counter(words(re.sub(r"\]\([^)\s]*\)", "]", t))) for t in (found, expected))
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total() or 1)


def print_by_type(samples: list[Sample], scores: dict[str, list[float]]) -> None:
    """`scores` has each extractor's F1 for each sample."""
    print(f"{'type':14}{'pages':>6}", *(f"{name:>12}" for name in scores))
    for kind in [*sorted({sample.type for sample in samples}), "all"]:
        rows = [row for row, sample in enumerate(samples) if kind in (sample.type, "all")]
        means = (fmean(found[row] for row in rows) for found in scores.values())
        print(f"{kind:14}{len(rows):6}", *(f"{mean:12.3f}" for mean in means))
