"""Crawled text on a terminal."""

from nutchpy.cli.support.output import defused


def one_line(text: str) -> str:
    """A page must not be able to pass its own lines off as ours."""
    return defused(" ".join(text.split()))
