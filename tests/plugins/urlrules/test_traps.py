import re
import uuid

import pytest

from tests.support.web import links, page


class Endless(dict):
    """A site that answers every path, with a calendar, a growing path and session ids."""

    def get(self, path, default):
        if month := re.fullmatch(r"/calendar\?month=(-?\d+)", path):
            number = int(month[1])
            return page("Month", links(f"?month={number - 1}", f"?month={number + 1}"))
        if path.startswith("/grow/"):
            return page("Deeper", links("more/"))
        if path.startswith("/shop"):
            return page("Shop", links(f"/shop?PHPSESSID={uuid.uuid4().hex}"))
        if path == "/":
            return page("Home", links("/calendar?month=0", "/grow/", "/shop"))
        return default


@pytest.mark.slow
def test_a_crawl_of_an_endless_site_ends_and_says_why(nutchpy, serve):
    site = serve(Endless())
    nutchpy.configure({"db.trap.max.series.distance": 3, "db.trap.max.repeats": 2})
    done = nutchpy("crawl", site.url(), "-dir", "crawl", "-depth", 30, "-noIndex")
    months = [f"/calendar?month={number}" for number in range(-2, 3)]
    others = ["/", "/shop", "/grow/", "/grow/more/", "/grow/more/more/"]
    assert sorted(site.requested()) == sorted(months + others)
    assert {"trap-series", "trap-repeats"} <= set(re.findall(r"trap-\w+", done.stdout))
