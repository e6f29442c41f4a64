"""Time and memory of search by meaning among many passages. The stored vectors are synthetic.

python benchmarks/search/meaning.py [PASSAGES]
"""

import argparse
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil

from nutchpy.config.options.semantic import MODEL
from nutchpy.config.settings import Settings
from nutchpy.search.semantic import open_meaning
from nutchpy.search.semantic.model import load_model
from nutchpy.search.semantic.parts import PartWriter, Row
from nutchpy.search.semantic.stored import VECTORS, Manifest

BATCH = 50_000
PASSAGES_A_PAGE = 10
PAGES_ASKED = 200


def questions():
    lines = Path(__file__).with_name("questions-dev.tsv").read_text("utf-8").splitlines()
    return [line.split("\t")[0] for line in lines if not line.startswith("#")]


def write_vectors(index, count):
    """Noise around the questions' own vectors, so that each has many near passages to sort."""
    model, random = load_model(MODEL.default), np.random.default_rng(0)
    centres = model.embed(questions()) // 2
    (index / VECTORS).mkdir()
    writer = PartWriter(index, Manifest(MODEL.default, model.digest))
    for start in range(0, count, BATCH):
        numbers = range(start, min(start + BATCH, count))
        places = (divmod(number, PASSAGES_A_PAGE) for number in numbers)
        rows = [Row(f"https://example.org/{p}", p, n, PASSAGES_A_PAGE, 0) for p, n in places]
        noise = random.integers(-50, 51, (len(rows), model.dimensions), np.int8)
        writer.add(rows, random.choice(centres, len(rows)) + noise)


def milliseconds(meaning, question):
    started = time.perf_counter()
    assert meaning.nearest(question, PAGES_ASKED)
    return (time.perf_counter() - started) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("passages", type=int, nargs="?", default=1_000_000)
    count = parser.parse_args().passages
    with tempfile.TemporaryDirectory() as scratch:
        index = Path(scratch)
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:  # its memory is not the search's
            pool.submit(write_vectors, index, count).result()
        size = sum(file.stat().st_size for file in (index / VECTORS).iterdir())
        meaning = open_meaning(index, Settings({}))
        first = milliseconds(meaning, questions()[0])
        times = [milliseconds(meaning, question) for question in questions() * 3]
        median, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        print(f"{count:,} passages, {size / 1e6:.0f} MB on disk")
        print(
            f"first question {first:.0f} ms; median {median:.0f} ms, 95th percentile {high:.0f} ms"
        )
        print(f"memory, with the mapped files: {psutil.Process().memory_info().rss / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
