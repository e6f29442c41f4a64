"""Train the model that tells main content from the rest. It never sees the held-out sites.

python -m benchmarks.content.train wcxb-dev.jsonl.gz [--cross-validate]
"""

import argparse
import json
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.content.wcxb import f1, print_by_type, read_samples, words
from nutchpy.config.settings import Settings
from nutchpy.content.network import Network
from nutchpy.plugins.parsers.html.features import features_of
from nutchpy.plugins.parsers.html.layout import Layout
from nutchpy.plugins.parsers.html.maincontent import MODEL_FILE, HtmlExtractor

FOLDS = 4
UNITS, STEPS, BATCH = 32, 2500, 256
RATE, DECAY, DROPOUT = 0.003, 1.5, 0.2
# Taken off every score, as the lines of a page tend to be wrong together.
CAUTION = 0.4
NAMES = re.compile(r"\s(?:class|id|role)=(?:\"[^\"]*\"|'[^']*')")
SEMANTIC_TAGS = re.compile(r"(</?)(?:main|article|section|nav|header|footer|aside)\b")


@dataclass
class Example:
    fold: int
    matrix: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


def fold_of(sample):
    return sample.site // 10 % FOLDS


def without_hints(sample):
    """The page as a site with no semantic tags and no telling names would write it."""
    return replace(sample, html=SEMANTIC_TAGS.sub(r"\1div", NAMES.sub("", sample.html)))


def trigrams(tokens):
    return list(zip(tokens, tokens[1:], tokens[2:], strict=False))


def labels_of(lines, expected):
    """The share of each line's words that the expected text has in the same company."""
    found = trigrams([word for line in lines for word in line])
    wanted, present = Counter(trigrams(words(expected))), Counter(found)
    shares = np.array([0, 0, *(min(1, wanted[gram] / present[gram]) for gram in found), 0, 0])
    by_word = np.maximum.reduce([shares[:-2], shares[1:-1], shares[2:]])
    whole = Counter(tuple(words(line)) for line in expected.splitlines())
    copies = Counter(map(tuple, lines))
    parts = np.split(by_word, np.cumsum([len(line) for line in lines])[:-1])
    return np.array(
        [
            max(part.sum() / (len(line) or 1), min(1, whole[tuple(line)] / copies[tuple(line)]))
            for line, part in zip(lines, parts, strict=True)
        ]
    )


def examples_of(samples, weight=1.0):
    extractor = HtmlExtractor(Settings.of({}))
    for sample in samples:
        _, head, outline, _ = extractor.read(sample.content)
        if not outline or not any(lines := list(map(words, outline.texts))):
            continue
        labels, sizes = labels_of(lines, sample.main_content), np.array(list(map(len, lines)))
        expected = len(words(sample.main_content))
        if labels @ sizes > 0.5 * expected:  # else the labels were made from another page
            worded = sizes > 0
            # As in the score, each page counts the same. Short lines count a little more.
            weights = weight * (sizes[worded] + 2) / (expected + 0.1 * sizes.sum() + 50)
            matrix = features_of(Layout(outline), head, worded)
            # A few words that match or differ are chance.
            yield Example(fold_of(sample), matrix, np.clip(2 * labels[worded] - 0.5, 0, 1), weights)


def fit(examples):
    """The weights of a `Network`."""
    random = np.random.default_rng(0)
    lines = np.vstack([example.matrix.T for example in examples])
    labels = np.concatenate([example.labels for example in examples], dtype=np.float32)
    weights = np.concatenate([example.weights for example in examples])
    batches = random.choice(len(lines), (STEPS, BATCH), p=weights / weights.sum())
    typical = lines[batches[:100].ravel()]
    mean, spread = typical.mean(axis=0), typical.std(axis=0) + 0.05
    lines = (lines - mean) / spread

    def dropped_out(rows):
        return rows * (random.random(rows.shape, np.float32) > DROPOUT) / (1 - DROPOUT)

    inputs = ((dropped_out(lines[batch]), labels[batch]) for batch in batches)
    hidden, bias, out, last = descend(inputs, len(mean), random)
    hidden /= spread[:, None]
    stored = {"hidden": np.vstack([hidden, bias - mean @ hidden]), "out": [*out, *last - CAUTION]}
    return {name: np.array(values, float).round(4).tolist() for name, values in stored.items()}


def descend(batches, features, random):
    """Lower the cross-entropy with AdamW, at a rate that warms up and then falls to nothing."""
    hidden = random.standard_normal((features, UNITS), np.float32) / features**0.5
    out = random.standard_normal(UNITS, np.float32) / UNITS**0.5
    bias, last = np.zeros(UNITS, np.float32), np.zeros(1, np.float32)
    parameters = hidden, bias, out, last
    moments = [np.zeros((2, *values.shape), np.float32) for values in parameters]
    for step, (lines, labels) in enumerate(batches, 1):
        units = np.maximum(lines @ hidden + bias, 0)
        error = (1 / (1 + np.exp(-(units @ out + last))) - labels) / BATCH
        back = np.outer(error, out) * (units > 0)
        slopes = lines.T @ back, back.sum(axis=0), error @ units, error.sum()
        rate = RATE * min(1, step / 100) * (1 - step / STEPS)
        for values, slope, (mean, square) in zip(parameters, slopes, moments, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            values -= rate * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-7)
        hidden *= 1 - rate * DECAY
        out *= 1 - rate * DECAY
    return parameters


def cross_validate(samples, examples):
    """Score the whole extractor on each page, with a model that has not seen its site."""
    models = [Network(fit([e for e in examples if e.fold != fold])) for fold in range(FOLDS)]
    extractors = [HtmlExtractor(Settings.of({}), model) for model in models]
    found = (extractors[fold_of(sample)].extract(sample.content).text for sample in samples)
    scores = [f1(text, sample.main_content) for text, sample in zip(found, samples, strict=True)]
    print_by_type(samples, {"F1": scores})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wcxb", type=Path)
    parser.add_argument("--cross-validate", action="store_true", help="score, and write nothing")
    arguments = parser.parse_args()
    samples = read_samples(arguments.wcxb, held_out=False)
    examples = [*examples_of(samples), *examples_of(map(without_hints, samples[::3]), 0.5)]
    if arguments.cross_validate:
        cross_validate(samples, examples)
    else:
        MODEL_FILE.write_text(json.dumps(fit(examples), separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
