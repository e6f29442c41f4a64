"""Stored times that lie in the future. They were written while the clock was wrong.

Such a time says nothing about which fetch is the latest, so it counts as older than any other.
Its page is due at once, and is fetched in full so that it gets a copy with a true time.
"""

from nutchpy.model.datum import SECOND

# The clocks of a cluster's machines may differ by this much.
_SKEW = 600 * SECOND
_LONG_AGO = 1 << 60


def is_future(time: int | None, now: int) -> bool:
    return time is not None and time > now + _SKEW


def is_future_sql(time: str, now: int) -> str:
    return f"({time} > {now + _SKEW})"


def recency_sql(time: str, now: int) -> str:
    """The value by which to tell which of several fetch times is the latest."""
    return f"if({is_future_sql(time, now)}, {time} - {_LONG_AGO}, {time})"
