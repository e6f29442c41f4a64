"""Judging URLs in bulk must agree with judging each."""

import random

import pyarrow as pa
import pytest

from nutchpy.plugins.urlrules.bulk import found_in
from nutchpy.plugins.urlrules.javaregex import JavaPattern
from nutchpy.plugins.urlrules.urlpolicy import UrlPolicy

PIECES = [
    "/",
    "/a",
    "/b",
    "/wiki/",
    ".png",
    ".JS",
    "?",
    "&",
    "sid=abc",
    "#",
    "%7e",
    "/.",
    "x" * 300,
]


@pytest.mark.parametrize(
    ("rules", "takes_part"),
    [
        ("", True),
        ("-/b$\n+/a\n-(?<=/w.{1,9})x\n+wiki", True),
        (">example.org\n-/a\n<\n+.", False),
        ("".join(f"-/{n}z\n" for n in range(40)) + "-/a\n+.", False),
    ],
)
def test_a_url_that_is_passed_in_bulk_is_admitted_as_it_is(rules, takes_part, plugins):
    policy, rng = plugins({"urlfilter.regex.rules": rules}).shared(UrlPolicy), random.Random(1)
    urls = {
        "http://example.org/" + "".join(rng.choices(PIECES, k=rng.randrange(5)))
        for _ in range(2000)
    }
    sure = policy.unchanged(pa.array(urls), "inject").to_pylist()
    assert {url for url in sure if policy.admit(url, "inject") != url} == set()
    assert bool(sure) == takes_part


def test_a_plugin_that_cannot_answer_in_bulk_is_asked_about_each_url(plugins):
    policy = plugins({"plugin.extra": "urlnormalizer-querystring"}).shared(UrlPolicy)
    assert policy.unchanged(pa.array(["http://example.org/?b=1&a=2"]), "inject").to_pylist() == []


ATOMS = r"""a b k K / . \. \+ \} \d \W \h [ab] [^a] [^\x{212a}] [a-k&&[^b]] [\p{Upper}/] \p{L}
^ $ \b \B \A \z \Z \R \1 \Qa+\E \x{212a} \ud800 (?i) (?-i) (?U) (?iU) (?m) (?x)""".split()  # noqa: SIM905
GROUPS = ["(", "(?:", "(?i:", "(?>", "(?=", "(?!", "(?<=", "(?<!"]
REPEATS = [*[""] * 8, "?", "*", "+", "??", "+?", "?+", "*+", "++", "{2}", "{0,2}+", "{1,2000}"]


def expression(rng, depth=0):
    def piece():
        is_group = depth < 2 and rng.random() < 0.3
        atom = f"{rng.choice(GROUPS)}{expression(rng, depth + 1)})" if is_group else ""
        return (atom or rng.choice(ATOMS)) + rng.choice(REPEATS)

    options = ("".join(piece() for _ in range(rng.randint(1, 3))) for _ in range(rng.randint(1, 2)))
    return "|".join(options)


def test_any_expression_finds_in_bulk_what_it_finds_in_each_text():
    rng, tried = random.Random(2), 0
    texts = ["".join(rng.choices("abkK/.+}1", k=rng.randint(1, 6))) for _ in range(60)]
    for source in (expression(rng) for _ in range(500)):
        try:
            pattern = JavaPattern(source)
        except ValueError:
            continue
        tried += 1
        each = list(map(pattern.search, texts))
        assert found_in(pattern, pa.array(texts)).tolist() == each, source
    assert tried > 200


def test_an_expression_that_is_nested_too_deeply_to_loosen_is_tried_on_each_text():
    pattern = JavaPattern("(" * 200 + "a" + ")" * 200)
    assert found_in(pattern, pa.array(["a", "b"])).tolist() == [True, False]
