"""Reading one line of a seed list. test_inject.py follows whole lists into a crawldb."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutchpy.jobs.inject.seedlist import MAX_LINE, SeedBlock

URL = "http://example.org/"


def read(line, delimiter=""):
    return SeedBlock("seeds", 1, line, delimiter).read(line)


@pytest.mark.parametrize("gap", [" ", "   ", ",", ", ", ";", "|", "\t"])
def test_an_option_shows_which_separator_the_line_uses(gap):
    url, cells = read(f"{URL}{gap}nutch.score=2")
    assert (url, [cell for cell in cells if cell]) == (URL, ["nutch.score=2"])


def test_the_longest_run_of_spaces_is_read():
    """A search that starts again at each space would take an hour."""
    line = f"{URL}{' ' * (MAX_LINE - 100)}x"
    assert read(line) == (line, [])


PIECES = st.sampled_from([URL, "a.org", "nutch.score=", "\xa0", "\ufeff", *'"#,;|\t \0=x'])


@given(st.lists(PIECES).map("".join), st.sampled_from(["", "\t", ",", ";"]))
def test_any_line_gives_a_url_with_a_scheme_or_nothing_or_a_reason(line, delimiter):
    try:
        seed = read(line, delimiter)
    except ValueError as error:
        assert str(error) in ("not a URL", "not UTF-8 text; save the file as UTF-8")
    else:
        assert seed is None or "://" in seed[0]
