import random
from collections import Counter

import pyarrow.parquet as pq
import pytest

from nutchpy.model.urls import host_of
from tests.support.web import page


def listed(segment):
    return pq.read_table(segment / "crawl_generate")["url"].to_pylist()


def url(host, number):
    return f"http://127.0.4.{host}/{number}"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_the_choice_is_that_of_a_plain_greedy_pass(cycle, seed):
    rng = random.Random(seed)
    # One host holds the best 600, so that finding the others takes several scans.
    scores = {url(1, n): 2000 + n for n in range(600)}
    scores |= {url(rng.randint(2, 9), n): s for n, s in enumerate(rng.sample(range(1, 2000), 900))}
    top_n, cap, most = rng.randint(5, 40), rng.choice([None, 3, 7]), rng.randint(1, 3)
    cycle.configure({"storage.part.rows": 200})
    cycle.inject(*(f"{address}\tnutch.score={score}" for address, score in scores.items()))
    cycle.configure(
        {"generate.max.count": cap or -1, "urlfilter.regex.rules": "-[1-8]$\n+^http://127"}
    )

    expected = [[] for _ in range(most)]
    for address in sorted(scores, key=scores.get, reverse=True):
        for chosen in expected if address[-1] in "09" else ():
            same_host = sum(host_of(other) == host_of(address) for other in chosen)
            if len(chosen) < top_n and same_host < (cap or top_n):
                chosen.append(address)
                break
    generated = cycle.generate(top_n=top_n, max_segments=most)
    assert [sorted(listed(s)) for s in generated.segments] == [sorted(e) for e in expected if e]
    counted = [n for name, n in generated.counts.items() if not name.startswith("hosts_")]
    assert sum(counted) == len(scores)


@pytest.mark.slow
@pytest.mark.parametrize("scores", [(1.0,), (0.1, 0.7, 3.0)])
def test_a_few_of_very_many_are_the_head_of_the_whole_order(cycle, scores):
    cycle.inject(*(f"{url(1, n)}\tnutch.score={scores[n % len(scores)]}" for n in range(20_000)))
    cycle.configure({"urlfilter.regex.rules": "+^http://127.*00$"})
    (whole,) = cycle.generate().segments
    (few,) = cycle.generate(top_n=25, force=True).segments
    assert len(listed(whole)) == 199
    assert listed(few) == listed(whole)[:25]


def test_equal_scores_are_neither_lost_nor_repeated_between_scans(cycle):
    cycle.inject(*(f"{url(1, n)}\tnutch.score=0.1" for n in range(2000)))
    cycle.configure({"urlfilter.regex.rules": "+^http://127.*00$"})
    (segment,) = cycle.generate(top_n=30).segments
    assert sorted(listed(segment)) == sorted(url(1, n) for n in range(100, 2000, 100))


def test_urls_in_a_pending_segment_wait_until_forced_or_expired(cycle):
    cycle.inject(url(1, 1), url(1, 2))
    first, second = cycle.generate(top_n=1), cycle.generate(top_n=1)
    assert {*listed(*first.segments), *listed(*second.segments)} == {url(1, 1), url(1, 2)}
    assert first.segments[0].name < second.segments[0].name
    assert "2 in segments that wait for updatedb" in cycle.generate().why_none
    assert len(listed(*cycle.generate(force=True).segments)) == 2
    assert len(listed(*cycle.generate(add_days=8).segments)) == 2


def test_nothing_due_says_when_something_will_be(cycle, serve):
    cycle.inject(serve({"/": page("Home")}).url())
    cycle.round()
    assert "1 not due yet (the first is due " in cycle.generate().why_none
    assert cycle.generate(add_days=29).segments == []
    assert len(cycle.generate(add_days=31).segments) == 1


def test_a_host_is_in_one_list_and_hosts_take_turns(cycle):
    cycle.inject(*(url(host, n) for host in range(1, 21) for n in range(5)))
    (segment,) = cycle.generate(fetchers=3).segments
    files = sorted((segment / "crawl_generate").iterdir())
    lists = [[host_of(u) for u in pq.read_table(file)["url"].to_pylist()] for file in files]
    assert len(lists) == 3
    assert sum(len(set(hosts)) for hosts in lists) == 20
    for hosts in lists:
        assert set(hosts[: len(set(hosts))]) == set(hosts)


def test_the_cap_can_count_by_domain(cycle):
    settings = {"generate.max.count": 2, "generate.count.mode": "domain"}
    cycle.configure(settings | {"urlfilter.regex.rules": "+."})  # nothing is fetched
    cycle.inject(*(f"http://{h}.{d}.co.uk/" for h in "abc" for d in ("one", "two")))
    (segment,) = cycle.generate().segments
    assert Counter(u.split(".")[1] for u in listed(segment)) == {"one": 2, "two": 2}


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("generate.min.score", 2),
        ("generate.min.interval", 60),
        ("generate.restrict.status", "DB_GONE"),
    ],
)
def test_a_restriction_is_named_when_it_leaves_nothing(cycle, setting, value):
    cycle.configure({setting: value})
    cycle.inject(url(1, 1))
    assert setting in cycle.generate().why_none
