"""Choosing the URLs to fetch next."""

from nutchpy.jobs.generate.step import Generated, Selection, generate

__all__ = ["Generated", "Selection", "generate"]
