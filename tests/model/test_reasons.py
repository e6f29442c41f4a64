import re

import pytest

from nutchpy.config.options import declared
from nutchpy.model.datum import CrawlDatum
from nutchpy.model.reasons import ReasonCode, reason_of

PRIVATE = "10.0.0.1 is a private address"
# As the first release stored them.
RELEASED = [
    ("robots-rule", "robots.txt:3 (Disallow: /a)", {"detail": "robots.txt:3 (Disallow: /a)"}),
    ("robots-forbidden", "robots.txt answered 403 (http.robots.403.allow)", {}),
    ("robots-unreachable", "robots.txt could not be fetched: no", {"detail": "no"}),
    ("blocked", PRIVATE, {"detail": PRIVATE}),
    (
        "redirect-dropped:rules.txt:2",
        "redirect not followed: rules.txt:2 (-/a (b))",
        {"label": "rules.txt:2", "detail": "rules.txt:2 (-/a (b))"},
    ),
    ("orphaned", "no live page links to it any more (scoring-orphan)", {}),
    (
        "robots-deferred",
        "robots.txt answered 503 (http.robots.503.defer.visits)",
        {"http_code": 503},
    ),
    ("crawl-delay", "Crawl-delay of 900 s is above fetcher.max.crawl.delay", {"seconds": 900.0}),
    ("retry-after", "Retry-After of 60 s is above fetcher.max.crawl.delay", {"seconds": 60.2}),
    (
        "host-failing",
        "5 failures in a row (fetcher.max.exceptions.per.queue), the last: HTTP 500",
        {"failures": 5, "last": "HTTP 500"},
    ),
    ("time-limit", "the fetch ran out of time (fetcher.timelimit.mins)", {}),
]


@pytest.mark.parametrize(("stored", "text", "details"), RELEASED, ids=[row[0] for row in RELEASED])
def test_a_reason_reads_the_same_with_and_without_its_code(stored, text, details):
    reason = ReasonCode(stored.partition(":")[0]).reason(**details)
    datum = CrawlDatum("http://a.test/", protocol_message=PRIVATE)
    reason.store_in(datum)
    assert (datum.reason_code, datum.reason) == (stored, text)
    assert reason_of(datum) == reason
    datum.reason_code = None
    assert reason_of(datum) == reason


def test_the_code_decides_and_not_the_sentence():
    datum = CrawlDatum("http://a.test/", reason="robots.txt:1", reason_code="time-limit")
    assert reason_of(datum).code is ReasonCode.TIME_LIMIT


def test_the_settings_that_sentences_name_exist():
    sentences = " ".join(code.template for code in ReasonCode)
    named = set(re.findall(r"\w+(?:\.\w+){2,}", sentences))
    assert named and named <= declared().keys()
