"""Train the model that tells main content from the rest. It never sees the held-out sites.

python -m benchmarks.content.train wcxb-dev.jsonl.gz [--cross-validate]
"""

import argparse
import json
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import lightgbm
import numpy as np

from benchmarks.content.wcxb import f1, print_by_type, read_samples, words
from nutchpy.config.settings import Settings
from nutchpy.content.trees import LEAVES, Trees
from nutchpy.plugins.parsers.html.features import Features
from nutchpy.plugins.parsers.html.layout import Layout
from nutchpy.plugins.parsers.html.maincontent import MODEL_FILE, HtmlExtractor

FOLDS = 4
ROUNDS = 250
PARAMETERS = {
    "objective": "cross_entropy",
    "num_leaves": LEAVES,
    "learning_rate": 0.08,
    "min_data_in_leaf": 100,
    "min_sum_hessian_in_leaf": 30,
    "lambda_l2": 50,
    "feature_fraction": 0.2,
    "max_bin": 63,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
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


def examples_of(samples):
    extractor = HtmlExtractor(Settings.of({}))
    for sample in [*samples, *map(without_hints, samples[::3])]:
        _, head, outline, _ = extractor.read(sample.content)
        if not outline or not any(lines := list(map(words, outline.texts))):
            continue
        labels, sizes = labels_of(lines, sample.main_content), np.array(list(map(len, lines)))
        expected = len(words(sample.main_content))
        if labels @ sizes > 0.5 * expected:  # else the labels were made from another page
            # As in the score, each page counts the same. Short lines count a little more.
            weights = 200 * (sizes + 2) * (sizes > 0) / (expected + 0.1 * sizes.sum() + 50)
            matrix = Features(Layout(outline), head).matrix()
            yield Example(fold_of(sample), matrix, labels, weights)


def fit(examples):
    data = lightgbm.Dataset(
        np.hstack([example.matrix for example in examples]).T,
        np.concatenate([example.labels for example in examples]),
        weight=np.concatenate([example.weights for example in examples]),
    )
    model = lightgbm.train(PARAMETERS, data, ROUNDS)
    return [stored(tree) for tree in model.dump_model()["tree_info"]]


def stored(tree):
    splits, leaves = [], []

    def visit(node):
        if "leaf_value" in node:
            leaves.append(round(node["leaf_value"], 4))
            return
        first = len(leaves)
        visit(node["left_child"])
        left = (1 << len(leaves)) - (1 << first)
        splits.append([node["split_feature"], float(f"{node['threshold']:.5g}"), left])
        visit(node["right_child"])

    visit(tree["tree_structure"])
    spare = LEAVES - len(leaves)
    return {"splits": splits + [[0, 0, 0]] * spare, "leaves": leaves + [0] * spare}


def cross_validate(samples, examples):
    """Score the whole extractor on each page, with a model that has not seen its site."""
    models = [Trees(fit([e for e in examples if e.fold != fold])) for fold in range(FOLDS)]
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
    examples = list(examples_of(samples))
    if arguments.cross_validate:
        cross_validate(samples, examples)
    else:
        MODEL_FILE.write_text(json.dumps(fit(examples), separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
